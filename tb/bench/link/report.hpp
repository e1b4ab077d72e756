#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lemni/mgmt/registers.hpp"
#include "lemni/top/port_twin.hpp"
#include "tb/bench/link/scoreboard.hpp"

namespace lemni::cosim {

/// What a co-simulation saw. Counts are of both directions together, and rates of one.
struct Report {
  struct FirstMismatch {
    std::string message;
    std::string module;
    std::uint64_t cycle = 0;
    std::optional<int> port = {};  ///< Empty if it was not in a port.
  };
  struct ReplayOutcome {
    std::uint64_t parsed = 0;  ///< By the RTL, to the model's fields.
    std::uint64_t skipped = 0;
    std::uint64_t bad_crcs = 0;
  };
  struct Profile {
    double seconds;
    double rtl_seconds;
    double twin_seconds;  ///< With the comparison.
  };

  phy::Mode mode;
  double ber = 0;
  std::uint64_t seed = 0;
  top::PortShape shape;

  std::uint64_t cycles = 0;
  std::uint64_t bring_up_cycles = 0;
  std::size_t outputs = 0;  ///< Compared in each port on each cycle.
  std::optional<FirstMismatch> mismatch;
  std::string stuck;  ///< Why the run gave up, if it did.
  bool credits_returned = false;
  bool lane_lost = false;
  bool has_waveform = false;
  std::uint64_t final_lanes = 0;

  std::array<Scoreboard, 2> directions;
  std::uint64_t bit_errors = 0;
  std::array<std::uint64_t, mgmt::kCounters> counters{};
  std::optional<ReplayOutcome> replay;
  std::optional<Profile> profile;

  [[nodiscard]] std::uint64_t sum(std::uint64_t Scoreboard::Totals::*count) const {
    return directions[0].totals().*count + directions[1].totals().*count;
  }
  [[nodiscard]] std::uint64_t dropped() const {
    return sum(&Scoreboard::Totals::sent) - sum(&Scoreboard::Totals::delivered);
  }
  [[nodiscard]] std::uint64_t counter(const mgmt::Register& which, int index = 0) const {
    return counters[mgmt::counter_index(which.at(index))];
  }
  [[nodiscard]] double goodput_gbps() const;
  [[nodiscard]] double goodput_limit_gbps() const;

  /// The checks that failed. Packets that noise destroyed are no failure.
  [[nodiscard]] std::vector<std::string> failures() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace lemni::cosim
