#include <memory>

#include "tb/tools/commands.hpp"
#include "tb/tools/regress/command.hpp"

namespace lemni::cli {

void add_regress_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<regress::CommandOptions>();
  CLI::App* command = app.add_subcommand(
      "regress", "Run seeds across configurations on all cores, or under mpirun on all ranks");
  command->add_option("PLAN", options->plan, "A TOML file; by default Lemni's own");
  command->add_option("--seeds", options->seeds, "For each configuration, in place of the plan's")
      ->check(CLI::Range(1, 1'000'000));
  command->add_option("--first-seed", options->first_seed, "In place of the plan's")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX / 4).description(""));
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
  command->callback([options, &status] { status = regress::run_command(*options); });
}

}  // namespace lemni::cli
