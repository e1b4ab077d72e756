// The line format of the RS coding sublayer. Markers and dealing are Lemni's own; the RTL's copy of
// them is ib_rs_pcs_pkg.sv. A frame is one codeword, or two interleaved symbol by symbol.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "lemni/common/bits.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/link_mode.hpp"
#include "lemni/phy/transcode.hpp"

namespace lemni::phy {

inline constexpr int kSymbolBits = 10;
inline constexpr int kMarkerBits = 320;
/// What each lane can queue while it waits for the others.
inline constexpr int kDeskewBits = 10240;

/// m[i + 9] = m[i] ^ m[i + 4], from nine ones. It repeats after 511 bits, and any nine of them tell
/// their own place. The marker is its first kMarkerBits.
inline constexpr int kMarkerSequenceBits = 511;
inline constexpr auto kMarkerSequence = [] {
  Bits<kMarkerSequenceBits + 9> bits;
  for (std::size_t i = 0; i < bits.kSize; ++i) {
    bits.set(i, 1, i < 9 ? 1 : bits.get(i - 9) ^ bits.get(i - 5));
  }
  return bits;
}();

/// So many bits in a row show that they are part of a marker.
inline constexpr int kMarkerWindowBits = 48;

/// If the window, which begins at bit `offset` of a word, is part of a marker: the bits to slip so
/// that the marker ends where that word begins, modulo the length of the sequence.
std::optional<int> slips_to_marker_end(std::uint64_t window, int offset);
/// A marker counts as present if either of its last two symbols is right.
bool ends_like_a_marker(const LaneWord& word, int serdes_bits);

/// The parameters of ib_rs_pcs_tx and ib_rs_pcs_rx, with their defaults, and what follows from
/// them.
struct RsPcsFormat {
  int n = 528;
  int k = 514;
  int interleave = 1;
  int symbols = 48;  ///< In a beat, over all interleaved codewords.
  int bytes = 64;
  int serdes_bits = 160;
  int lanes = 4;
  std::uint32_t widths = mask(Width::x4);

  [[nodiscard]] constexpr int frame_symbols() const { return n * interleave; }
  /// The bits of a frame that carry groups. RS(272,258) has a zero symbol after them.
  [[nodiscard]] constexpr int message_bits() const {
    return k * kSymbolBits / kGroupBits * kGroupBits * interleave;
  }
  /// Symbols of a lane between two markers: whole frames at every width.
  [[nodiscard]] constexpr int symbols_between_markers() const {
    return (n < 512 ? 2 : 1) * n * kMarkerBits / kSymbolBits;
  }
  /// The lane of a symbol, counted from a marker. Symbols go to the lanes in turn. With interleave,
  /// neighbours swap in every other round, so that each lane alternates between the two codewords.
  [[nodiscard]] constexpr int lane_of(int symbol, int width) const {
    return interleave == 2 && width > 1 ? symbol % width ^ symbol / width % 2 : symbol % width;
  }

  /// The share of the line's bits that is not markers.
  [[nodiscard]] constexpr double frame_share() const {
    return 1.0 * data_words() / (data_words() + marker_words());
  }
  /// The share of the line's bits that carries the 64-bit payloads of blocks.
  [[nodiscard]] constexpr double payload_share() const {
    return frame_share() * message_bits() * 256 / kGroupBits / (frame_symbols() * kSymbolBits);
  }
  /// A core clock at or above this keeps up with the line. A stage that moves narrower words than
  /// the beats loses a cycle at the end of each frame.
  [[nodiscard]] constexpr double least_core_hz(int width, double lane_bits_per_second) const {
    const double frame_bits = frame_symbols() * kSymbolBits;
    const double link_words = 1.0 * message_bits() / kGroupBits * kGroupBlocks / slots();
    const int parity_beats = beats() - ceil_divide(message_bits(), beat_bits());
    const double cycles = std::max(
        {1.0 * beats(), link_words + parity_beats + 1, frame_bits / (width * serdes_bits) + 1});
    return cycles * width * lane_bits_per_second / frame_bits;
  }

  [[nodiscard]] constexpr int slots() const { return bytes / 8; }
  [[nodiscard]] constexpr int groups() const { return ceil_divide(slots(), kGroupBlocks); }
  [[nodiscard]] constexpr int word_bits() const { return groups() * kGroupBits; }
  /// Words of the link in one word of groups.
  [[nodiscard]] constexpr int pace() const { return groups() * kGroupBlocks / slots(); }
  [[nodiscard]] constexpr int beat_bits() const { return symbols * kSymbolBits; }
  [[nodiscard]] constexpr int beats() const { return ceil_divide(frame_symbols(), symbols); }
  /// Symbols in a SerDes word.
  [[nodiscard]] constexpr int rounds() const { return serdes_bits / kSymbolBits; }
  [[nodiscard]] constexpr int marker_words() const { return kMarkerBits / serdes_bits; }
  [[nodiscard]] constexpr int data_words() const { return symbols_between_markers() / rounds(); }

  static constexpr int ceil_divide(int total, int each) { return (total + each - 1) / each; }
};

/// Returns `format`, or throws an InputError that says why no such sublayer exists.
const RsPcsFormat& checked(const RsPcsFormat& format);

}  // namespace lemni::phy
