#include <fmt/core.h>

#include <memory>

#include "cmodel/os/output.hpp"
#include "tb/bench/link/link_run.hpp"
#include "tb/bench/link/waveform_view.hpp"
#include "tb/bench/opa/scenario.hpp"
#include "tb/bench/rdma/scenario.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/options.hpp"

namespace lemni::cli {
namespace {

struct CosimOptions {
  cosim::RunOptions run;
  std::string speed = "edr";
  std::string width = "4x";
  std::string fec;
  std::string scenario;
  bool json = false;
  bool no_waveform = false;
};

/// The command that repeats this run, safe to paste into a shell.
std::string repeat_command(const CLI::App& command) {
  std::string text = "lemni cosim";
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0 && option->get_name() == "--netlist") text += " --netlist";
    if (option->count() == 0 || option->get_expected_min() == 0) continue;
    text += fmt::format(" {}'{}'", option->get_positional() ? "" : option->get_name() + " ",
                        CLI::detail::find_and_replace(option->results().back(), "'", "'\\''"));
  }
  return text;
}

/// Runs again, to record the cycles before a mismatch.
void explain(cosim::RunOptions run, const cosim::Report::FirstMismatch& mismatch) {
  constexpr std::uint64_t kCyclesShown = 500;
  if (!mismatch.port || run.netlist) return;
  run.pcap.clear();
  for (int serial = 1; serial == 1 || std::filesystem::exists(run.fst); ++serial) {
    run.fst = fmt::format("lemni-mismatch-{}.fst", serial);
  }
  run.fst_port = *mismatch.port;
  run.fst_from_cycle = mismatch.cycle - std::min(mismatch.cycle, kCyclesShown);
  run.fst_cycles = kCyclesShown + 1;
  cosim::run_link(run);
  fmt::print(stderr, "Waveform: gtkwave {}\n", cosim::view_of(run.fst).string());
}

int run_file(const CosimOptions& options, const CLI::App& command) {
  if (opa::is_scenario(options.scenario)) {
    const tb::Overrides overrides = overrides_of(command, {"--json", "--no-waveform"});
    return conclude(opa::run_scenario(opa::load_scenario(options.scenario, overrides)),
                    options.json);
  }
  rdma::Scenario scenario = rdma::load_scenario(
      options.scenario, overrides_of(command, {"--json", "--no-waveform", "--pcap"}));
  scenario.pcap = options.run.pcap;
  return conclude(rdma::run_scenario(scenario), options.json);
}

}  // namespace

void add_cosim_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<CosimOptions>();
  cosim::RunOptions& run = options->run;
  CLI::App* command =
      app.add_subcommand("cosim", "Run two RTL ports or adapters on a cable, beside the model");
  const auto any_count = CLI::Range(std::int64_t{0}, INT64_MAX / 2).description("");
  command->option_defaults()->always_capture_default();
  CLI::Option* scenario = command->add_option(
      "SCENARIO", options->scenario, "RDMA work, or an Omni-Path link; without it, two ports");
  add_key(*command, "--messages", "UINT", "Of a scenario, in place of its own number")
      ->needs(scenario);
  command->add_option("--speed", options->speed, "SDR, DDR, QDR, FDR10, FDR, EDR, HDR or NDR");
  command->add_option("--width", options->width, "1x, 2x, 4x, 8x or 12x");
  command->add_option("--fec", options->fec,
                      "none, fire, rs528, rs271, rs544 or rs272; by default the speed's usual one");
  command->add_option("--bytes", run.bytes, "The datapath; by default the one that suits the rate")
      ->check(CLI::IsMember({8, 32, 64, 128}));
  command->add_option("--vls", run.vls, "Data VLs")->check(CLI::Range(1, 15));
  command->add_option("--ber", run.ber, "Bit error rate; by default 1e-5 with Reed-Solomon FEC")
      ->check(CLI::Range(0.0, 0.5));
  const std::map<std::string, channel::ErrorKind> kinds{{"random", channel::ErrorKind::random},
                                                        {"burst", channel::ErrorKind::burst},
                                                        {"pam4", channel::ErrorKind::pam4}};
  command
      ->add_option_function<std::string>(
          "--errors", [&run, kinds](const std::string& kind) { run.errors = kinds.at(kind); },
          "How bits go wrong")
      ->transform(CLI::IsMember(kinds, CLI::ignore_case));
  command->add_option("--ppm", run.ppm, "How much faster one end's clocks are")
      ->check(CLI::Range(-200.0, 200.0));
  command->add_option("--lose-lane", run.lose_lane, "This lane goes dead halfway through the run")
      ->check(CLI::Range(0, 11));
  command->add_option("--seed", run.seed, "The same seed gives the same run")->check(any_count);
  CLI::Option* packets =
      command->add_option("--packets", run.packets, "Of both directions together")
          ->check(any_count);
  CLI::Option* payload =
      command->add_option("--payload", run.payload, "Bytes in every packet; by default random")
          ->check(CLI::Range(0, 4096));
  command->add_option("--backpressure", run.backpressure, "The share of time that a VL is not read")
      ->check(CLI::Range(0.0, 0.95));
  command->add_option("--replay", run.replay, "Send the packets of a capture")
      ->type_name("CAPTURE")
      ->excludes(packets, payload);
  command->add_option("--pcap", run.pcap, "Write the delivered packets")->type_name("OUT");
  command->add_option("--fst", run.fst, "Write one port's waveform, and a GTKWave view beside it")
      ->type_name("OUT");
  command->add_option("--fst-from", run.fst_from_cycle, "The waveform's first cycle")
      ->check(any_count);
  command->add_option("--fst-cycles", run.fst_cycles, "The waveform's length")
      ->check(CLI::Range(std::int64_t{1}, INT64_MAX / 2).description(""));
  command->add_flag("--netlist", run.netlist, "Run Yosys's UltraScale+ netlist in place of the RTL")
      ->excludes("--fst");
  command->add_flag("--profile", run.profile, "Also report the speed of the simulation");
  command->add_flag("--no-waveform", options->no_waveform, "Do not run again to record a mismatch");
  command->add_flag("--json", options->json, "Report as JSON");
  command->footer(
      "Examples:\n"
      "  lemni cosim tb/scenarios/mixed.toml --pcap rdma.pcap\n"
      "  lemni cosim tb/scenarios/omni-path.toml\n"
      "  lemni cosim --ber 1e-3 --seed 7\n"
      "  lemni cosim --payload 4096 --backpressure 0\n"
      "  lemni cosim --speed hdr --width 2x --fec rs544 --errors pam4\n"
      "  lemni cosim --packets 100 --pcap link.pcap --fst link.fst");
  command->callback([options, command, scenario, &status] {
    const std::string &pcap = options->run.pcap, &fst = options->run.fst;
    if (os::is_standard_output(pcap))
      throw CLI::ValidationError("--pcap", "the report has the standard output");
    os::check_outputs({{options->scenario, options->run.replay},
                       {pcap, fst, fst.empty() ? "" : cosim::view_of(fst)}});
    if (scenario->count() != 0) {
      status = run_file(*options, *command);
      if (status != kFine) fmt::print(stderr, "Repeat: {}\n", repeat_command(*command));
      return;
    }
    options->run.mode = phy::parse_mode(options->speed, options->width, options->fec);
    const cosim::Report report = cosim::run_link(options->run);
    status = conclude(report, options->json);
    if (!fst.empty() && !report.has_waveform) {
      throw CLI::ValidationError("--fst-from", "the run ended before it, so there is no waveform");
    }
    if (!report.mismatch) return;
    fmt::print(stderr, "Repeat: {}\n", repeat_command(*command));
    if (!options->no_waveform) explain(options->run, *report.mismatch);
  });
}

}  // namespace lemni::cli
