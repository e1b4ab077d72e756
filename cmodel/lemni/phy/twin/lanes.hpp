#pragma once

#include <utility>
#include <vector>

#include "lemni/common/twin/clock_crossing.hpp"
#include "lemni/phy/twin/bit_slip_twin.hpp"
#include "lemni/phy/twin/pam4_twin.hpp"
#include "lemni/phy/twin/prbs31_twin.hpp"

namespace lemni::phy {

/// ib_lanes: the way from the core clock to the SerDes and back, and the PRBS31 test.
class Lanes {
 public:
  struct Inputs {
    bool rst = false;
    bool pam4 = false;
    bool tx_reverse = false;
    bool tx_valid = false;
    LaneMask rx_invert = 0;
    bool rx_reverse = false;
    LaneMask rx_slip = 0;
    bool prbs = false;
    std::uint8_t prbs_lane = 0;
  } in;
  struct Outputs {
    bool request = true;
    LaneMask valid = 0;
    LaneWords lanes{};
  } out;
  Prbs31CheckerTwin checker;

  Lanes(int lanes, int serdes_bits, bool pam4)
      : checker(serdes_bits),
        pam4_(pam4),
        generator_(serdes_bits),
        lanes_(lanes, Lane(serdes_bits)) {
    for (int bit = 0; bit < serdes_bits; ++bit) ones_.set(bit, 1, 1);
  }

  /// The two halves of an edge of clk_i.
  void send(const LaneWords& words) {
    const bool valid = in.prbs ? generator_.out.valid : in.tx_valid;
    if (const int place = sent_.write(in.rst, valid); place >= 0) {
      for (int index = 0; Lane & lane : lanes_) {
        lane.sent[place] = in.prbs ? generator_.out.data : words[mirror(index++, in.tx_reverse)];
      }
    }
    generator_.in = {in.rst || !in.prbs,
                     std::exchange(out.request, sent_.write_level() <= kDepth - 4)};
    generator_.clock();
    rst_ = in.rst;
    precode_ = in.pam4 && !in.rst;
  }

  void receive() {
    const bool was_resting = std::exchange(checker.in.rst, !checking_);
    checker.in.valid = checking_ && (out.valid >> checked_lane_ & 1);
    if (checker.in.valid) checker.in.data = out.lanes[checked_lane_];
    if (checking_ || !was_resting) checker.clock();
    checking_ = !in.rst && in.prbs && in.prbs_lane == checked_lane_ && in.prbs_lane < count_;
    checked_lane_ = in.prbs_lane;

    const Inputs now = in;  // which no store below can change
    LaneMask valid = 0;
    for (int index = 0; Lane & lane : lanes_) {
      const int place = lane.crossing.read(now.rst, true);
      const LaneWord* word = place >= 0 ? &lane.received[place] : nullptr;
      if (word != nullptr && (now.rx_invert >> index & 1)) lane.received[place] ^= ones_;
      const int logical = mirror(index++, now.rx_reverse);
      const LaneWord* const decoded = lane.decoder.out.valid ? &lane.decoder.out.bits : nullptr;
      BitSlipTwin& slip = lanes_[logical].slip;
      slip.clock(now.rst, now.rx_slip >> logical & 1, pam4_ ? decoded : word);
      valid |= slip.out.valid << logical;
      if (pam4_) lane.decoder.clock(now.rst, now.pam4, word);
    }
    out.valid = valid;
    if (valid == 0) return;
    for (int index = 0; const Lane& lane : lanes_) out.lanes[index++] = lane.slip.out.data;
  }

  /// If the queue runs dry, zeros go out until it is half full again.
  void clock_tx(LaneWords& words) {
    const bool rst = tx_rst_.clock(rst_), pam4 = tx_pam4_.clock(precode_);
    const bool starts = sent_.read_level() >= kDepth / 2;
    const int place = sent_.read(rst, running_);
    running_ = !rst && (running_ ? place >= 0 : starts);
    for (int index = 0; Lane & lane : lanes_) {
      LaneWord& word = words[index++];
      if (pam4_) {
        lane.encoder.in.enable = pam4;
        lane.encoder.clock();
        word = lane.encoder.out.levels;
      }
      (pam4_ ? lane.encoder.in.bits : word) = place >= 0 ? lane.sent[place] : LaneWord{};
    }
  }

  /// An edge of rx_clk_i on these lanes.
  void clock_rx(LaneMask clocked, const LaneWords& words) {
    for (int index = 0; index < count_; ++index) {
      if (!(clocked >> index & 1)) continue;
      Lane& lane = lanes_[index];
      const int place = lane.crossing.write(lane.rst.clock(rst_), true);
      if (place >= 0) lane.received[place] = words[index];
    }
  }

  void pins(Pins& pins) {
    pins.block("u_generator", generator_);
    pins.block("u_checker", checker);
    for (int index = 0; Lane & lane : lanes_) {
      if (pam4_) pins.block(indexed("u_tx.g_pam4.g_lane", index, "u_encoder"), lane.encoder);
      if (pam4_) pins.block(indexed("u_rx.g_lane", index, "g_pam4.u_decoder"), lane.decoder);
      pins.block(indexed("u_rx.g_lane", index++, "u_slip"), lane.slip);
    }
  }

 private:
  static constexpr unsigned kDepth = 16;

  struct Lane {
    explicit Lane(int bits) : slip(bits), encoder(bits), decoder(bits) {}

    Synchronizer<bool> rst;
    ClockCrossing crossing{kDepth};
    BitSlipTwin slip;
    std::array<LaneWord, kDepth> sent, received;
    Pam4EncoderTwin encoder;
    Pam4DecoderTwin decoder;
  };

  [[nodiscard]] int mirror(int lane, bool reverse) const {
    return reverse ? count_ - 1 - lane : lane;
  }

  bool pam4_;  ///< The coders are built.
  Prbs31GeneratorTwin generator_;
  std::vector<Lane> lanes_;
  int count_ = static_cast<int>(lanes_.size());
  LaneWord ones_;
  ClockCrossing sent_{kDepth};
  bool rst_ = false;
  bool precode_ = false;
  Synchronizer<bool> tx_rst_, tx_pam4_;
  bool running_ = false;
  bool checking_ = false;
  std::uint8_t checked_lane_ = 0;
};

}  // namespace lemni::phy
