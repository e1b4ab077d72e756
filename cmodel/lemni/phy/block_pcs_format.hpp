// The line format of the 64B/66B coding sublayer without Reed-Solomon FEC. Dealing and markers are
// Lemni's own; the RTL's copy of them is ib_block_pcs_pkg.sv.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "lemni/common/bits.hpp"
#include "lemni/phy/block.hpp"
#include "lemni/phy/link_mode.hpp"

namespace lemni::phy {

inline constexpr int kBlockBits = 66;

/// A block to and from its bits in the order of the wire.
constexpr Bits<kBlockBits> bits_of(const Block& block) {
  return {{block.header | block.payload << kSyncBits, block.payload >> (64 - kSyncBits)}};
}
constexpr Block block_of(const Bits<kBlockBits>& bits) {
  return {static_cast<std::uint8_t>(bits.get(0, kSyncBits)), bits.get(kSyncBits, 64)};
}

/// The blocks of one lane in one cycle.
using BlockBeat = std::array<Block, 2>;

/// The parameters of ib_block_pcs_tx and ib_block_pcs_rx, and what follows from them.
struct BlockPcsFormat {
  /// Each period of a lane opens with these two blocks, scrambled like the rest.
  static constexpr std::array<Block, 2> kMarker{{{kSyncControl, 0x9dc6354b}, kIdleBlock}};
  static constexpr int kMarkerBlocks = kMarker.size();
  /// With the Fire code, a marker's payload has this bit while its sender's receiver has no lock.
  static constexpr std::uint64_t kSearching = std::uint64_t{1} << 63;
  static constexpr int kPeriodBlocks = 2048;
  /// The share of the line's bits that carries the 64-bit payloads of blocks.
  static constexpr double kPayloadShare =
      64.0 / kBlockBits * (kPeriodBlocks - kMarkerBlocks) / kPeriodBlocks;

  int bytes = 64;
  int lanes = 4;
  int serdes_bits = 160;
  std::uint32_t widths = mask(Width::x4);
  bool fire = false;

  static constexpr bool is_marker(const Block& block) {
    return block.header == kMarker[0].header &&
           static_cast<std::uint32_t>(block.payload) == kMarker[0].payload;
  }

  [[nodiscard]] constexpr int slots() const { return bytes / 8; }
  /// Blocks of one lane in a cycle. The Fire cores take one.
  [[nodiscard]] constexpr int blocks() const { return fire || serdes_bits < kBlockBits ? 1 : 2; }
  [[nodiscard]] constexpr int beat_bits() const { return blocks() * kBlockBits; }

  /// A core clock at or above this keeps up with the line.
  [[nodiscard]] constexpr double least_core_hz(int width, double lane_bits_per_second) const {
    return lane_bits_per_second / kBlockBits * std::max(1.0 / blocks(), 1.0 * width / slots());
  }
};

}  // namespace lemni::phy
