#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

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
    const std::string filter = "--benchmark_filter=" + options->filter;
    const char* const arguments[] = {program.c_str(), filter.c_str(),
                                     options->json ? "--json" : nullptr, nullptr};
    execv(program.c_str(), const_cast<char* const*>(arguments));
    throw InputError("cannot run " + program.string() + ": " + std::strerror(errno) +
                     "; `scripts/lemni bench` builds it");
  });
}

}  // namespace lemni::cli
