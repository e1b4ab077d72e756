// What a regression runs: each configuration of `lemni cosim` with each seed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace lemni::regress {

using Arguments = std::vector<std::string>;

struct Configuration {
  std::string name;
  Arguments arguments;  ///< A scenario file, if there is one, then options.
};

struct Plan {
  static constexpr std::uint64_t kMostRuns = 1'000'000;

  std::filesystem::path folder;  ///< Where each run starts, so where its paths start from.
  std::vector<Configuration> configurations;
  std::uint64_t first_seed = 1;
  std::uint64_t seeds = 10;
  int timeout_seconds = 3600;

  /// Runs are numbered seed by seed, so that an early part has every configuration.
  [[nodiscard]] std::size_t runs() const { return seeds * configurations.size(); }
  [[nodiscard]] std::size_t configuration_of(std::size_t run) const {
    return run % configurations.size();
  }
  [[nodiscard]] std::uint64_t seed_of(std::size_t run) const {
    return first_seed + run / configurations.size();
  }
  [[nodiscard]] const Arguments& arguments_of(std::size_t run) const {
    return configurations[configuration_of(run)].arguments;
  }
};

/// Throws InputError with the file and the line.
Plan load_plan(const std::string& path);

/// A plan of one run, as TOML that works from any folder.
std::string single_run_plan(const Plan& plan, const Configuration& configuration,
                            std::uint64_t seed);

/// The command of one run, safe to paste into a shell in any folder.
std::string command_line(const Plan& plan, const Arguments& arguments, std::uint64_t seed);

}  // namespace lemni::regress
