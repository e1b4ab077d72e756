#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/rs_pcs_format.hpp"

namespace lemni::phy {

/// Twin of ib_marker_lock.
class MarkerLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneWord word{};
  } in;
  struct Outputs {
    bool slip = false;
    bool data = false;
    bool first = false;
  } out;

  MarkerLockTwin(int serdes_bits, int data_words)
      : serdes_bits_(serdes_bits),
        data_words_(data_words),
        period_(data_words + kMarkerBits / serdes_bits),
        span_(RsPcsFormat::ceil_divide(kWindow, serdes_bits)) {}

  void clock() {
    out.slip = false;
    if (in.valid) take_word();
    if (in.rst) {
      state_ = State::hunt;
      history_ = 0;
      out = {};
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("word_i", in.word);
    pins.output("slip_o", out.slip);
    pins.output("data_o", out.data);
    pins.output("first_o", out.first);
  }

 private:
  static constexpr int kWindow = 48;
  static constexpr int kWindowSpacing = kMarkerBits / 2;
  static constexpr int kMissesThatUnlock = 3;
  enum class State { hunt, slip, count };

  void take_word() {
    const bool marker_ends = word_ == period_ - 1;
    out.first = false;
    if (word_ == data_words_ - 1) out.data = false;
    word_ = marker_ends ? 0 : word_ + 1;

    // Narrow words need the ones before them to fill a window.
    const int history_bits = (span_ - 1) * serdes_bits_;
    const std::uint64_t window = history_ | in.word.words[0] << history_bits;
    if (span_ > 1) {
      history_ = history_ >> serdes_bits_ | in.word.get(0, serdes_bits_)
                                                << (history_bits - serdes_bits_);
    }

    if (state_ == State::hunt) {
      word_ = span_;
      misses_ = kMissesThatUnlock - 1;
      if (!sight(window, 0) && serdes_bits_ > kWindowSpacing) {
        sight(in.word.get(kWindowSpacing, kWindow), kWindowSpacing);
      }
    } else if (state_ == State::slip) {
      out.slip = slips_-- > 0;
      if (!out.slip) state_ = State::count;
    } else if (marker_ends) {
      misses_ = ends_like_a_marker() ? 0 : misses_ + 1;
      if (misses_ < kMissesThatUnlock) {
        out.data = out.first = true;
      } else {
        state_ = State::hunt;
      }
    }
  }

  /// Starts slipping if `window`, from bit `offset` of the word, is a piece of the marker sequence.
  bool sight(std::uint64_t window, int offset) {
    const std::uint64_t seed = window & low_mask(9);
    if (seed == 0 || ((window ^ window >> 4 ^ window >> 9) & low_mask(kWindow - 9)) != 0)
      return false;
    int place = 0;
    while (kMarkerSequence.get(place, 9) != seed) ++place;
    slips_ = (kMarkerBits + offset - place + kMarkerSequenceBits) % kMarkerSequenceBits;
    state_ = State::slip;
    return true;
  }

  [[nodiscard]] bool ends_like_a_marker() const {
    const auto matches = [&](int from_end) {
      return in.word.get(serdes_bits_ - from_end, kSymbolBits) ==
             kMarkerSequence.get(kMarkerBits - from_end, kSymbolBits);
    };
    return matches(kSymbolBits) || matches(2 * kSymbolBits);
  }

  int serdes_bits_;
  int data_words_;
  int period_;
  int span_;
  State state_ = State::hunt;
  std::uint64_t history_ = 0;
  int word_ = 0;
  int slips_ = 0;
  int misses_ = 0;
};

}  // namespace lemni::phy
