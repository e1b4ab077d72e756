#include <memory>

#include "cmodel/runtime/subnet/module_file.hpp"
#include "tb/report/printed.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/module/module_report.hpp"

namespace lemni::cli {

void add_module_command(CLI::App& app, int& status) {
  struct Options {
    std::string file;
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("module", "Read the EEPROM dump of a cable or transceiver");
  command->add_option("FILE", options->file, "Binary, or ethtool's hex dump; - is standard input")
      ->required();
  command->add_flag("--json", options->json, "Print JSON");
  command->footer(
      "Examples:\n"
      "  lemni module cable.bin\n"
      "  ethtool -m ib0 hex on | lemni module --json -\n"
      "Exit status: 1 if a checksum is wrong, 2 if the dump is neither SFF-8636 nor CMIS.");
  command->callback([options, &status] {
    os::check_outputs({{options->file}});
    const mgmt::Module module = run::read_module(options->file);
    conclude(tb::Printed{tb::module_text(module), tb::module_json(module)}, options->json);
    status = module.intact() ? kFine : kCheckFailed;
  });
}

}  // namespace lemni::cli
