#include "lemni/common/text_file.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::sim {

Scenario load_scenario(const std::string& name, const tb::Overrides& overrides) {
  const bool is_file = lower_case(name).ends_with(".toml");
  tb::ScenarioTable file =
      is_file ? tb::ScenarioTable::load(name, 1, overrides) : tb::ScenarioTable::of(overrides);
  file.alias("--duration", "duration_us");
  Scenario scenario{.topology = file.text("topology").value_or(is_file ? "" : name)};
  scenario.routing = file.text("routing").value_or(scenario.routing);
  scenario.opensm_options = file.texts("opensm");
  scenario.rtl = file.texts("rtl");
  scenario.hosts = file.texts("hosts");
  scenario.vls = static_cast<int>(file.integer("vls", 1, 15).value_or(scenario.vls));

  fabric::Workload& work = scenario.workload;
  work.pattern =
      static_cast<fabric::Pattern>(file.choice("pattern", fabric::kPatternNames).value_or(0));
  work.payload = static_cast<int>(file.integer("payload", 1, 4096).value_or(work.payload));
  work.load = file.number("load", 1e-6, 1).value_or(work.load);
  work.message = file.integer("message", 1, fabric::kLargestMessage).value_or(work.message);
  work.seed = file.integer("seed", 0, INT64_MAX).value_or(work.seed);
  if (const auto duration = file.integer("duration_us", 1, fabric::kLongestMicroseconds)) {
    work.duration = *duration * fabric::kMicrosecond;
  }
  scenario.all_reduce = AllReduceScenario::read(file);
  file.finish();

  if (scenario.topology.empty())
    file.fail("topology", "give a shape, or a file from ibnetdiscover");
  if (!fabric::is_shape(scenario.topology)) scenario.topology = file.folder() / scenario.topology;
  return scenario;
}

}  // namespace lemni::sim
