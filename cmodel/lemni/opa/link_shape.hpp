#pragma once

#include <bit>

#include "lemni/common/error.hpp"
#include "lemni/opa/ltp.hpp"

namespace lemni::opa {

/// The parameters of ib_opa_link.
struct LinkShape {
  int vls = 4;
  int buffer_beats = 512;
  int replay_ltps = 128;

  /// The longest delay, each way, at which every LTP can be replayed.
  [[nodiscard]] int longest_cable_cycles() const {
    constexpr int kLtpsInPipelines = 8;
    return (replay_ltps * 3 / 4 - kLtpsInPipelines) * kLtpCycles / 2;
  }
};

/// Throws InputError for a shape that the RTL refuses.
inline LinkShape checked(const LinkShape& shape) {
  const auto fits = [](unsigned size, unsigned most) {
    return size >= 32 && size <= most && std::has_single_bit(size);
  };
  if (shape.vls < 1 || shape.vls > kMaxVls || !fits(shape.buffer_beats, 2048) ||
      !fits(shape.replay_ltps, 4096)) {
    throw InputError(
        "an Omni-Path link has 1 to 8 VLs of 32 to 2048 beats, and keeps 32 to 4096 LTPs; both "
        "sizes are powers of two");
  }
  return shape;
}

}  // namespace lemni::opa
