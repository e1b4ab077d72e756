#include "tb/tools/regress/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::regress {
namespace {

namespace fs = std::filesystem;

constexpr int kPlanVersion = 1;

bool is_made_of(const std::string& text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [marks](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(c) != std::string_view::npos;
  });
}

/// One text is cut at its spaces, and a list is taken as it is.
Arguments options_of(tb::ScenarioTable& table) {
  Arguments options = table.texts("options");
  if (options.size() == 1 && options.front().starts_with("-")) {
    std::istringstream words(options.front());
    options.assign(std::istream_iterator<std::string>(words), {});
  }
  for (const std::string& option : options) {
    for (const char* own : {"--seed", "--json", "--pcap", "--fst", "--help"}) {
      if (option.starts_with(own)) table.fail("options", fmt::format("a plan cannot set {}", own));
    }
  }
  return options;
}

Configuration configuration_of(tb::ScenarioTable& table, const Plan& plan) {
  constexpr std::size_t kLongestName = 64;
  Configuration configuration{table.text("name").value_or(""), options_of(table)};
  if (!is_made_of(configuration.name, "-_.") || configuration.name.size() > kLongestName) {
    table.fail("name", "a configuration needs a name of up to 64 letters, digits, -, _ and .");
  }
  if (std::ranges::count(plan.configurations, configuration.name, &Configuration::name) > 0) {
    table.fail("name", "two configurations have this name");
  }
  if (const auto scenario = table.text("scenario")) {
    const fs::path path = (plan.folder / *scenario).lexically_normal();
    if (!fs::is_regular_file(path)) table.fail("scenario", "there is no file " + path.string());
    configuration.arguments.insert(configuration.arguments.begin(), path);
  }
  table.finish();
  return configuration;
}

Arguments with_whole_paths(const Plan& plan, Arguments arguments) {
  for (std::string& argument : arguments) {
    std::error_code not_a_path;
    if (fs::is_regular_file(plan.folder / argument, not_a_path)) argument = plan.folder / argument;
  }
  return arguments;
}

}  // namespace

Plan load_plan(const std::string& path) {
  tb::ScenarioTable top = tb::ScenarioTable::load(path, kPlanVersion);
  Plan plan{.folder = fs::canonical("." / top.folder())};
  plan.seeds = top.integer("seeds", 1, Plan::kMostRuns).value_or(plan.seeds);
  plan.first_seed = top.integer("first_seed", 0, INT64_MAX / 4).value_or(plan.first_seed);
  plan.timeout_seconds =
      top.integer("timeout_seconds", 1, 1'000'000).value_or(plan.timeout_seconds);
  std::vector<tb::ScenarioTable> tables = top.tables("configuration");
  top.finish();
  constexpr std::size_t kMostConfigurations = 1000;
  if (tables.empty() || tables.size() > kMostConfigurations) {
    top.fail("configuration", "a plan needs from 1 to 1000 [[configuration]] tables");
  }
  for (tb::ScenarioTable& table : tables)
    plan.configurations.push_back(configuration_of(table, plan));
  return plan;
}

std::string single_run_plan(const Plan& plan, const Configuration& configuration,
                            std::uint64_t seed) {
  // A list of texts is the same in JSON and in TOML.
  const nlohmann::json options = with_whole_paths(plan, configuration.arguments);
  return fmt::format(
      "version = {}\nfirst_seed = {}\nseeds = 1\ntimeout_seconds = {}\n\n[[configuration]]\nname = "
      "\"{}\"\noptions = {}\n",
      kPlanVersion, seed, plan.timeout_seconds, configuration.name, options.dump(-1, ' ', true));
}

std::string command_line(const Plan& plan, const Arguments& arguments, std::uint64_t seed) {
  std::string line = "lemni cosim";
  for (const std::string& argument : with_whole_paths(plan, arguments)) {
    if (is_made_of(argument, "-_./=,+")) {
      line += " " + argument;
      continue;
    }
    line += " '";
    for (const char c : argument) line += c == '\'' ? "'\\''" : std::string(1, c);
    line += "'";
  }
  return fmt::format("{} --seed {}", line, seed);
}

}  // namespace lemni::regress
