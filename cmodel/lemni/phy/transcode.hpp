// 256B/257B, as in IEEE 802.3 Clause 119: four 66-bit blocks in a group of 257 bits.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "lemni/common/bits.hpp"
#include "lemni/phy/block.hpp"

namespace lemni::phy {

inline constexpr int kGroupBits = 257;
inline constexpr int kGroupBlocks = 4;

using BlockGroup = std::array<Block, kGroupBlocks>;

/// Writes a group at bit `position`. Four data blocks give a 1 and their payloads. Otherwise it is
/// a 0, a flag for each block (1 for data), and the payloads without the second nibble of the first
/// control block. A 0 with all flags set says that a header was invalid.
constexpr void transcode(const BlockGroup& blocks, std::uint64_t* words, std::size_t position) {
  unsigned flags = 0;
  bool invalid = false;
  std::array<std::uint64_t, kGroupBlocks> body{};  // all but the first bit
#pragma GCC unroll 4
  for (int b = 0; b < kGroupBlocks; ++b) {
    flags |= unsigned{blocks[b].header == kSyncData} << b;
    invalid |= blocks[b].header != kSyncData && blocks[b].header != kSyncControl;
    body[b] = blocks[b].payload;
  }
  if (flags != 0xf) {
    const int shortened = invalid ? 0 : std::countr_one(flags);
    std::uint64_t nibble = invalid ? 0xf : flags;
    for (int b = 0; b < shortened; ++b)
      nibble = std::exchange(body[b], body[b] << 4 | nibble) >> 60;
    body[shortened] = (body[shortened] & ~low_mask(8)) | (body[shortened] & 0xf) << 4 | nibble;
  }

  const std::size_t shift = position % 64;
  std::uint64_t* const to = words + position / 64;
  std::uint64_t carry = (to[0] & low_mask(shift)) | std::uint64_t{flags == 0xf} << shift;
#pragma GCC unroll 4
  for (int b = 0; b < kGroupBlocks; ++b) {
    to[b] = carry | body[b] << 1 << shift;
    carry = body[b] >> (63 - shift);
  }
  to[kGroupBlocks] = (to[kGroupBlocks] & ~std::uint64_t{1} << shift) | carry;
}

/// The block type with each low nibble. None has a zero nibble.
inline constexpr std::array<std::uint8_t, 16> kTypeOfNibble{
    0x00, 0xe1, 0xd2, 0x33, 0xb4, 0x55, 0x66, 0x87, 0x78, 0x99, 0xaa, 0x4b, 0xcc, 0x2d, 0x1e, 0xff};

/// Reads the group at bit `position`. Blocks that it cannot restore get invalid headers.
constexpr BlockGroup untranscode(const std::uint64_t* words, std::size_t position) {
  const std::size_t shift = position % 64;
  const std::uint64_t* const from = words + position / 64;
  BlockGroup blocks;
#pragma GCC unroll 4
  for (int b = 0; b < kGroupBlocks; ++b) {
    blocks[b] = {kSyncData, from[b] >> 1 >> shift | from[b + 1] << (63 - shift)};
  }
  if (from[0] >> shift & 1) return blocks;

  const unsigned flags = blocks[0].payload & 0xf;
  const int shortened = std::min(std::countr_one(flags), kGroupBlocks - 1);
  for (int b = 0; b < kGroupBlocks; ++b) {
    blocks[b].header = flags == 0xf ? kSyncInvalid : flags >> b & 1 ? kSyncData : kSyncControl;
    if (b < shortened) blocks[b].payload = blocks[b].payload >> 4 | blocks[b + 1].payload << 60;
  }
  const std::uint64_t type = kTypeOfNibble[blocks[shortened].payload >> 4 & 0xf];
  blocks[shortened].payload = (blocks[shortened].payload & ~low_mask(8)) | type;
  if (type == 0) blocks[shortened].header = kSyncInvalid;
  return blocks;
}

}  // namespace lemni::phy
