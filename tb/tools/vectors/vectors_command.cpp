#include <fmt/format.h>

#include <memory>

#include "lemni/common/error.hpp"
#include "tb/report/printed.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/vectors/vector_set.hpp"

namespace lemni::cli {
namespace {

struct VectorsOptions {
  vectors::Request request;
  std::vector<std::string> settings;
  std::string folder;
  bool list = false;
  bool json = false;
};

void list_blocks() {
  for (const std::string& name : blocks::block_names()) {
    const blocks::Block block(name);
    fmt::print("{}", name);
    for (const auto& [parameter, value] : block.parameters())
      fmt::print(" {}={}", parameter, value);
    fmt::print("\n");
  }
}

}  // namespace

void add_vectors_command(CLI::App& app, int& /*status*/) {
  const auto options = std::make_shared<VectorsOptions>();
  vectors::Request& request = options->request;
  CLI::App* command =
      app.add_subcommand("vectors", "Write a block's stimulus and expected output for $readmemh");
  command->add_option("BLOCK", request.block, "One of --list");
  command->add_option("--out", options->folder, "The folder; by default BLOCK.vectors")
      ->type_name("DIR");
  command->add_option("--set", options->settings, "A parameter of the block; may be repeated")
      ->type_name("PARAMETER=VALUE")
      ->allow_extra_args(false);
  command->add_option("--cycles", request.random_cycles, "Random cycles after the corner cases")
      ->check(CLI::Range(0, 10'000'000))
      ->capture_default_str();
  command->add_option("--seed", request.seed, "The same seed gives the same files")
      ->capture_default_str();
  command->add_flag("--force", request.replace, "Replace an earlier set");
  command->add_flag("--list", options->list, "List the blocks and their parameters")
      ->excludes("BLOCK", "--out", "--set");
  command->add_flag("--json", options->json, "Print the manifest");
  command->footer(
      "Examples:\n"
      "  lemni vectors ib_rs_decoder --set N=544 --set SYMBOLS=32 --out kp4\n"
      "  cd kp4 && iverilog -DDUT=my_decoder bench.v ../my_decoder.v && vvp a.out");
  command->callback([options] {
    if (options->list) return list_blocks();
    if (options->request.block.empty()) throw InputError("name a block; see lemni vectors --list");
    if (options->folder.empty()) options->folder = options->request.block + ".vectors";
    options->request.parameters = parse_settings(options->settings);
    const vectors::VectorSet set = vectors::write_vectors(options->request, options->folder);
    const std::string text = fmt::format("{}: {} rows in {} sections, described in manifest.json\n",
                                         options->folder, set.rows, set.sections.size());
    conclude(tb::Printed{text, set.manifest()}, options->json);
  });
}

}  // namespace lemni::cli
