// The subcommands of `lemni`. Each file only declares options and calls a library: CLI11 is slow
// to compile.
#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>

#include "cmodel/os/output.hpp"

namespace lemni::run {
class RtlFactory;
}

namespace lemni::cli {

inline constexpr int kFine = 0;
inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;

/// A file that goes to standard output must stay alone there.
inline std::FILE* report_stream(std::initializer_list<std::filesystem::path> outputs) {
  return std::ranges::any_of(outputs, os::is_standard_output) ? stderr : stdout;
}

/// Prints a report as text or as JSON, and gives the exit status.
template <class Report>
int conclude(const Report& report, bool json, std::FILE* stream = stdout) {
  std::fputs((json ? report.json() : report.text()).c_str(), stream);
  std::fflush(stream);
  return std::invoke(&Report::failures, report).empty() ? kFine : kCheckFailed;
}

/// Each adds a subcommand whose callback does the work and sets `status`.
void add_all_to_all_command(CLI::App& app, int& status);
void add_bench_command(CLI::App& app, int& status);
void add_check_command(CLI::App& app, int& status);
void add_cosim_command(CLI::App& app, int& status);
void add_decode_command(CLI::App& app, int& status);
void add_export_command(CLI::App& app, int& status);
void add_fec_command(CLI::App& app, int& status);
void add_module_command(CLI::App& app, int& status);
void add_registers_command(CLI::App& app, int& status);
void add_regress_command(CLI::App& app, int& status);
void add_sim_command(CLI::App& app, int& status);
void add_vectors_command(CLI::App& app, int& status);
void add_synth_command(CLI::App& app, int& status);
/// `run` and the commands that work inside it. Without `rtl`, every node is a model.
void add_run_commands(CLI::App& app, int& status, const run::RtlFactory* rtl);

}  // namespace lemni::cli
