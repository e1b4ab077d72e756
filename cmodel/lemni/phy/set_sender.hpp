#pragma once

#include <array>

#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {

/// Training sets go in pairs, and the last pair in every `skip_period` is skip sets instead.
class SetSender {
 public:
  SetSender(int lanes, int serdes_bits, int skip_period = kSkipInterval / (2 * kSetSymbols))
      : lanes_(lanes), serdes_bits_(serdes_bits), skip_period_(skip_period) {}

  [[nodiscard]] bool between_pairs() const { return position_ == 0; }

  /// Makes the next word of each lane. If it ends a pair, the next pair is of `next`.
  void send(const TrainingSet& next, LaneWords& words) {
    for (set_.lane = 0; set_.lane < lanes_; ++set_.lane) {
      Bits<kPairBits>& pair = pairs_[set_.lane];
      if (between_pairs()) {
        pair = number_ == skip_period_ - 1 ? encode_pair(kSkipSet) : encode_pair(symbols_of(set_));
      }
      words[set_.lane].copy(0, pair, position_, serdes_bits_);
    }
    position_ = (position_ + serdes_bits_) % kPairBits;
    if (!between_pairs()) return;
    number_ = (number_ + 1) % skip_period_;
    set_ = next;
  }

  void reset() {
    position_ = number_ = 0;
    set_ = {};
  }

 private:
  int lanes_;
  int serdes_bits_;
  int skip_period_;
  int position_ = 0;
  int number_ = 0;  ///< Of the pair in its period.
  TrainingSet set_;
  std::array<Bits<kPairBits>, kMaxLanes> pairs_;
};

}  // namespace lemni::phy
