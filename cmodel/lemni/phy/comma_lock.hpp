#pragma once

#include <algorithm>
#include <cstdint>

#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {

/// A lane slips a bit at a time until COM decodes. Then it waits for a skip set, and slips by whole
/// symbols until that set's first SKP would have begun a word. Steady violations start it again.
class CommaLock {
 public:
  enum class State : std::uint8_t { search, comma, slip, placed };

  explicit CommaLock(int symbols) : symbols_(symbols) {}

  [[nodiscard]] State state() const { return state_; }

  /// Takes a word, and returns whether to slip. Without `place` it does not look for a skip set.
  bool take(const WordTraits& word, bool place) {
    bool slips = false;
    ++words_;
    if (state_ == State::search) {
      badness_ = 0;
      if (words_ > kSettleWords && word.has_com) enter(State::comma);
      slips = words_ == kSettleWords + kSearchSymbols / symbols_;
    } else if (state_ == State::slip) {
      slips = slips_left_-- > 0;
      if (words_ == kSettleWords) enter(State::placed);
    } else if (badness_ == kMostBadness) {
      enter(State::search);
    } else {
      window_bad_ |= word.has_violation;
      if (words_ == kWindowSymbols / symbols_) {
        badness_ = std::max(0, badness_ + (window_bad_ ? 1 : -1));
        enter(state_);
      }
      slips_left_ = 10 * (word.skip - 1);
      if (state_ == State::comma && place && word.skip != 0) enter(State::slip);
    }
    if (slips) words_ = 0;
    return slips;
  }

  void enter(State state) {
    state_ = state;
    words_ = 0;
    window_bad_ = false;
  }

 private:
  static constexpr int kSettleWords = 10;  // for a slip to come through
  static constexpr int kSearchSymbols = 64;
  static constexpr int kWindowSymbols = 32;
  static constexpr int kMostBadness = 31;

  int symbols_;
  State state_ = State::search;
  int words_ = 0;
  int slips_left_ = 0;
  bool window_bad_ = false;
  int badness_ = 0;  ///< Windows with a violation, less those without.
};

}  // namespace lemni::phy
