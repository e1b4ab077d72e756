#include <cstdio>
#include <memory>

#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/tools/all_to_all/all_to_all.hpp"
#include "tb/tools/commands.hpp"

namespace lemni::cli {
namespace {

struct AllToAllOptions {
  std::vector<std::string> services{"dc", "rd", "xrc", "rc"};
  std::vector<std::uint32_t> nodes{16, 64, 256}, processes{1};
  rdma::AllToAll common;
  bool json = false;
};

std::vector<rdma::AllToAll> runs_of(const AllToAllOptions& options) {
  std::vector<rdma::AllToAll> runs;
  for (const std::string& service : options.services) {
    for (const std::uint32_t processes : options.processes) {
      for (const std::uint32_t nodes : options.nodes) {
        rdma::AllToAll& run = runs.emplace_back(options.common);
        run.service = static_cast<rdma::Reach>(tb::choose(service, rdma::kReachNames));
        run.processes = processes;
        run.nodes = nodes;
        rdma::check_size(run);
      }
    }
  }
  if (runs.empty()) throw CLI::ValidationError("--service, --nodes and --processes need a value");
  return runs;
}

}  // namespace

void add_all_to_all_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<AllToAllOptions>();
  CLI::App* command = app.add_subcommand(
      "all-to-all", "Send between all nodes, and measure what each service keeps on a node");
  command->add_option("--service", options->services, "Any of dc, rd, xrc and rc (all)");
  command->add_option("--nodes", options->nodes, "One count or several (16 64 256)");
  command->add_option("--processes", options->processes, "On each node: one count or several (1)");
  command->add_option("--bytes", options->common.bytes, "Of each message (64)");
  command->add_option("--initiators", options->common.initiators, "DC, for each process (4)");
  command->add_option("--pool", options->common.pool, "DC responders, for each process (8)");
  command->add_option("--loss", options->common.faults.loss, "The chance for each packet (0)");
  command->add_option("--seed", options->common.seed, "Of the losses (1)");
  command->add_flag("--json", options->json, "Print JSON");
  command->footer(
      "Examples:\n"
      "  lemni all-to-all --service dc --nodes 16 1024\n"
      "  lemni all-to-all --nodes 32 --processes 1 2 4 8\n"
      "Exit status: 1 if a message is missing, repeated or wrong.");
  command->callback([options, &status] {
    const std::vector<rdma::AllToAll> runs = runs_of(*options);
    std::vector<rdma::AllToAllResult> results;
    if (!options->json) std::fputs(rdma::all_to_all_heading().c_str(), stdout);
    for (const rdma::AllToAll& run : runs) {
      results.push_back(rdma::run_all_to_all(run));
      if (!results.back().failure.empty()) status = kCheckFailed;
      if (!options->json) std::fputs(rdma::all_to_all_row(results.back()).c_str(), stdout);
      std::fflush(stdout);
    }
    if (options->json) std::fputs(rdma::all_to_all_json(results).c_str(), stdout);
  });
}

}  // namespace lemni::cli
