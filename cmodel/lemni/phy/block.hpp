// 66-bit blocks of IEEE 802.3 Clause 49, and Lemni's own mapping of frame blocks onto them.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/phy/frame.hpp"

namespace lemni::phy {

inline constexpr std::uint8_t kSyncData = 0b10;
inline constexpr std::uint8_t kSyncControl = 0b01;
inline constexpr std::uint8_t kSyncInvalid = 0b11;
inline constexpr int kSyncBits = 2;

/// The header goes first, and in both members bit 0 does.
struct Block {
  std::uint8_t header = kSyncControl;
  std::uint64_t payload = 0;
  bool operator==(const Block&) const = default;
};

using Headers = std::array<std::uint8_t, kMaxSlots>;
using Payloads = std::array<std::uint64_t, kMaxSlots>;

/// The blocks of one word of the datapath.
struct BlockWord {
  bool valid = false;
  Headers headers{};
  Payloads payloads{};

  constexpr Block operator[](int slot) const { return {headers[slot], payloads[slot]}; }
  constexpr void set(int slot, const Block& block) {
    headers[slot] = block.header;
    payloads[slot] = block.payload;
  }
};
inline constexpr BlockWord kNoBlocks;

inline constexpr Block kIdleBlock{kSyncControl, 0x1e};
inline constexpr Block kErrorBlock{kSyncControl, 0x3c78f1e3c78f1e1e};

struct FrameBlock {
  Kind kind = Kind::idle;
  std::uint64_t data = 0;
  bool operator==(const FrameBlock&) const = default;
};

/// How a kind of control block is sent: its type, the bits that keep their place in the payload,
/// and those that go one byte later.
struct BlockMapping {
  Kind kind;
  std::uint8_t type;
  std::uint64_t in_place;
  std::uint64_t moved;
};

/// Lemni's own. A bad end is the terminate block one byte shorter, which no good packet needs.
inline constexpr std::array<BlockMapping, 7> kBlockMap{{
    {Kind::idle, 0x1e, 0, 0},
    {Kind::start, 0x78, 0xffff'ffff'ffff'ff00, 0},
    {Kind::end4, 0xb4, 0, 0x0000'0000'00ff'ffff},
    {Kind::end8, 0xff, 0, 0x00ff'ffff'ffff'ffff},
    {Kind::bad4, 0xaa, 0, 0x0000'0000'0000'ffff},
    {Kind::bad8, 0xe1, 0, 0x0000'ffff'ffff'ffff},
    {Kind::link, 0x55, 0x0000'0000'ffff'ff00, 0x00ff'ffff'0000'0000},
}};

/// The same by kind, and by the low nibble of the type, which tells the types apart.
inline constexpr auto kBlockMapByKind = [] {
  std::array<BlockMapping, static_cast<int>(Kind::error)> map{};
  for (const BlockMapping& mapping : kBlockMap) map[static_cast<int>(mapping.kind)] = mapping;
  return map;
}();
inline constexpr auto kBlockMapByNibble = [] {
  std::array<BlockMapping, 16> map{};
  map.fill({Kind::error, 0, 0, 0});
  for (const BlockMapping& mapping : kBlockMap) map[mapping.type % map.size()] = mapping;
  return map;
}();

constexpr Block encode_block(FrameBlock frame) {
  if (frame.kind == Kind::data) return {kSyncData, frame.data};
  if (frame.kind >= Kind::error) return kErrorBlock;
  const auto& [kind, type, in_place, moved] = kBlockMapByKind[static_cast<int>(frame.kind)];
  return {kSyncControl, type | (frame.data & in_place) | (frame.data & moved) << 8};
}

/// Whatever encode_block() would not have sent is an error.
constexpr FrameBlock decode_block(Block block) {
  if (block.header == kSyncData) return {Kind::data, block.payload};
  const auto& [kind, type, in_place, moved] = kBlockMapByNibble[block.payload & 0xf];
  if (block.header != kSyncControl || (block.payload & ~(in_place | moved << 8)) != type) {
    return {Kind::error, 0};
  }
  return {kind, (block.payload & in_place) | (block.payload >> 8 & moved)};
}

}  // namespace lemni::phy
