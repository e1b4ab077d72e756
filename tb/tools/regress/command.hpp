// `lemni regress`, apart from its option parser.
#pragma once

#include <optional>
#include <string>

#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::regress {

struct CommandOptions {
  std::string plan;
  tb::Overrides overrides;
  std::string out = "regress-results";
  std::optional<int> jobs;
  bool lines = false;
  bool fresh = false;
  bool json = false;
};

/// Returns the exit status: 1 if a run failed, or else 2 if one could not be carried out.
int run_command(const CommandOptions& options);

}  // namespace lemni::regress
