#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lemni/link/beat.hpp"
#include "lemni/switch/reducer.hpp"
#include "lemni/switch/words.hpp"

namespace lemni::switching {

/// A stream for each port of a reducer, side by side.
struct ReducerStreams {
  static constexpr int kSlots = ReducerShape::kWordBytes / 8;

  ReducerStreams() = default;
  explicit ReducerStreams(std::size_t ports) : data(ports * kSlots), keep(ports * kSlots) {}

  [[nodiscard]] link::Beat beat(int port) const {
    link::Beat beat{.valid = (valid & bit(port)) != 0, .last = (last & bit(port)) != 0};
    std::copy_n(&data[port * kSlots], kSlots, beat.data.begin());
    std::copy_n(&keep[port * kSlots], kSlots, beat.keep.begin());
    return beat;
  }
  void set(int port, const link::Beat& beat) {
    set_bits(&valid, port, 1, beat.valid);
    set_bits(&last, port, 1, beat.last);
    std::copy_n(beat.data.begin(), kSlots, &data[port * kSlots]);
    std::copy_n(beat.keep.begin(), kSlots, &keep[port * kSlots]);
  }

  std::uint64_t valid = 0;
  std::vector<std::uint64_t> data;
  std::vector<std::uint8_t> keep;
  std::uint64_t last = 0;
};

}  // namespace lemni::switching
