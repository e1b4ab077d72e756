// What a regression runs: each configuration of `lemni cosim` with each seed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tb/bench/rdma/scenario.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::regress {

using Arguments = std::vector<std::string>;

struct Configuration {
  std::string name;
  Arguments arguments;  ///< A scenario file, if there is one, then options.
  /// If set, each run has a scenario of its own on this medium, drawn from its seed.
  std::optional<rdma::Medium> draw = {};
  /// For each of the plan's seeds. With 100, seed 7 stands for the seeds 700 to 799.
  std::uint64_t draws = 1;
  std::size_t first_run = 0;  ///< Among those of a seed.
};

struct Plan {
  static constexpr std::uint64_t kMostRuns = 1'000'000, kLastSeed = INT64_MAX / 2;

  std::filesystem::path folder;  ///< Where each run starts, so where its paths start from.
  std::vector<Configuration> configurations;
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 10;
  int timeout_seconds = 3600;

  /// Runs are numbered seed by seed, so that an early part has every configuration.
  [[nodiscard]] std::size_t runs() const { return seeds * runs_per_seed(); }
  [[nodiscard]] std::size_t runs_per_seed() const;
  [[nodiscard]] std::vector<std::size_t> runs_of(std::size_t configuration) const;
  [[nodiscard]] std::size_t configuration_of(std::size_t run) const;
  [[nodiscard]] std::uint64_t seed_of(std::size_t run) const;
  /// The text of the scenario that the run draws, or none.
  [[nodiscard]] std::string drawn_for(std::size_t run) const;
  [[nodiscard]] const Arguments& arguments_of(std::size_t run) const {
    return configurations[configuration_of(run)].arguments;
  }
};

/// Throws InputError with the file and the line.
Plan load_plan(const std::string& path, const tb::Overrides& overrides = {});

/// Throws InputError if the plan has no run, too many, or seeds that are too large.
void check_size(const Plan& plan);

/// A plan of one run, as TOML that works from any folder.
std::string single_run_plan(const Plan& plan, const Configuration& configuration,
                            std::uint64_t seed);

/// The command of one run, safe to paste into a shell in any folder.
std::string command_line(const Plan& plan, const Arguments& arguments, std::uint64_t seed);

}  // namespace lemni::regress
