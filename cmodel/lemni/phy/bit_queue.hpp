#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "lemni/common/bits.hpp"
#include "lemni/common/galois.hpp"
#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// A stream of bits that enters in pieces of one size and leaves in pieces of another.
class BitQueue {
 public:
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  void drop(std::size_t bits) { begin_ += bits; }
  void clear() { begin_ = end_ = 0; }

  /// Adds the low `bits` of these words.
  void push(const std::uint64_t* words, std::size_t bits) {
    const unsigned shift = end_ % 8;
    std::uint8_t* to = extend(bits);
    std::uint64_t carry = *to & ((1U << shift) - 1);
    for (const std::uint64_t* const end = words + (bits + 63) / 64; words != end; to += 8) {
      const std::uint64_t word = *words++;
      store(to, carry | word << shift);
      carry = word >> 1 >> (63 - shift);
    }
    store(to, carry);
  }

  void push(const LaneWord& word, std::size_t bits) {
    if (end_ % 8 != 0) return push(word.words.data(), bits);
    std::memcpy(extend(bits), &word, sizeof word);
  }

  /// Fills the low `bits` of these words, and clears the rest of the last.
  void pop(std::uint64_t* words, std::size_t bits) {
    const unsigned shift = begin_ % 8;
    const std::uint8_t* from = bytes_.data() + begin_ / 8;
    const auto next = [&] { return load(from) >> shift | load(from + 1) << (8 - shift); };
    begin_ += bits;
    for (; bits > 64; bits -= 64, from += 8) *words++ = next();
    *words = next() & ~std::uint64_t{0} >> (64 - bits);
  }

  /// The same for 10-bit symbols. Both arrays must be a multiple of eight symbols long, and
  /// pop_symbols() leaves garbage up to there.
  void push_symbols(const gf::Symbol* symbols, std::size_t count);
  void pop_symbols(gf::Symbol* symbols, std::size_t count);

 private:
  static_assert(std::endian::native == std::endian::little);
  /// Whole words are read and written, so up to this many bytes past the end.
  static constexpr std::size_t kSlack = sizeof(LaneWord) + 8;

  static std::uint64_t load(const std::uint8_t* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }
  static void store(std::uint8_t* bytes, std::uint64_t word) {
    std::memcpy(bytes, &word, sizeof word);
  }

  /// Returns the byte in which the new bits begin.
  std::uint8_t* extend(std::size_t bits) {
    if ((end_ + bits) / 8 + kSlack > bytes_.size()) make_room(bits);
    end_ += bits;
    return bytes_.data() + (end_ - bits) / 8;
  }
  void make_room(std::size_t bits);

  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(512);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace lemni::phy
