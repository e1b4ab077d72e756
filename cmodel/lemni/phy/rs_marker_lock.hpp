#pragma once

#include <cstdint>
#include <optional>

#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/rs_pcs_format.hpp"

namespace lemni::phy {

/// A lane that sees a piece of a marker slips a bit with each word, until a word starts where
/// markers end. The next marker gives lock, and three in a row that are missing end it.
class RsMarkerLock {
 public:
  /// `first` is data too: the first word after a marker.
  enum class Verdict : std::uint8_t { nothing, slip, data, first };

  explicit RsMarkerLock(const RsPcsFormat& format)
      : bits_(format.serdes_bits),
        data_words_(format.data_words()),
        period_(data_words_ + format.marker_words()) {}

  Verdict take(const LaneWord& word) {
    if (!locked_ || place_ >= data_words_) return watch(word);
    return place_++ == 0 ? Verdict::first : Verdict::data;
  }

 private:
  static constexpr int kMissesThatUnlock = 3;

  [[gnu::noinline]] Verdict watch(const LaneWord& word) {
    place_ = (place_ + 1) % period_;
    // Narrow words need the ones before them to fill a window.
    const int span = RsPcsFormat::ceil_divide(kMarkerWindowBits, bits_);
    const std::uint64_t window = earlier_ | word.words[0] << (span - 1) * bits_;
    if (span > 1) earlier_ = earlier_ >> bits_ | word.get(0, bits_) << (span - 2) * bits_;

    if (!slips_) {
      slips_ = slips_to_marker_end(window, 0);
      if (!slips_ && bits_ > kMarkerBits / 2) {
        slips_ = slips_to_marker_end(word.get(kMarkerBits / 2, 64), kMarkerBits / 2);
      }
      place_ = span;
      misses_ = kMissesThatUnlock - 1;
    } else if (*slips_ >= 0) {
      if (--*slips_ >= 0) return Verdict::slip;
    } else if (place_ == 0) {
      misses_ = ends_like_a_marker(word, bits_) ? 0 : misses_ + 1;
      locked_ = misses_ < kMissesThatUnlock;
      if (!locked_) slips_.reset();
    }
    return Verdict::nothing;
  }

  int bits_;
  int data_words_;
  int period_;
  int place_ = 0;  ///< Of the next word, counted from the end of a marker.
  bool locked_ = false;
  std::optional<int> slips_;  ///< Still to make, once a marker has been seen.
  int misses_ = 0;
  std::uint64_t earlier_ = 0;
};

}  // namespace lemni::phy
