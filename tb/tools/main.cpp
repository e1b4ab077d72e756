#include <fcntl.h>
#include <unistd.h>

#include <exception>

#include "lemni/common/error.hpp"
#include "tb/bench/harness/mismatch.hpp"
#include "tb/tools/commands.hpp"
#include "tb/tools/options.hpp"
#if LEMNI_RTL
#include "tb/bench/nodes/rtl_nodes.hpp"
#endif

namespace lemni::cli {
namespace {

/// Otherwise the first file to be opened would get the number of a stream that is closed, and with
/// it the report. Writes still fail.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void insist_that_output_arrived() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || close(dup(STDOUT_FILENO)) != 0)
    throw InputError("cannot write standard output: the disk is full, or it is closed");
}

int run(int argc, char** argv) {
  CLI::App app("Lemni, an open InfiniBand: RTL and a bit-exact model.", "lemni");
  app.require_subcommand(1);
  app.set_version_flag("--version", "lemni " LEMNI_VERSION);
  app.footer("Exit status: 0 fine, 1 a check failed, 2 bad usage or input.");
  int status = kFine;
#if LEMNI_RTL
  add_cosim_command(app, status);
  add_run_commands(app, status, &tb::rtl_factory());
  add_sim_command(app, status);
  add_all_to_all_command(app, status);
  add_decode_command(app, status);
  add_check_command(app, status);
  add_fec_command(app, status);
  add_export_command(app, status);
  add_regress_command(app, status);
  add_vectors_command(app, status);
  add_synth_command(app, status);
  add_registers_command(app, status);
  add_module_command(app, status);
  add_bench_command(app, status);
#else
  add_run_commands(app, status, nullptr);
#endif
  check_all_values(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFine : kBadInput;
  }
  return status;
}

}  // namespace
}  // namespace lemni::cli

int main(int argc, char** argv) {
  try {
    lemni::cli::occupy_closed_streams();
    const int status = lemni::cli::run(argc, argv);
    lemni::cli::insist_that_output_arrived();
    return status;
  } catch (const lemni::tb::Mismatch& mismatch) {
    std::fprintf(stderr, "lemni: %s\n", mismatch.what());
    return lemni::cli::kCheckFailed;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lemni: %s\n", error.what());
    return lemni::cli::kBadInput;
  }
}
