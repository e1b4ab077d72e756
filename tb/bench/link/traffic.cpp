#include "tb/bench/link/traffic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "lemni/common/error.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::cosim {
namespace {

constexpr VlMask kManagementBit = 1U << link::kManagementVl.value;
/// Wireshark guesses at the protocol inside a SEND, and calls a shorter one malformed.
constexpr int kLeastSendBytes = 16;
constexpr std::uint64_t kMostReplayBytes = std::uint64_t{4} << 30;

link::Lnh random_lnh(Random& random) {
  const std::uint64_t draw = random.below(20);
  return draw < 2 ? static_cast<link::Lnh>(draw) : draw < 6 ? link::Lnh::global : link::Lnh::local;
}

/// Of RC, UC and UD, which every dissector reads alike.
std::uint8_t random_opcode(Random& random) {
  constexpr std::array kServices{link::Service::rc, link::Service::uc, link::Service::ud};
  for (;;) {
    const std::uint8_t opcode = make_opcode(kServices[random.below(kServices.size())],
                                            static_cast<link::Operation>(random.below(32)));
    if (link::is_defined(opcode)) return opcode;
  }
}

bool has_payload(std::uint8_t opcode) {
  const auto operation = static_cast<link::Operation>(opcode % 32);
  return operation != link::Operation::read_request &&
         (operation < link::Operation::acknowledge || operation > link::Operation::resync);
}

bool is_send(std::uint8_t opcode) {
  const auto operation = static_cast<link::Operation>(opcode % 32);
  return operation < link::Operation::write_first || operation > link::Operation::resync;
}

/// A subnet management packet: Get(NodeInfo).
PacketBytes node_info_request(link::Headers headers) {
  headers.lrh.vl = link::kManagementVl;
  headers.bth.opcode = make_opcode(link::Service::ud, link::Operation::send_only);
  headers.bth.dest_qp = 0;
  std::array<std::uint8_t, 256> mad{1, 1, 1, 1};
  mad[17] = 0x11;
  return link::build(headers, mad);
}

}  // namespace

int RandomTraffic::random_size() {
  constexpr int kMtu = link::kMaxMtu;
  constexpr std::array kLimits{32, 256, kMtu, kMtu};
  return random_.chance(0.1) ? kMtu : random_.between(0, kLimits[random_.below(kLimits.size())]);
}

std::optional<PacketBytes> RandomTraffic::next(VlMask room) {
  VlMask choices = room & low_mask(mix_.vls);
  if (remaining_ == 0 || choices == 0) return std::nullopt;
  for (auto skip = random_.below(std::popcount(choices)); skip > 0; --skip) choices &= choices - 1;

  link::Headers headers;
  headers.lrh.sl = headers.lrh.vl.value = std::countr_zero(choices);
  headers.lrh.dlid = mix_.dlid;
  headers.lrh.slid.value = mix_.dlid.value ^ 3;
  headers.bth.opcode = make_opcode(link::Service::rc, link::Operation::send_only);
  headers.bth.p_key = 0xffff;
  headers.bth.dest_qp = 0x100 + headers.lrh.sl;
  headers.bth.psn = link::Psn{} + -static_cast<std::int32_t>(remaining_ % link::Psn::kModulus);
  --remaining_;
  if (!mix_.payload && (room & kManagementBit) != 0 && random_.chance(0.01)) {
    return node_info_request(headers);
  }
  int size = mix_.payload.value_or(0);
  if (!mix_.payload) {
    headers.lrh.lnh = random_lnh(random_);
    headers.bth.opcode = random_opcode(random_);
    if (is_raw(headers.lrh.lnh) || has_payload(headers.bth.opcode)) size = random_size();
    if (is_send(headers.bth.opcode)) size = std::max(size, kLeastSendBytes);
  }
  std::array<std::uint64_t, link::kMaxMtu / 8> payload;
  std::generate_n(payload.begin(), (size + 7) / 8, [this] { return random_.next(); });
  return link::build(
      headers, {reinterpret_cast<std::uint8_t*>(payload.data()), static_cast<std::size_t>(size)});
}

std::optional<PacketBytes> ReplayTraffic::next(VlMask room) {
  if (packets_.empty() || (room >> link::decode<link::Lrh>(packets_.front()).vl.value & 1) == 0) {
    return std::nullopt;
  }
  PacketBytes packet = std::move(packets_.front());
  packets_.pop_front();
  return packet;
}

Replay load_replay(const std::string& path) {
  Replay replay;
  std::uint64_t bytes = 0;
  capture::CaptureReader reader(path);
  while (const auto record = reader.next()) {
    if (record->kind != capture::Kind::packet) continue;
    const link::Packet packet = link::parse(record->bytes);
    if (!record->is_whole() || packet.malformed != link::Malformed::no) {
      ++replay.skipped;
    } else if (!link::check_crcs(record->bytes).ok()) {
      ++replay.bad_crcs;
    } else {
      const link::Vl vl = packet.headers.lrh.vl;
      if (!vl.is_management()) replay.vls = std::max(replay.vls, vl.value + 1);
      replay.packets[record->direction % 2].emplace_back(record->bytes.begin(),
                                                         record->bytes.end());
      bytes += record->bytes.size();
    }
    if (bytes > kMostReplayBytes) throw InputError(path + " holds more than 4 GiB of packets");
  }
  if (bytes == 0) {
    throw InputError(
        fmt::format("{} has no packet to replay: {} cut or malformed, {} with a bad CRC", path,
                    replay.skipped, replay.bad_crcs));
  }
  return replay;
}

}  // namespace lemni::cosim
