// What a test needs to play the other end of a link. It shares no code with the transmit path.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <span>

#include "lemni/common/random.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/link/receive_checks.hpp"
#include "lemni/link/slots.hpp"
#include "tb/bench/link/packet_stream.hpp"

namespace lemni::link {

using cosim::PacketBytes;
using phy::Kind;

inline constexpr Lid kOwnLid{0x0124};

inline Headers headers_for(int vl, Lnh lnh = Lnh::local) {
  Headers headers;
  headers.lrh = {.vl = {static_cast<std::uint8_t>(vl)},
                 .sl = static_cast<std::uint8_t>(vl),
                 .lnh = lnh,
                 .dlid = kOwnLid};
  return headers;
}

/// A packet of any PktLen from 3 up, with as much of its headers as fits and good CRCs.
inline PacketBytes make_packet(Headers headers, unsigned pkt_len, Random& random) {
  PacketBytes bytes(packet_bytes(pkt_len) + 128);
  for (std::size_t i = 0; i < packet_bytes(pkt_len); i += 8) {
    const std::uint64_t filler = random.next();
    std::memcpy(&bytes[i], &filler, 8);
  }
  if (headers.lrh.pkt_len == 0) headers.lrh.pkt_len = pkt_len;
  encode_headers(headers, bytes);
  bytes.resize(packet_bytes(pkt_len));
  fill_crcs(bytes);
  return bytes;
}

/// As a switch does, whatever the state of the ICRC.
inline void refill_vcrc(std::span<std::uint8_t> packet) {
  const auto covered = packet.first(packet.size() - kVcrcBytes);
  store_crc<std::uint16_t>(~kVcrcTables.advance(0xffff, covered), packet.last(kVcrcBytes));
}

/// Frame blocks on their way to the port; idles follow when they run out.
struct Line {
  struct Block {
    Kind kind = Kind::idle;
    std::uint64_t data = 0;
  };
  std::deque<Block> blocks;

  void idle(int count = 1) { blocks.resize(blocks.size() + count); }

  void send(std::span<const std::uint8_t> packet, Ending ending = Ending::good) {
    blocks.push_back(
        {Kind::start, load(packet.first(std::min<std::size_t>(7, packet.size()))) << 8});
    for (packet = packet.subspan(7); packet.size() > 7; packet = packet.subspan(8)) {
      blocks.push_back({Kind::data, load(packet.first(8))});
    }
    if (ending == Ending::broken) return;
    const Kind good = packet.size() == 3 ? Kind::end4 : Kind::end8;
    const Kind marked = packet.size() == 3 ? Kind::bad4 : Kind::bad8;
    blocks.push_back({ending == Ending::good ? good : marked, load(packet)});
  }

  void send(const FlowControl& fields) {
    blocks.push_back({Kind::link, load(build_flow_control(fields)) << 8});
  }

  phy::FrameWord next_word(int slots) {
    phy::FrameWord word{.valid = true};
    for (int slot = 0; slot < slots && !blocks.empty(); ++slot) {
      word.kinds[slot] = blocks.front().kind;
      word.data[slot] = blocks.front().data;
      blocks.pop_front();
    }
    return word;
  }

  static std::uint64_t load(std::span<const std::uint8_t> bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }
};

inline FlowControl flow_control(int vl, unsigned fctbs, unsigned fccl = 0, int op = 0) {
  return {static_cast<std::uint8_t>(op),
          static_cast<std::uint16_t>(fctbs % 4096),
          {static_cast<std::uint8_t>(vl)},
          static_cast<std::uint16_t>(fccl % 4096)};
}

}  // namespace lemni::link
