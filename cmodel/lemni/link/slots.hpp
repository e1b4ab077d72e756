// Packets inside the link layer. A packet is whole, LRH to VCRC, and starts on any 8-byte slot, so
// that several share a word and every length can fill the line.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/phy/frame.hpp"

namespace lemni::link {

using phy::kMaxSlots;
using phy::SlotData;

/// One bit for each slot of a word.
using SlotMask = std::uint32_t;

template <class T>
using PerSlot = std::array<T, kMaxSlots>;

constexpr SlotMask lowest(SlotMask slots) { return slots & -slots; }
constexpr bool has(SlotMask slots, int slot) { return (slots >> slot & 1) != 0; }

/// Of some slots of a word, those of the first packet among them. `last` marks where packets end.
constexpr SlotMask first_packet(SlotMask slots, SlotMask last) {
  return slots & (2 * lowest(slots & last) - 1);
}

struct SlotWord {
  bool valid = false;
  SlotData data{};
  SlotMask keep = 0;   ///< The slot holds packet bytes.
  SlotMask first = 0;  ///< It is an LRH.
  SlotMask last = 0;   ///< It ends with the VCRC.
  SlotMask six = 0;    ///< That last slot holds 6 bytes, not 2.
};

}  // namespace lemni::link
