#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// What the coding in use saw in one cycle.
struct CodingEvents {
  /// Reed-Solomon. Bit 1, and element 1, are for the second codeword of an interleaved pair.
  std::uint8_t codeword = 0;
  std::uint8_t corrected = 0;
  std::uint8_t uncorrectable = 0;
  std::array<std::uint8_t, 2> errors{};               ///< Symbols corrected in that codeword.
  std::array<std::uint8_t, kMaxLanes> lane_errors{};  ///< Symbols corrected on each lane.
  /// A Fire codeword on that lane.
  LaneMask fire_corrected = 0;
  LaneMask fire_uncorrectable = 0;
  /// A bad 8b/10b symbol or sync header on that lane.
  LaneMask symbol_errors = 0;

  void pins(Pins& pins) {
    pins.output("codeword_o", codeword);
    pins.output("corrected_o", corrected);
    pins.output("uncorrectable_o", uncorrectable);
    pins.output("errors_o", errors, {.element_bits = 4});
    pins.output("lane_errors_o", lane_errors, {.element_bits = 5});
    pins.output("fire_corrected_o", fire_corrected);
    pins.output("fire_uncorrectable_o", fire_uncorrectable);
    pins.output("symbol_errors_o", symbol_errors);
  }
};

}  // namespace lemni::phy
