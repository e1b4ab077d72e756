// The job of `lemni sim`: OpenSM routes a fabric, and synthetic traffic then runs on it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lemni/fabric/traffic.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/tools/sim/all_reduce.hpp"

namespace lemni::sim {

struct Scenario {
  std::string topology;  ///< A shape or a file.
  std::string routing = "minhop";
  std::vector<std::string> opensm_options;
  std::vector<std::string> rtl;    ///< Switches that run as RTL.
  std::vector<std::string> hosts;  ///< By default, fabric::default_hosts().
  int vls = 8;
  fabric::Workload workload;
  AllReduceScenario all_reduce;
};

/// A scenario file, if the name ends in .toml; or else a topology, with the defaults.
Scenario load_scenario(const std::string& name, const tb::Overrides& overrides = {});

struct Report {
  Scenario scenario;
  fabric::Topology topology;
  std::size_t hosts = 0;
  fabric::Outcome outcome;
  double routing_seconds = 0;
  double traffic_seconds = 0;
  /// If there are any, `outcome` has only the loads, which are those of the first.
  std::vector<fabric::AllReduceOutcome> all_reduces;

  /// A deadlock, lost packets, nothing measured, or figures that never settled.
  [[nodiscard]] std::vector<std::string> failures() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  /// The topology, each cable coloured by the load of its busier direction.
  [[nodiscard]] std::string svg() const;
};

Report simulate(const Scenario& scenario);

}  // namespace lemni::sim
