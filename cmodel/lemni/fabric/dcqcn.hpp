// DCQCN's settings for the adapters of an Ethernet fabric, to go with its default ECN marks.
#pragma once

#include "lemni/transport/formats_congestion.hpp"

namespace lemni::fabric {

/// The paper's were made for 40 Gb/s, and at 100 are slow to recover from the
/// start of an incast. These cut and raise rates more often. docs/reference/roce-network.md has the
/// measurements.
constexpr transport::CongestionSettings dcqcn_settings(double bits_a_second) {
  using transport::bytes_a_tick;
  return {.reaction = transport::Reaction::dcqcn,
          .notifies = true,
          .cnp_interval = 2,
          .line_rate = bytes_a_tick(bits_a_second),
          .gain_shift = 6,
          .alpha_time = 8,
          .increase_time = 6,
          .increase_kb = 512,
          .fast_steps = 2,
          .additive_step = bytes_a_tick(bits_a_second / 500),
          .hyper_step = bytes_a_tick(bits_a_second / 125),
          .min_rate = bytes_a_tick(bits_a_second / 200)};
}

}  // namespace lemni::fabric
