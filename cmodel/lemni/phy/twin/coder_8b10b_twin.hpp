#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/code_8b10b.hpp"

namespace lemni::phy {

/// Twin of ib_8b10b_encoder.
class Encoder8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneSymbols symbols{};
  } in;
  struct Outputs {
    bool valid = false;
    LaneWord groups;
  } out;

  explicit Encoder8b10bTwin(int symbols) : symbols_(symbols) {}

  void clock() {
    out = next_;
    out.valid &= !in.rst;
    next_.valid = in.valid && !in.rst;
    for (int i = 0; in.valid && i < symbols_; ++i) {
      next_.groups.set(10 * i, 10, encode_8b10b(in.symbols[i], disparity_));
    }
    if (in.rst) disparity_ = Disparity::negative;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols, {.element_bits = 9});
    pins.output("valid_o", out.valid);
    pins.output("groups_o", out.groups, {.when = &out.valid});
  }

 private:
  int symbols_;
  Disparity disparity_ = Disparity::negative;
  Outputs next_;
};

/// Twin of ib_8b10b_decoder.
class Decoder8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneWord groups;
  } in;
  struct Outputs {
    bool valid = false;
    LaneSymbols symbols{};
  } out;

  explicit Decoder8b10bTwin(int symbols) : symbols_(symbols) {}

  void clock() {
    out = next_;
    out.valid &= !in.rst;
    next_.valid = in.valid && !in.rst;
    for (int i = 0; in.valid && i < symbols_; ++i) {
      next_.symbols[i] = decode_8b10b(in.groups.get(10 * i, 10), disparity_);
    }
    if (in.rst) disparity_ = Disparity::negative;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("groups_i", in.groups);
    pins.output("valid_o", out.valid);
    pins.output("symbols_o", out.symbols, {.element_bits = 9, .when = &out.valid});
  }

 private:
  int symbols_;
  Disparity disparity_ = Disparity::negative;
  Outputs next_;
};

}  // namespace lemni::phy
