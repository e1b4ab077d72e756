#include <fmt/core.h>

#include <exception>

#include "tb/bench/harness/mismatch.hpp"
#include "tb/tools/commands.hpp"
#if LEMNI_RTL
#include "tb/bench/nodes/rtl_nodes.hpp"
#endif

namespace lemni::cli {
namespace {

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
    return lemni::cli::run(argc, argv);
  } catch (const lemni::tb::Mismatch& mismatch) {
    std::fprintf(stderr, "lemni: %s\n", mismatch.what());
    return lemni::cli::kCheckFailed;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lemni: %s\n", error.what());
    return lemni::cli::kBadInput;
  }
}
