#include <memory>

#include "cmodel/os/output.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/options.hpp"
#include "tb/tools/sim/incast.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::cli {
namespace {

struct SimOptions {
  std::string scenario;
  std::string svg;
  bool json = false;
};

int run_sim(const SimOptions& options, const CLI::App& command) {
  const auto check_paths = [&options](const std::string& topology,
                                      const std::vector<std::string>& opensm) {
    os::Files files{os::files_named_in(opensm), {options.svg}};
    files.inputs.insert(files.inputs.end(), {options.scenario, topology});
    std::erase_if(files.inputs, [](const auto& input) { return fabric::is_shape(input.native()); });
    os::check_outputs(files);
  };
  if (const auto incast = sim::load_incast(options.scenario, overrides_of(command, {"--json"}))) {
    check_paths(incast->topology, {});
    return conclude(sim::simulate(*incast), options.json);
  }
  const sim::Scenario scenario =
      sim::load_scenario(options.scenario, overrides_of(command, {"--json", "--svg"}));
  check_paths(scenario.topology, scenario.opensm_options);
  const sim::Report report = sim::simulate(scenario);
  const int status = conclude(report, options.json, report_stream({options.svg}));
  if (!options.svg.empty()) os::replace_file(options.svg, report.svg());
  return status;
}

}  // namespace

void add_sim_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<SimOptions>();
  CLI::App* command = app.add_subcommand("sim", "Run traffic on the routes that OpenSM makes");
  command
      ->add_option("SCENARIO", options->scenario,
                   "A .toml file; or a shape, or a file from ibnetdiscover")
      ->required();
  add_key(*command, "--routing", "TEXT",
          "OpenSM's engine: minhop (default), updn, ftree, dfsssp...");
  add_key(*command, "--pattern", "TEXT",
          "uniform (default), permutation, incast, all-to-all or all-reduce");
  add_key(*command, "--load", "FLOAT", "The share of its link that each host offers (1)");
  add_key(*command, "--payload", "UINT", "Bytes in each packet (4096)");
  add_key(*command, "--duration", "UINT",
          "Microseconds, unless a collective (until the figures settle)");
  add_key(*command, "--message", "UINT", "Bytes of a collective (65536)");
  add_key(*command, "--seed", "UINT", "The same seed gives the same run (1)");
  add_key(*command, "--rtl", "TEXT", "A switch to run as RTL; may be repeated")->take_all();
  command->add_option("--svg", options->svg, "Draw the topology, coloured by load");
  command->add_flag("--json", options->json, "Print JSON, with the load of every link");
  command->footer(
      "Examples:\n"
      "  lemni sim fat-tree:8 --routing ftree --load 0.7 --svg load.svg\n"
      "  lemni sim cluster.ibnetdiscover --pattern all-reduce --message 1048576\n"
      "  lemni sim tb/scenarios/fabric/torus-deadlock.toml\n"
      "  lemni sim tb/scenarios/fabric/congestion-control.toml\n"
      "Exit status: 1 if credits deadlock, packets are dropped, nothing is measured,\n"
      "the figures never settle or a scenario's goal is missed.");
  command->callback([options, command, &status] { status = run_sim(*options, *command); });
}

}  // namespace lemni::cli
