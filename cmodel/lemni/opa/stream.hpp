// Packets as users of an Omni-Path link see them, and the flits that they become.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lemni/opa/flit.hpp"

namespace lemni::opa {

/// A bit for each VL.
using VlMask = std::uint8_t;
constexpr bool has(VlMask mask, unsigned vl) { return (mask >> vl & 1) != 0; }
constexpr void assign(VlMask& mask, unsigned vl, bool value) {
  mask = (mask & ~(1U << vl)) | unsigned{value} << vl;
}

/// Up to four flits of one packet, without their type bits.
struct StreamBeat {
  Bits<64 * kBeatFlits> data;
  bool last = false;
  std::uint8_t tail = kBeatFlits - 1;  ///< The last flit's place.

  bool operator==(const StreamBeat&) const = default;
};

/// The forward wires of every VL's stream.
struct Streams {
  explicit Streams(int vls) : data(vls), last(vls), tail(vls) {}

  [[nodiscard]] StreamBeat get(unsigned vl) const { return {data[vl], last[vl] != 0, tail[vl]}; }
  void set(unsigned vl, const StreamBeat& beat) {
    data[vl] = beat.data;
    last[vl] = beat.last;
    tail[vl] = beat.tail;
  }

  VlMask valid = 0;
  std::vector<Bits<64 * kBeatFlits>> data;
  std::vector<std::uint8_t> last;
  std::vector<std::uint8_t> tail;
};

/// A packet has a head and a tail, so two flits at least. Idle flits follow the tail.
inline Beat flits_of(const StreamBeat& given, bool first, unsigned vl) {
  const int tail = given.last ? std::max<int>(given.tail, first ? 1 : 0) : kBeatFlits;
  Beat beat;
  for (int index = 0; index <= std::min(tail, kBeatFlits - 1); ++index) {
    const std::uint64_t data = given.data.words[index];
    set_flit(beat, index, index == tail ? Flit::tail(data) : Flit::body(data));
  }
  if (first) set_flit(beat, 0, Flit::head(given.data.words[0], vl));
  return beat;
}

inline StreamBeat data_of(const Beat& beat) {
  StreamBeat result;
  for (int index = 0; index < kBeatFlits; ++index) {
    const Flit flit = flit_at(beat, index);
    result.data.words[index] = flit.data;
    if (flit.kind() != FlitKind::tail) continue;
    result.last = true;
    result.tail = index;
  }
  return result;
}

}  // namespace lemni::opa
