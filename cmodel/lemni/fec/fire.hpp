// The Fire code (2112,2080) of IEEE 802.3 Clause 74. Bit 0 is first on the wire.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/bits.hpp"

namespace lemni::fec::fire {

inline constexpr int kBeats = 32;
inline constexpr int kWordBits = 66 * kBeats;
inline constexpr int kBurstBits = 11;

/// x^32 + x^23 + x^21 + x^11 + x^2 + 1 in wire order: x^0 is bit 31, and x^32 is left out.
inline constexpr std::uint32_t kGenerator = 0xa0100500;

/// A remainder by the generator, in wire order, times x.
constexpr std::uint32_t times_x(std::uint32_t remainder) {
  return remainder >> 1 ^ (remainder & 1 ? kGenerator : 0);
}

/// A block with its sync header in bits 0 and 1, or 66 bits of the line.
using Beat = Bits<66>;
using Beats = std::array<Beat, kBeats>;

/// Builds a word as its blocks come.
class Builder {
 public:
  /// The last block brings the parity with it.
  void put_block(int index, const Beat& block);
  /// Needs the blocks up to the next one.
  [[nodiscard]] Beat line_beat(int index) const;

 private:
  Bits<kWordBits> word_;
};

Beats encode(const Beats& blocks);

/// A whole word, so that Decoded ends in no padding: see -mno-align-stringops in CMakeLists.txt.
enum class Verdict : std::uint64_t { clean, corrected, failed };

struct Decoded {
  Beats blocks;  ///< Those of a failed word all have the illegal sync header 11.
  Verdict verdict = Verdict::clean;

  bool operator==(const Decoded&) const = default;
};

/// Corrects one burst of up to kBurstBits.
Decoded decode(const Beats& line);

}  // namespace lemni::fec::fire
