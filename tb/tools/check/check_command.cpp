#include <memory>

#include "tb/tools/check/check.hpp"
#include "tb/tools/commands.hpp"

namespace lemni::cli {

void add_check_command(CLI::App& app, int& status) {
  struct Options : decode::CheckOptions {
    std::string file;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("check", "Check an InfiniBand or RoCE capture against the rules");
  command->add_option("CAPTURE", options->file, "pcap, pcapng or ERF; - is standard input")
      ->required();
  command->add_flag("--broken", options->broken_only, "List broken rules only, not legal trouble");
  command->add_flag("--summary", options->summary, "List nothing, only the totals");
  command->add_flag("--lossy-tap", options->lossy_tap,
                    "The capture may lack packets that the receiver got");
  command->add_flag("--json", options->json, "Print JSON");
  command->footer(
      "Examples:\n"
      "  lemni check link.pcap\n"
      "  lemni check --lossy-tap --broken ibdump.pcap\n"
      "  zcat link.erf.gz | lemni check --summary --json -\n"
      "Exit status: 1 if a rule is broken, 2 if the file is cut off or unreadable.");
  command->callback([options, &status] {
    os::check_outputs({{options->file}});
    const check::Summary summary = decode::check_capture(options->file, *options, stdout);
    status = summary.broken_rules() == 0 ? kFine : kCheckFailed;
  });
}

}  // namespace lemni::cli
