#include <memory>

#include "tb/tools/commands.hpp"
#include "tb/tools/decode/decode.hpp"

namespace lemni::cli {

void add_decode_command(CLI::App& app, int& status) {
  struct Options : decode::Options {
    std::string file;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("decode", "Dissect an InfiniBand or RoCE capture and check its CRCs");
  command->add_option("FILE", options->file, "pcap, pcapng or ERF; - is standard input")
      ->required();
  command->add_flag("-v,--verbose", options->verbose, "Show every field of every header");
  command->add_flag("--bad", options->bad_only, "List only packets that fail a check");
  command->add_flag("--summary", options->summary, "List no packets, only the totals");
  command->add_flag("--json", options->json, "Print JSON, with every field");
  command->footer(
      "Examples:\n"
      "  lemni decode link.pcap\n"
      "  lemni decode --bad --verbose link.pcapng\n"
      "  zcat link.erf.gz | lemni decode --summary --json -\n"
      "Exit status: 1 if a CRC is bad or a packet malformed, 2 if the file is cut off or "
      "unreadable.");
  command->callback([options, &status] {
    os::check_outputs({{options->file}});
    const decode::Totals totals = decode::decode_capture(options->file, *options, stdout);
    status = totals.failures() == 0 ? kFine : kCheckFailed;
  });
}

}  // namespace lemni::cli
