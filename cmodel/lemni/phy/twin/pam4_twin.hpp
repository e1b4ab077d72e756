#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/pam4.hpp"

namespace lemni::phy {

/// Twin of ib_pam4_encoder.
class Pam4EncoderTwin {
 public:
  struct Inputs {
    bool enable = false;
    LaneWord bits;
  } in;
  struct Outputs {
    LaneWord levels;
  } out;

  explicit Pam4EncoderTwin(int width) : width_(width) {}

  void clock() {
    out.levels = next_;
    next_ = in.enable ? to_levels(in.bits, width_, last_level(next_, width_)) : in.bits;
  }

  void pins(Pins& pins) {
    pins.input("enable_i", in.enable);
    pins.input("bits_i", in.bits);
    pins.output("levels_o", out.levels);
  }

 private:
  int width_;
  LaneWord next_;
};

/// Twin of ib_pam4_decoder.
class Pam4DecoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool enable = false;
    bool valid = false;
    LaneWord levels;
  } in;
  struct Outputs {
    bool valid = false;
    LaneWord bits;
  } out;

  explicit Pam4DecoderTwin(int width) : width_(width) {}

  void clock() { clock(in.rst, in.enable, in.valid ? &in.levels : nullptr); }
  /// `levels` is null if no word comes.
  void clock(bool rst, bool enable, const LaneWord* levels) {
    out.valid = levels != nullptr && !rst;
    if (out.valid) {
      out.bits = enable ? from_levels(*levels, width_, before_) : *levels;
      before_ = last_level(*levels, width_);
    }
    if (rst) before_ = 0;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("enable_i", in.enable);
    pins.input("valid_i", in.valid);
    pins.input("levels_i", in.levels);
    pins.output("valid_o", out.valid);
    pins.output("bits_o", out.bits, {.when = &out.valid});
  }

 private:
  int width_;
  unsigned before_ = 0;
};

}  // namespace lemni::phy
