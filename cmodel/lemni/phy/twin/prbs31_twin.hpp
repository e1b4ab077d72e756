#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/phy/prbs31.hpp"

namespace lemni::phy {

/// Twin of ib_prbs31_generator.
class Prbs31GeneratorTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool request = false;
  } in;
  struct Outputs {
    bool valid = false;
    LaneWord data;
  } out;

  explicit Prbs31GeneratorTwin(int width) : width_(width) {}

  void clock() {
    out.valid = in.request && !in.rst;
    if (out.valid) out.data = pattern_.next(width_);
    if (in.rst) pattern_ = Prbs31();
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("request_i", in.request);
    pins.output("valid_o", out.valid);
    pins.output("data_o", out.data, {.when = &out.valid});
  }

 private:
  int width_;
  Prbs31 pattern_;
};

/// Twin of ib_prbs31_checker.
class Prbs31CheckerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneWord data;
  } in;
  struct Outputs {
    bool locked = false;
    std::uint16_t errors = 0;
  } out;

  explicit Prbs31CheckerTwin(int width) : width_(width) {}

  void clock() {
    if (in.rst) {
      out = {};
      pattern_ = Prbs31(0);
      counts_.clear();
      clean_bits_ = flooded_words_ = 0;
      return;
    }
    const std::optional<int> judged = counts_.output();
    out.errors = counts_.shift(in.valid ? check_word() : std::nullopt).value_or(0);
    if (!judged) return;
    flooded_words_ = *judged > width_ / 4 ? flooded_words_ + 1 : 0;
    if (flooded_words_ == kFloodedWords) {
      out.locked = false;
      flooded_words_ = 0;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("data_i", in.data);
    pins.output("locked_o", out.locked);
    pins.output("errors_o", out.errors);
  }

 private:
  static constexpr int kCleanBits = 160;
  static constexpr int kFloodedWords = 4;

  /// Gives a count only while locked.
  std::optional<int> check_word() {
    Prbs31 ahead = pattern_;
    LaneWord wrong = ahead.next(width_);
    wrong ^= in.data;
    int count = 0;
    for (const std::uint64_t word : wrong.words) count += std::popcount(word);
    if (out.locked) {
      pattern_ = ahead;
      clean_bits_ = 0;
      return count;
    }
    clean_bits_ = count == 0 && !pattern_.stuck() ? clean_bits_ + width_ : 0;
    pattern_.follow(in.data, width_);
    out.locked = clean_bits_ >= kCleanBits;
    if (out.locked) clean_bits_ = 0;
    return std::nullopt;
  }

  int width_;
  Prbs31 pattern_{0};
  DelayLine<std::optional<int>> counts_{3};
  int clean_bits_ = 0;
  int flooded_words_ = 0;
};

}  // namespace lemni::phy
