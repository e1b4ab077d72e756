#include <filesystem>
#include <memory>

#include "cmodel/os/child.hpp"
#include "lemni/common/error.hpp"
#include "tb/tools/commands.hpp"

namespace lemni::cli {

// The benchmarks are a program of their own, so that `lemni` does not depend on their peers.
void add_bench_command(CLI::App& app, int& /*status*/) {
  struct Options {
    std::string filter = ".";
    bool json = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("bench", "Time the model beside its peers, on one core");
  command->add_option("FILTER", options->filter, "Run only benchmarks that match this regex");
  command->add_flag("--json", options->json, "Print JSON");
  command->footer("Examples:\n  lemni bench\n  lemni bench ^RS --json");
  command->callback([options] {
    const auto program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("lemni-bench");
    if (!std::filesystem::exists(program)) {
      throw InputError("cannot run " + program.string() + "; `scripts/lemni bench` builds it");
    }
    std::vector<std::string> words{program, "--benchmark_filter=" + options->filter};
    if (options->json) words.emplace_back("--json");
    os::become(words);
  });
}

}  // namespace lemni::cli
