#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {

/// Twin of ib_set_sender.
class SetSenderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool send = false;
    SetKind kind = SetKind::ts1;
    std::uint64_t offer = 0;
  } in;
  struct Outputs {
    bool between_pairs = true;
    bool valid = false;
    LaneWords lanes{};
  } out;

  SetSenderTwin(int lanes, int serdes_bits, int skip_period = kSkipInterval / kPairSymbols)
      : lanes_(lanes), serdes_bits_(serdes_bits), skip_period_(skip_period) {}

  void clock() {
    out.valid = in.send && !in.rst;
    if (out.valid) send_word();
    if (in.rst) {
      position_ = pair_ = 0;
      set_ = {};
    }
    out.between_pairs = position_ == 0;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("send_i", in.send);
    pins.input("kind_i", in.kind);
    pins.input("offer_i", in.offer);
    pins.output("between_pairs_o", out.between_pairs);
    pins.output("valid_o", out.valid);
    pins.output("lanes_o", out.lanes, {.element_bits = serdes_bits_, .when = &out.valid});
  }

 private:
  static constexpr int kPairSymbols = 2 * kSetSymbols;

  void send_word() {
    const bool skipping = pair_ == skip_period_ - 1;
    if (position_ == 0) disparities_.fill(Disparity::negative);
    for (set_.lane = 0; set_.lane < lanes_; ++set_.lane) {
      const auto symbols = symbols_of(set_);
      for (int i = 0; i < serdes_bits_ / 10; ++i) {
        const int n = position_ + i;
        const Symbol symbol = skipping ? kSkipSet[n % kSkipSet.size()] : symbols[n % kSetSymbols];
        out.lanes[set_.lane].set(10 * i, 10, encode_8b10b(symbol, disparities_[set_.lane]));
      }
    }
    position_ = (position_ + serdes_bits_ / 10) % kPairSymbols;
    if (position_ != 0) return;
    pair_ = (pair_ + 1) % skip_period_;
    set_ = {.kind = in.kind, .offer = in.offer};
  }

  int lanes_;
  int serdes_bits_;
  int skip_period_;
  int position_ = 0;
  int pair_ = 0;
  TrainingSet set_;
  std::array<Disparity, kMaxLanes> disparities_{};
};

}  // namespace lemni::phy
