#pragma once

#include <algorithm>
#include <array>

#include "lemni/common/pins.hpp"
#include "lemni/phy/ordered_set.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"

namespace lemni::phy {

/// Twin of ib_set_detector.
class SetDetectorTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneSymbols symbols{};
  } in;
  struct Outputs {
    bool ts1 = false;
    bool ts2 = false;
  } out;

  explicit SetDetectorTwin(int symbols) : symbols_(symbols) {}

  void clock() {
    out = next_;
    next_ = {};
    for (int i = 0; in.valid && i < symbols_; ++i) {
      std::shift_left(recent_.begin(), recent_.end(), 1);
      recent_.back() = in.symbols[i];
      next_.ts1 |= is_header(SetKind::ts1);
      next_.ts2 |= is_header(SetKind::ts2);
    }
    if (!in.rst) return;
    out = next_ = {};
    recent_ = {};
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols, {.element_bits = 9});
    pins.output("ts1_o", out.ts1);
    pins.output("ts2_o", out.ts2);
  }

 private:
  [[nodiscard]] bool is_header(SetKind kind) const {
    return recent_[0] == kCom &&
           std::count(recent_.begin() + 2, recent_.end(), identifier(kind)) == kHeaderSymbols - 2;
  }

  int symbols_;
  std::array<Symbol, kHeaderSymbols> recent_{};
  Outputs next_;
};

}  // namespace lemni::phy
