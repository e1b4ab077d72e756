// The job of `lemni regress`.
#pragma once

#include <filesystem>
#include <string>

#include "tb/tools/farm/farm.hpp"
#include "tb/tools/regress/summary.hpp"

namespace lemni::regress {

struct Options {
  std::string program;  ///< `lemni` itself.
  std::filesystem::path out;
  bool lines = false;  ///< Whether to count the RTL's lines and branches.
  bool fresh = false;  ///< Whether to repeat the runs that the journal has.
};

/// Runs what the journal in `out` lacks, cuts each kind of failure down, and writes junit.xml,
/// index.html and failures/. The farm's work is perform().
Summary run_regression(const Plan& plan, const Options& options, tb::Farm& farm);

}  // namespace lemni::regress
