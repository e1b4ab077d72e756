#include "tb/tools/vectors/packets.hpp"

#include "lemni/link/crc.hpp"
#include "lemni/link/framing.hpp"
#include "lemni/link/packet.hpp"
#include "tb/bench/link/traffic.hpp"

namespace lemni::vectors {
namespace {

using link::Lnh;

constexpr link::Lid kDestination{1};
constexpr std::uint8_t kSendOnly = make_opcode(link::Service::rc, link::Operation::send_only);

cosim::PacketBytes packet_of(Random& random, Lnh lnh, std::uint8_t opcode, std::size_t size) {
  link::Headers headers;
  link::Headers::for_each(headers, [&random]<class H>(link::Header id, H& header) {
    std::array<std::uint8_t, link::kWireBytes<H>> bytes;
    for (std::uint8_t& byte : bytes) byte = random.next();
    if (id != link::Header::lrh) link::decode(bytes, header);
  });
  headers.lrh = {.sl = static_cast<std::uint8_t>(random.below(16)),
                 .lnh = lnh,
                 .dlid = kDestination,
                 .slid = {2}};
  headers.bth.opcode = opcode;
  std::vector<std::uint8_t> payload(size);
  for (std::uint8_t& byte : payload) byte = random.next();
  return link::build(headers, payload);
}

Packets damaged_packets(Random& random) {
  Packets packets;
  for (const std::size_t from_end : {1, 3, 7}) {
    for (const std::size_t size : {8, 12}) {
      cosim::PacketBytes packet = packet_of(random, Lnh::local, kSendOnly, size);
      packet[packet.size() - from_end] ^= 1;
      packets.push_back(packet);
    }
  }
  return packets;
}

Packets packets_on_every_vl(Random& random) {
  Packets packets;
  for (int vl = 0; vl < 16; ++vl) {
    cosim::PacketBytes& packet =
        packets.emplace_back(packet_of(random, vl % 2 ? Lnh::local : Lnh::global, kSendOnly, 4));
    packet.front() = vl << 4;
    link::fill_crcs(packet);
  }
  return packets;
}

}  // namespace

void send_all_packets(Script& script, int bytes, const std::function<void(const Packets&)>& send) {
  const auto section = [&](const std::string& name, int count, auto make) {
    script.section(name);
    Packets packets;
    for (int i = 0; i < count; ++i)
      make(i, [&](Lnh lnh, std::uint8_t opcode, std::size_t size) {
        packets.push_back(packet_of(script.random, lnh, opcode, size));
      });
    send(packets);
  };
  section("shortest packets, back to back", 32,
          [](int i, auto add) { add(i < 16 ? Lnh::raw_ether_type : Lnh::local, kSendOnly, 0); });
  section("every pad and every end in a word", bytes + 4,
          [](int size, auto add) { add(Lnh::local, kSendOnly, size); });
  section("every opcode, local and global", 256, [](int opcode, auto add) {
    if (!link::is_defined(opcode)) return;
    add(Lnh::local, opcode, 0);
    add(Lnh::global, opcode, 0);
  });
  section("longest packets of each kind", 4,
          [](int lnh, auto add) { add(static_cast<Lnh>(lnh), kSendOnly, link::kMaxMtu); });
  script.section("every VL");
  send(packets_on_every_vl(script.random));
  script.section("wrong VCRC, ICRC and payload");
  send(damaged_packets(script.random));

  script.section("random");
  cosim::RandomTraffic traffic({.vls = 1, .dlid = kDestination}, UINT32_MAX, script.random.next());
  for (std::uint64_t sent = 0; sent < script.random_cycles * bytes;) {
    Packets packets(script.random.between(1, 8));
    for (cosim::PacketBytes& packet : packets) {
      packet = *traffic.next(UINT16_MAX);
      sent += packet.size();
    }
    send(packets);
  }
}

std::vector<link::SlotWord> slot_words(const Packets& packets, int bytes, cosim::Packing packing) {
  cosim::PacketSource source(bytes, packing);
  for (const cosim::PacketBytes& packet : packets) source.push(packet);
  std::vector<link::SlotWord> words;
  for (bool open = false; !source.idle(); source.pop()) {
    words.push_back(cosim::to_slots(source.beat(), bytes / 8, open));
  }
  return words;
}

std::vector<phy::FrameWord> frame_words(const Packets& packets, int bytes) {
  const std::size_t slots = bytes / 8;
  link::Frames frames;
  for (const cosim::PacketBytes& packet : packets) frames.add_packet(packet);
  std::vector<phy::FrameWord> words((frames.size() + slots - 1) / slots, {.valid = true});
  for (std::size_t block = 0; block < frames.size(); ++block) {
    words[block / slots].kinds[block % slots] = frames.kinds[block];
    words[block / slots].data[block % slots] = frames.data[block];
  }
  return words;
}

}  // namespace lemni::vectors
