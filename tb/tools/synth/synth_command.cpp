#include <memory>

#include "cmodel/os/output.hpp"
#include "tb/flow/export/export.hpp"
#include "tb/flow/synth/synth.hpp"
#include "tb/tools/commands.hpp"

namespace lemni::cli {

void add_synth_command(CLI::App& app, int& status) {
  struct Options {
    synth::Options run;
    std::string top;
    std::vector<std::string> settings;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  synth::Options& run = options->run;
  CLI::App* command = app.add_subcommand("synth", "Measure a block's area, depth and clock");
  command->add_option("NAME", options->top, "A block of `lemni export --list`")->required();
  command
      ->add_option("--target", run.target,
                   "UltraScale+, ECP5-5G placed and routed, standard cells, or only the checks")
      ->transform(CLI::IsMember({"xcup", "ecp5", "asic", "rtl"}, CLI::ignore_case))
      ->capture_default_str();
  command->add_option("--set", options->settings, "A parameter of the block; may be repeated")
      ->type_name("PARAMETER=VALUE")
      ->allow_extra_args(false);
  command->add_option("--mhz", run.mhz, "The clock to reach, or else fail");
  command->add_option("--liberty", run.liberty, "The cells of the target asic; by default osu018")
      ->check(CLI::ExistingFile);
  command->add_option("--out", run.folder, "Keep the sources, logs, netlist and bitstream")
      ->type_name("DIR");
  command->add_option("--seed", run.seed, "Of the ECP5 placer")->check(CLI::Range(1, 1 << 30));
  command->add_option("--ends", run.ends, "How many of the worst path ends to list")
      ->check(CLI::Range(0, 1000))
      ->capture_default_str();
  command->add_flag("--json", options->json, "Report as JSON");
  command->footer(
      "Examples:\n"
      "  lemni synth ib_icrc --target xcup --set BYTES=32\n"
      "  lemni synth ib_64b66b_encoder --target ecp5 --mhz 156.25\n"
      "  lemni synth ib_rs_encoder --target asic --liberty cells.lib --mhz 400\n"
      "  lemni synth ib_versa --target ecp5 --out versa");
  command->callback([options, &status] {
    options->run.design = tb::design_from_settings(options->top, options->settings);
    os::check_outputs({.inputs = {options->run.liberty}, .folder = options->run.folder});
    status = conclude(synth::synthesize(options->run), options->json);
  });
}

}  // namespace lemni::cli
