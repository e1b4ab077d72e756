#pragma once

#include <cstdint>

#include "lemni/common/bits.hpp"

namespace lemni::phy {

/// The self-synchronising scrambler x^58 + x^39 + 1 of IEEE 802.3 Clause 49. An object serves one
/// direction, and takes 1 to 64 bits at a time, bit 0 first.
class Scrambler {
 public:
  static constexpr int kNearTap = 39;
  static constexpr int kFarTap = 58;

  /// `line` is the last 64 bits that were on the line.
  explicit constexpr Scrambler(std::uint64_t line = ~std::uint64_t{0}) : line_(line) {}

  constexpr std::uint64_t scramble(std::uint64_t plain, int bits = 64) {
    // No bit of a word reaches another through two taps, so they can be applied all at once.
    const std::uint64_t word = plain ^ from_earlier_words();
    return remember(word ^ within(word), bits);
  }

  constexpr std::uint64_t descramble(std::uint64_t scrambled, int bits = 64) {
    const std::uint64_t plain = scrambled ^ within(scrambled) ^ from_earlier_words();
    remember(scrambled, bits);
    return plain & low_mask(bits);
  }

  /// Either of the two, on any number of bits.
  constexpr void run(bool undo, const std::uint64_t* from, std::uint64_t* to, int bits) {
    Scrambler own = *this;  // which the stores cannot touch, so it stays in a register
    if (undo) {
      for (; bits > 64; bits -= 64) *to++ = own.descramble(*from++);
    } else {
      for (; bits > 64; bits -= 64) *to++ = own.scramble(*from++);
    }
    *to = undo ? own.descramble(*from, bits) : own.scramble(*from, bits);
    *this = own;
  }

  [[nodiscard]] constexpr std::uint64_t line() const { return line_; }
  /// What the taps add to the next word from the bits before it.
  [[nodiscard]] constexpr std::uint64_t from_earlier_words() const {
    return line_ >> (64 - kNearTap) ^ line_ >> (64 - kFarTap);
  }

 private:
  static constexpr std::uint64_t within(std::uint64_t word) {
    return word << kNearTap ^ word << kFarTap;
  }
  constexpr std::uint64_t remember(std::uint64_t word, int bits) {
    line_ = line_ >> 1 >> (bits - 1) | word << (64 - bits);
    return word & low_mask(bits);
  }

  std::uint64_t line_;
};

}  // namespace lemni::phy
