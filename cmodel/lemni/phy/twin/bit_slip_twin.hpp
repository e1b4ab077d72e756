#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/bit_queue.hpp"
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

  void clock() { clock(in.rst, in.slip, in.valid ? &in.data : nullptr); }
  /// `word` is null if none comes.
  void clock(bool rst, bool slip, const LaneWord* word) {
    out.valid = due_ && !rst;
    if (due_) bits_.pop(out.data.words.data(), width_);
    // At most a word can be owed: more slips with no word between them go round again.
    if (slip && --held_ < -width_) held_ += width_;
    due_ = word != nullptr && held_ >= 0 && !rst;
    if (word != nullptr) {
      bits_.push(*word, width_);
      bits_.drop(bits_.size() - (held_ + width_));
      if (held_ < 0) held_ += width_;
    }
    if (rst) held_ = 0;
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
  int width_;
  int held_ = 0;  ///< Bits of the last word not yet given out. Below zero, bits still to drop.
  bool due_ = false;
  BitQueue bits_;
};

}  // namespace lemni::phy
