// The part of `lemni sim` that sets algorithms of all-reduce side by side.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lemni/fabric/collective/all_reduce.hpp"

namespace lemni::tb {
class ScenarioTable;
}

namespace lemni::sim {

struct Report;

struct AllReduceScenario {
  std::vector<fabric::Algorithm> algorithms;  ///< With none, an all-reduce carries no data.
  fabric::AllReduce job;
  double error_rate = 0;  ///< On every cable, once the fabric is routed.

  /// Reads the key `algorithms` and those that go with it.
  static AllReduceScenario read(tb::ScenarioTable& file);
  /// The reducers of the switches in `rtl` run as RTL.
  [[nodiscard]] std::vector<fabric::AllReduceOutcome> run(fabric::Fabric& fabric,
                                                          const fabric::Workload& workload,
                                                          std::span<const int> rtl) const;
};

std::vector<std::string> all_reduce_failures(const Report& report);
std::string all_reduce_text(const Report& report);
std::string all_reduce_json(const Report& report);

}  // namespace lemni::sim
