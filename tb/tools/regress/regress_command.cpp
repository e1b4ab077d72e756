#include <memory>

#include "tb/tools/commands.hpp"
#include "tb/tools/options.hpp"
#include "tb/tools/regress/command.hpp"

namespace lemni::cli {

void add_regress_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<regress::CommandOptions>();
  CLI::App* command = app.add_subcommand(
      "regress", "Run seeds across configurations on all cores, or under mpirun on all ranks");
  command->add_option("PLAN", options->plan, "A TOML file; by default Lemni's own");
  add_key(*command, "--seeds", "UINT", "For each configuration, in place of the plan's");
  add_key(*command, "--first-seed", "UINT", "In place of the plan's");
  command
      ->add_option("--out", options->out, "For junit.xml, index.html, the failures and the journal")
      ->type_name("DIR")
      ->capture_default_str();
  command->add_option("--jobs", options->jobs, "Runs at once; by default one for each core")
      ->check(CLI::Range(1, 4096));
  command->add_flag("--lines", options->lines, "Also count the RTL's lines and branches");
  command->add_flag("--fresh", options->fresh, "Start again, in place of resuming");
  command->add_flag("--json", options->json, "Report as JSON");
  command->footer(
      "Examples:\n"
      "  lemni regress --seeds 100\n"
      "  mpirun --hostfile hosts lemni regress nightly.toml --out results");
  command->callback([options, command, &status] {
    options->overrides =
        overrides_of(*command, {"--out", "--jobs", "--lines", "--fresh", "--json"});
    status = regress::run_command(*options);
  });
}

}  // namespace lemni::cli
