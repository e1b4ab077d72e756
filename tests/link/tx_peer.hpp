// The far end of a link as the transmit tests need it: it reads frames byte by byte, and throws as
// soon as the sender breaks a rule of framing or of flow control.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "lemni/link/codec.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/phy/frame.hpp"
#include "tb/bench/link/packet_stream.hpp"

namespace lemni::test {

using cosim::PacketBytes;

class TxPeer {
 public:
  struct FlowPacket {
    link::FlowControl fields;
    long position;  // in blocks
  };

  std::array<long, 16> limits{};  ///< In 64-byte blocks since the link came up; it never wraps.
  std::array<long, 16> received{};
  std::vector<PacketBytes> packets;
  std::vector<FlowPacket> flow;
  long blocks = 0;
  long idles = 0;

  [[nodiscard]] bool in_frame() const { return !open_.empty(); }
  void lose_packets() {
    open_.clear();
    may_have_lost_ = 0xffff;
  }
  void lose_link() {
    open_.clear();
    may_have_lost_ = 0;
    limits = received = {};
  }

  void take(phy::Kind kind, std::uint64_t data) {
    using phy::Kind;
    const auto bytes = std::bit_cast<std::array<std::uint8_t, 8>>(data);
    ++blocks;
    const bool between = kind == Kind::idle || kind == Kind::link || kind == Kind::start;
    require(between != in_frame(), "a block is out of place");
    const std::size_t from = between ? 1 : 0;
    const std::size_t to = kind == Kind::idle                         ? 1
                           : kind == Kind::end4                       ? 3
                           : kind == Kind::end8 || kind == Kind::link ? 7
                                                                      : 8;
    require((data & (low_mask(8 * from) | ~low_mask(8 * to))) == 0, "an unused byte is not zero");
    if (kind == Kind::idle) {
      ++idles;
    } else if (kind == Kind::link) {
      take_flow(std::span(bytes).subspan<1, 6>());
    } else {
      open_.insert(open_.end(), bytes.begin() + from, bytes.begin() + to);
      if (to < 8) take_packet(std::exchange(open_, {}));
    }
  }

 private:
  static void require(bool holds, const char* fault) {
    if (!holds) throw std::runtime_error(fault);
  }

  void take_flow(std::span<const std::uint8_t, 6> bytes) {
    const auto fields = link::parse_flow_control(bytes);
    require(fields.has_value(), "an LPCRC is wrong");
    const int vl = fields->vl.value;
    // A flush on a live link loses packets that FCTBS has counted; as a receiver does, follow it.
    if (may_have_lost_ >> vl & 1) received[vl] += (fields->fctbs - received[vl]) & 4095;
    may_have_lost_ &= ~(1u << vl);
    require(fields->fctbs == received[vl] % 4096, "FCTBS is not the count of blocks sent");
    flow.push_back({*fields, blocks});
  }

  void take_packet(PacketBytes packet) {
    const link::Vl vl = link::decode<link::Lrh>(packet).vl;
    received[vl.value] += static_cast<long>(packet.size() + 63) / 64;
    require(vl.is_management() || received[vl.value] <= limits[vl.value], "sent without credit");
    packets.push_back(std::move(packet));
  }

  PacketBytes open_;
  unsigned may_have_lost_ = 0;
};

}  // namespace lemni::test
