#pragma once

#include <algorithm>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"

namespace lemni::phy {

/// Twin of ib_comma_lock.
class CommaLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneSymbols symbols{};
    bool place = false;
  } in;
  struct Outputs {
    bool slip = false;
    bool comma = false;
    bool placed = false;
    bool valid = false;
    LaneSymbols symbols{};
    std::uint8_t skip = 0;
    bool error = false;
  } out;

  explicit CommaLockTwin(int symbols) : symbols_(symbols) {}

  void clock() {
    out.slip = false;
    if (out.valid) align();
    if (out.placed && !in.place) enter(State::comma);
    out.valid = in.valid && !in.rst;
    out.error = false;
    if (out.valid) classify();
    if (in.rst) {
      out.slip = false;
      last_ = recent_skps_ = 0;
      enter(State::search);
    }
    out.comma = state_ != State::search;
    out.placed = state_ == State::placed;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols, {.element_bits = 9});
    pins.input("place_i", in.place);
    pins.output("slip_o", out.slip);
    pins.output("comma_o", out.comma);
    pins.output("placed_o", out.placed);
    pins.output("valid_o", out.valid);
    pins.output("symbols_o", out.symbols, {.element_bits = 9, .when = &out.valid});
    pins.output("skip_o", out.skip, {.when = &out.valid});
    pins.output("error_o", out.error);
  }

 private:
  enum class State : std::uint8_t { search, comma, slip, placed };

  static constexpr int kSettleWords = 10;
  static constexpr int kSearchSymbols = 64;
  static constexpr int kWindowSymbols = 32;
  static constexpr int kMostBadness = 31;

  void enter(State state) {
    state_ = state;
    words_ = 0;
    window_bad_ = false;
  }

  void classify() {
    out.symbols = in.symbols;
    out.skip = 0;
    has_com_ = false;
    for (int i = 0; i < symbols_; ++i) {
      const Symbol symbol = in.symbols[i];
      has_com_ |= symbol == kCom;
      out.error |= symbol == kViolation;
      const bool after_com = last_ == kCom || last_ == kViolation;
      if (out.skip == 0 && symbol == kSkp && after_com && (recent_skps_ & 0b111) == 0) {
        out.skip = i + 1;
      }
      last_ = symbol;
      recent_skps_ = recent_skps_ << 1 | unsigned{symbol == kSkp};
    }
  }

  void align() {
    ++words_;
    if (state_ == State::search) {
      badness_ = 0;
      if (words_ > kSettleWords && has_com_) return enter(State::comma);
      out.slip = words_ == kSettleWords + kSearchSymbols / symbols_;
      if (out.slip) words_ = 0;
    } else if (state_ == State::slip) {
      out.slip = slips_ > 0;
      slips_ -= out.slip;
      if (out.slip) words_ = 0;
      if (words_ == kSettleWords) enter(State::placed);
    } else {
      watch();
    }
  }

  void watch() {
    if (badness_ == kMostBadness) return enter(State::search);
    window_bad_ |= out.error;
    if (words_ == kWindowSymbols / symbols_) {
      badness_ = std::max(0, badness_ + (window_bad_ ? 1 : -1));
      enter(state_);
    }
    if (state_ == State::comma && in.place && out.skip != 0) {
      slips_ = 10 * (out.skip - 1);
      enter(State::slip);
    }
  }

  int symbols_;
  State state_ = State::search;
  Symbol last_ = 0;
  unsigned recent_skps_ = 0;
  bool has_com_ = false;
  int words_ = 0;
  int slips_ = 0;
  bool window_bad_ = false;
  int badness_ = 0;
};

}  // namespace lemni::phy
