#include <algorithm>
#include <filesystem>

#include "tb/bench/opa/scenario.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::opa {
namespace {

constexpr int kScenarioVersion = 1;

Flow read_flow(tb::ScenarioTable& table, int vls) {
  Flow flow;
  flow.vl = table.integer("vl", 0, vls - 1).value_or(flow.vl);
  flow.high = table.flag("high").value_or(flow.high);
  flow.max_bytes = table.integer("max_bytes", kLeastBytes, kMostBytes).value_or(flow.max_bytes);
  flow.min_bytes = table.integer("min_bytes", kLeastBytes, flow.max_bytes).value_or(flow.min_bytes);
  flow.load = table.number("load", 1e-3, 1).value_or(flow.load);
  table.finish();
  return flow;
}

}  // namespace

bool is_scenario(const std::string& path) {
  // A pipe cannot be read twice.
  return std::filesystem::is_regular_file(path) &&
         tb::ScenarioTable::load(path, INT32_MAX).text("link").has_value();
}

Scenario load_scenario(const std::string& path, const tb::Overrides& overrides) {
  constexpr std::string_view kLinks[] = {"omni_path"};
  tb::ScenarioTable file = tb::ScenarioTable::load(path, kScenarioVersion, overrides);
  Scenario scenario;
  if (!file.choice("link", kLinks)) file.fail("link", "must be \"omni_path\"");
  scenario.messages = file.integer("messages", 0, INT64_MAX).value_or(scenario.messages);
  scenario.seed = file.integer("seed", 0, INT64_MAX).value_or(scenario.seed);
  scenario.rtl = file.flag("rtl").value_or(scenario.rtl);
  scenario.shape.vls = file.integer("vls", 1, kMaxVls).value_or(scenario.shape.vls);
  scenario.cable_cycles = file.integer("cable_cycles", 1, scenario.shape.longest_cable_cycles())
                              .value_or(scenario.cable_cycles);
  scenario.errors.ber = file.number("ber", 0, kHighestBer).value_or(0);
  scenario.null_hits = file.number("null_hits", 0, 0.9).value_or(0);
  scenario.stalls = file.number("stalls", 0, 0.9).value_or(0);
  scenario.strays = file.number("strays", 0, 0.9).value_or(0);

  std::vector<Flow> flows;
  for (tb::ScenarioTable& table : file.tables("flow")) {
    const Flow flow = read_flow(table, scenario.shape.vls);
    if (std::ranges::count(flows, flow.vl, &Flow::vl) != 0) table.fail("vl", "has a flow already");
    flows.push_back(flow);
  }
  if (!flows.empty()) scenario.flows = flows;
  file.finish();
  return scenario;
}

}  // namespace lemni::opa
