// ib_link_tx in lockstep with its twin, between a user and a peer.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/twin/link_tx_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/tx_peer.hpp"

namespace lemni::test {

// Each is one RTL build. The first two are the quick tests'.
inline constexpr link::TxShape kTx64{.bytes = 64, .vls = 4}, kTx8{.bytes = 8, .vls = 1};
inline constexpr link::TxShape kTx32{.bytes = 32, .vls = 2}, kTx128{.bytes = 128, .vls = 15};

inline std::string name_of_shape(const testing::TestParamInfo<link::TxShape>& shape) {
  return std::to_string(shape.param.bytes) + "Bytes" + std::to_string(shape.param.vls) + "Vls";
}

inline int vl_of(const PacketBytes& packet) { return link::decode<link::Lrh>(packet).vl.value; }

class TxBench {
 public:
  struct Counters {
    long packets = 0, unicast = 0, multicast = 0, words = 0, discards = 0, wait = 0;
  };

  link::TxShape shape;
  Random random{1};
  link::LinkTxTwin twin{shape};
  link::LinkTxTwin::Inputs& in = twin.in;
  cosim::PacketSource user{shape.bytes, cosim::Packing::dense};
  TxPeer peer;
  Counters counters;
  std::array<int, 16> windows{};  ///< How far ahead of what it has received the peer gives credit.
  int request_period = 0;         ///< The line rests in one cycle of this many, if not 0.
  bool line_runs = true;
  long cycles = 0;

  /// An Active port on which SL s maps to VL s modulo the number of VLs.
  explicit TxBench(const link::TxShape& tx) : shape(tx), lockstep_(design(tx), twin) {
    windows.fill(2048);
    for (int sl = 0; sl < 16; ++sl) in.sl_to_vl[sl] = sl % shape.vls;
    in.operational = low_mask(shape.vls);
    in.state = link::PortState::active;
    lockstep_.reset();
    run(link::VlArbiterTwin::kTableCycles);
  }

  /// Random content behind a good LRH. `sl` 16 stands for a management packet.
  PacketBytes make(int sl, int pkt_len) {
    PacketBytes packet(link::packet_bytes(pkt_len));
    for (std::uint8_t& byte : packet) byte = random.next();
    const auto lnh = static_cast<link::Lnh>(random.below(pkt_len > 15 ? 4 : pkt_len > 5 ? 3 : 2));
    link::encode(link::Lrh{.vl = {static_cast<std::uint8_t>(sl == 16 ? 15 : random.below(15))},
                           .sl = static_cast<std::uint8_t>(sl % 16),
                           .lnh = lnh,
                           .dlid = {static_cast<std::uint16_t>(random.next())},
                           .pkt_len = static_cast<std::uint16_t>(pkt_len)},
                 packet);
    return packet;
  }

  /// The packet as it must appear on the line.
  [[nodiscard]] PacketBytes as_sent(PacketBytes packet) const {
    auto lrh = link::decode<link::Lrh>(packet);
    if (!lrh.vl.is_management()) lrh.vl.value = in.sl_to_vl[lrh.sl];
    link::encode(lrh, packet);
    link::fill_crcs(packet);
    return packet;
  }

  /// Queues a new packet with the user, and returns it as it must appear on the line.
  PacketBytes send(int sl, int pkt_len) {
    const PacketBytes packet = make(sl, pkt_len);
    user.push(packet);
    return as_sent(packet);
  }

  /// As a user that heeds tx_room_o, keeps a packet ready for each SL in `sls`.
  void keep_busy(unsigned sls, int pkt_len) {
    for (int tries = 0; tries <= 16 && user.queued() == 0; ++tries) {
      next_sl_ = (next_sl_ + 1) % 17;
      const int ring = next_sl_ == 16 ? shape.vls : in.sl_to_vl[next_sl_];
      if (link::has(sls, next_sl_) && link::has(twin.out.room, ring)) send(next_sl_, pkt_len);
    }
  }

  /// One cycle with this beat in place of the user's. Returns whether it was taken.
  bool drive(const link::Beat& beat) {
    const bool taken = beat.valid && twin.out.ready;
    in.beat = beat;
    in.request = line_runs && (request_period == 0 || cycles % request_period != 0);
    for (int vl = 0; vl < shape.vls; ++vl) {
      const bool up = in.state != link::PortState::down && !in.rst;
      peer.limits[vl] = up ? std::max(peer.limits[vl], peer.received[vl] + windows[vl]) : 0;
      in.limit[vl] = peer.limits[vl] % 4096;
    }
    lockstep_.cycle();
    ++cycles;
    observe();
    return taken;
  }

  void run(int count = 1) {
    for (int i = 0; i < count; ++i) {
      if (drive(user.beat())) user.pop();
    }
  }

  /// Runs until the user has nothing left and no packet has been on the line for a while.
  void drain() {
    for (int quiet = 0, stuck = 0; quiet < 40; run()) {
      const bool moved = twin.out.events.words > 0 || (!user.idle() && twin.out.ready);
      quiet = moved || !user.idle() ? 0 : quiet + 1;
      stuck = moved ? 0 : stuck + 1;
      if (stuck > 5000) throw std::runtime_error("the port hangs");
    }
  }

  /// What reaches the line in the meantime is lost.
  void go_down(int count, bool by_reset = false) {
    deaf_ = true;
    peer.lose_link();
    in.rst = by_reset;
    if (!by_reset) in.state = link::PortState::down;
    run(count);
    in.rst = false;
    in.state = link::PortState::initialize;
    run(2);
    deaf_ = false;
    in.state = link::PortState::active;
  }

  void take_out_of_use(int vl) {
    in.operational &= ~(1 << vl);
    run(2);
    peer.lose_packets();
  }

  void write_entry(int index, int vl, int weight) {
    in.table = {true,
                static_cast<std::uint8_t>(index),
                {{static_cast<std::uint8_t>(vl)}, static_cast<std::uint8_t>(weight)}};
    run();
    in.table.write = false;
  }

 private:
  static tb::Design design(const link::TxShape& tx) {
    return {.top = "ib_link_tx",
            .parameters = {{"BYTES", tx.bytes}, {"VLS", tx.vls}, {"MTU", tx.mtu}},
            .optimize = tx.bytes > 8};
  }

  void observe() {
    const link::TxEvents& events = twin.out.events;
    counters.packets += events.packets;
    counters.unicast += events.unicast;
    counters.multicast += events.multicast;
    counters.words += events.words;
    counters.discards += events.discards;
    counters.wait += events.wait;
    const phy::FrameWord& word = twin.out.word;
    if (!word.valid || deaf_) return;
    for (int slot = 0; slot < shape.slots(); ++slot) peer.take(word.kinds[slot], word.data[slot]);
  }

  tb::Lockstep lockstep_;
  int next_sl_ = 0;
  bool deaf_ = false;
};

}  // namespace lemni::test
