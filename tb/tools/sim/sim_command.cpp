#include <cstdio>
#include <memory>
#include <optional>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/sim/incast.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::cli {
namespace {

/// What is given here overrides the scenario.
struct SimOptions {
  std::string scenario;
  std::optional<std::string> routing;
  std::optional<std::string> pattern;
  std::optional<double> load;
  std::optional<int> payload;
  std::optional<unsigned> duration_us;
  std::optional<std::uint64_t> message;
  std::optional<std::uint64_t> seed;
  std::vector<std::string> rtl;
  std::string svg;
  bool json = false;
};

sim::Scenario scenario_of(const SimOptions& options) {
  sim::Scenario scenario = sim::load_scenario(options.scenario);
  fabric::Workload& work = scenario.workload;
  scenario.routing = options.routing.value_or(scenario.routing);
  if (!options.rtl.empty()) scenario.rtl = options.rtl;
  if (options.pattern)
    work.pattern =
        static_cast<fabric::Pattern>(tb::choose(*options.pattern, fabric::kPatternNames));
  if (options.duration_us) work.duration = *options.duration_us * fabric::kMicrosecond;
  work.load = options.load.value_or(work.load);
  work.payload = options.payload.value_or(work.payload);
  work.message = options.message.value_or(work.message);
  work.seed = options.seed.value_or(work.seed);
  return scenario;
}

int run_incast_scenario(sim::Incast incast, const SimOptions& options) {
  if (options.pattern || !options.svg.empty()) {
    throw InputError(
        "--pattern and --svg are for synthetic traffic, and this scenario has a workload");
  }
  if (incast.roce && options.routing) {
    throw InputError("--routing chooses OpenSM's engine, and a RoCE network has no OpenSM");
  }
  incast.routing = options.routing.value_or(incast.routing);
  if (!options.rtl.empty()) incast.rtl = options.rtl;
  if (options.duration_us) incast.duration = *options.duration_us * fabric::kMicrosecond;
  incast.bystander_load = options.load.value_or(incast.bystander_load);
  incast.mtu = options.payload.value_or(incast.mtu);
  incast.message = options.message.value_or(incast.message);
  incast.seed = options.seed.value_or(incast.seed);
  const sim::IncastReport report = sim::simulate(incast);
  std::fputs((options.json ? report.json() : report.text()).c_str(), stdout);
  return report.failures().empty() ? kFine : kCheckFailed;
}

}  // namespace

void add_sim_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<SimOptions>();
  CLI::App* command = app.add_subcommand("sim", "Run traffic on the routes that OpenSM makes");
  command
      ->add_option("SCENARIO", options->scenario,
                   "A .toml file; or a shape, or a file from ibnetdiscover")
      ->required();
  command->add_option("--routing", options->routing,
                      "OpenSM's engine: minhop (default), updn, ftree, dfsssp...");
  command->add_option("--pattern", options->pattern,
                      "uniform (default), permutation, incast, all-to-all or all-reduce");
  command->add_option("--load", options->load, "The share of its link that each host offers (1)");
  command->add_option("--payload", options->payload, "Bytes in each packet (4096)");
  command->add_option("--duration", options->duration_us,
                      "Microseconds, unless a collective (until the figures settle)");
  command->add_option("--message", options->message, "Bytes of a collective (65536)");
  command->add_option("--seed", options->seed, "The same seed gives the same run (1)");
  command->add_option("--rtl", options->rtl, "A switch to run as RTL")->allow_extra_args(false);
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
  command->callback([options, &status] {
    if (const auto incast = sim::load_incast(options->scenario)) {
      status = run_incast_scenario(*incast, *options);
      return;
    }
    const sim::Report report = sim::simulate(scenario_of(*options));
    std::fputs((options->json ? report.json() : report.text()).c_str(), stdout);
    if (!options->svg.empty()) os::write_file(options->svg, report.svg());
    status = report.failures().empty() ? kFine : kCheckFailed;
  });
}

}  // namespace lemni::cli
