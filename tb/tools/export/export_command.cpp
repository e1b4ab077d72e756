#include <fmt/format.h>

#include <memory>

#include "lemni/common/error.hpp"
#include "rtl/gen/register_map.hpp"
#include "tb/flow/export/export.hpp"
#include "tb/tools/commands.hpp"

namespace lemni::cli {

void add_export_command(CLI::App& app, int& /*status*/) {
  struct Options {
    std::string folder;
    std::string top = "ib_port";
    std::vector<std::string> settings;
    bool list = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("export", "Write a block's SystemVerilog to a folder");
  command->add_option("DIR", options->folder, "Where the sources and files.f go");
  command->add_option("--top", options->top, "The block")->capture_default_str();
  command->add_option("--set", options->settings, "A parameter of the block; may be repeated")
      ->type_name("PARAMETER=VALUE")
      ->allow_extra_args(false);
  command->add_flag("--list", options->list, "List the blocks")->excludes("DIR", "--top", "--set");
  command->footer(
      "Examples:\n"
      "  lemni export port --top ib_port --set VLS=8\n"
      "  lemni export kp4 --top ib_rs_decoder --set N=544 --set K=514 --set SYMBOLS=32");
  command->callback([options] {
    if (options->list) {
      fmt::print("{}\n", fmt::join(tb::block_names(), "\n"));
      return;
    }
    if (options->folder.empty()) throw InputError("name a folder: lemni export DIR --top NAME");
    const auto files = tb::export_design(tb::design_from_settings(options->top, options->settings),
                                         options->folder);
    fmt::print("{}: {} sources of {}, listed in files.f\n", options->folder, files.size(),
               options->top);
  });
}

void add_registers_command(CLI::App& app, int& /*status*/) {
  app.add_subcommand("registers", "Print the register map of a port, as Markdown")->callback([] {
    fmt::print("{}", gen::register_page());
  });
}

}  // namespace lemni::cli
