#include "tb/tools/regress/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <sstream>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/phy/link_mode.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/tools/regress/draw.hpp"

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

void add(Configuration configuration, const tb::ScenarioTable& table, Plan& plan) {
  constexpr std::size_t kLongestName = 64, kMostConfigurations = 1000;
  if (!is_made_of(configuration.name, "-_.") || configuration.name.size() > kLongestName) {
    table.fail("name", "a configuration needs a name of up to 64 letters, digits, -, _ and .");
  }
  if (std::ranges::count(plan.configurations, configuration.name, &Configuration::name) > 0) {
    table.fail("name", "two configurations have this name");
  }
  if (plan.configurations.size() == kMostConfigurations) {
    table.fail("name", "a plan has at most 1000 configurations, with each link mode as one");
  }
  configuration.first_run = plan.runs_per_seed();
  plan.configurations.push_back(std::move(configuration));
}

Configuration in_mode(Configuration configuration, const phy::Mode& mode) {
  const std::string speed = lower_case(to_string(mode.speed)), width = to_string(mode.width);
  const std::string fec = is_reed_solomon(mode.fec)    ? fmt::format("rs{}", rs_code(mode.fec).n)
                          : mode.fec == phy::Fec::fire ? "fire"
                                                       : "none";
  configuration.name += fmt::format("-{}-{}-{}", speed, width, fec);
  configuration.arguments.insert(configuration.arguments.begin(),
                                 {"--speed", speed, "--width", width, "--fec", fec});
  return configuration;
}

void read_configuration(tb::ScenarioTable& table, Plan& plan) {
  Configuration configuration{table.text("name").value_or(""), options_of(table)};
  const auto scenario = table.text("scenario");
  if (scenario) {
    const fs::path path = (plan.folder / *scenario).lexically_normal();
    if (!fs::is_regular_file(path)) table.fail("scenario", "there is no file " + path.string());
    configuration.arguments.insert(configuration.arguments.begin(), path);
  }
  if (const auto medium = table.choice("draw", rdma::kMediumNames)) {
    if (scenario) table.fail("draw", "a configuration that has a scenario cannot draw one");
    configuration.draw = static_cast<rdma::Medium>(*medium);
  }
  if (const auto draws = table.integer("draws", 1, Plan::kMostRuns)) {
    if (!configuration.draw) table.fail("draws", "it needs a medium, as draw = \"wire\"");
    configuration.draws = *draws;
  }
  const bool every_mode = table.flag("every_mode").value_or(false);
  table.finish();
  if (!every_mode) return add(configuration, table, plan);
  if (scenario || configuration.draw)
    table.fail("every_mode", "it is for a run of ports, not for a scenario");
  if (configuration.name.empty()) table.fail("name", "a configuration needs a name");
  for (const phy::Mode& mode : modes_of(phy::Abilities::all()))
    add(in_mode(configuration, mode), table, plan);
}

Arguments with_whole_paths(const Plan& plan, Arguments arguments) {
  for (std::string& argument : arguments) {
    std::error_code not_a_path;
    if (fs::is_regular_file(plan.folder / argument, not_a_path)) argument = plan.folder / argument;
  }
  return arguments;
}

}  // namespace

std::size_t Plan::runs_per_seed() const {
  return configurations.empty() ? 0 : configurations.back().first_run + configurations.back().draws;
}

std::vector<std::size_t> Plan::runs_of(std::size_t configuration) const {
  const Configuration& own = configurations[configuration];
  std::vector<std::size_t> found;
  for (std::size_t first = own.first_run; first < runs(); first += runs_per_seed()) {
    for (std::size_t draw = 0; draw < own.draws; ++draw) found.push_back(first + draw);
  }
  return found;
}

std::size_t Plan::configuration_of(std::size_t run) const {
  const auto next = std::ranges::upper_bound(configurations, run % runs_per_seed(), {},
                                             &Configuration::first_run);
  return next - configurations.begin() - 1;
}

std::uint64_t Plan::seed_of(std::size_t run) const {
  const Configuration& own = configurations[configuration_of(run)];
  return (first_seed + run / runs_per_seed()) * own.draws + run % runs_per_seed() - own.first_run;
}

std::string Plan::drawn_for(std::size_t run) const {
  const auto medium = configurations[configuration_of(run)].draw;
  return medium ? draw_scenario(*medium, seed_of(run)) : "";
}

Plan load_plan(const std::string& path, const tb::Overrides& overrides) {
  tb::ScenarioTable top = tb::ScenarioTable::load(path, kPlanVersion, overrides);
  Plan plan{.folder = fs::canonical("." / top.folder())};
  plan.seeds = top.integer("seeds", 1, Plan::kMostRuns).value_or(plan.seeds);
  plan.first_seed = top.integer("first_seed", 0, INT64_MAX / 4).value_or(plan.first_seed);
  plan.timeout_seconds =
      top.integer("timeout_seconds", 1, 1'000'000).value_or(plan.timeout_seconds);
  std::vector<tb::ScenarioTable> tables = top.tables("configuration");
  top.finish();
  if (tables.empty())
    top.fail("configuration", "a plan needs from 1 to 1000 [[configuration]] tables");
  for (tb::ScenarioTable& table : tables) read_configuration(table, plan);
  return plan;
}

void check_size(const Plan& plan) {
  if (plan.runs() == 0 || plan.runs() > Plan::kMostRuns) {
    throw InputError(
        fmt::format("the plan has {} runs; it needs from 1 to {}", plan.runs(), Plan::kMostRuns));
  }
  for (const Configuration& each : plan.configurations) {
    if (plan.first_seed + plan.seeds <= Plan::kLastSeed / each.draws) continue;
    throw InputError(fmt::format("with the {} draws of {}, seeds must stay below {}", each.draws,
                                 each.name, Plan::kLastSeed / each.draws));
  }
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
