// One SerDes word for each lane of a port.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "lemni/common/bits.hpp"

namespace lemni::phy {

inline constexpr int kMaxLanes = 12;
inline constexpr int kMaxSerdesBits = 320;

using LaneWord = Bits<kMaxSerdesBits>;
using LaneWords = std::array<LaneWord, kMaxLanes>;
/// A bit for each lane.
using LaneMask = std::uint16_t;

/// Copies only the lanes that a port has.
inline void copy_lanes(LaneWords& to, const LaneWords& from, int lanes) {
  std::copy_n(from.begin(), lanes, to.begin());
}

}  // namespace lemni::phy
