#pragma once

#include <gmock/gmock.h>

#include "tb/bench/rdma/scenario.hpp"

namespace lemni::rdma {

inline ScenarioReport passes(const Scenario& scenario) {
  ScenarioReport report = run_scenario(scenario);
  EXPECT_THAT(report.failures, testing::IsEmpty()) << "seed " << report.seed;
  EXPECT_EQ(report.work.messages, scenario.work.messages);
  return report;
}

}  // namespace lemni::rdma
