#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// Twin of ib_bit_slip: a queue of bits that gives a word whenever it has one.
class BitSlipTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool slip = false;
    bool valid = false;
    LaneWord data;
  } in;
  struct Outputs {
    bool valid = false;
    LaneWord data;
  } out;

  explicit BitSlipTwin(int width) : width_(width) {}

  void clock() {
    out = next_;
    // At most a word can be owed: more slips with no word between them go round again.
    if (in.slip && --held_ < -width_) held_ += width_;
    next_.valid = in.valid && held_ >= 0;
    if (in.valid) {
      copy_word(recent_, 1, in.data, 0, width_);
      if (next_.valid) take_word(width_ - held_);
      if (!next_.valid) held_ += width_;
      copy_word(recent_, 0, in.data, 0, width_);
    }
    if (in.rst) {
      out.valid = next_.valid = false;
      held_ = 0;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("slip_i", in.slip);
    pins.input("valid_i", in.valid);
    pins.input("data_i", in.data);
    pins.output("valid_o", out.valid);
    pins.output("data_o", out.data, {.when = &out.valid});
  }

 private:
  void take_word(unsigned position) {
    const std::uint64_t* from = &recent_.words[position / 64];
    const unsigned shift = position % 64;
    for (int i = 0; i * 64 < width_; ++i) {
      next_.data.words[i] = from[i] >> shift | from[i + 1] << 1 << (63 - shift);
    }
    next_.data.words[(width_ - 1) / 64] &= low_mask((width_ - 1) % 64 + 1);
  }

  int width_;
  int held_ = 0;  ///< Bits of the last word not yet given out. Below zero, bits still to drop.
  Bits<2 * kMaxSerdesBits + 64> recent_;  ///< The last word, then the one coming in.
  Outputs next_;
};

}  // namespace lemni::phy
