#include "tb/flow/synth/synth.hpp"

#include <fmt/format.h>

#include "lemni/common/error.hpp"
#include "tb/flow/export/constraints.hpp"
#include "tb/flow/synth/workshop.hpp"

namespace lemni::synth {
namespace {

Report check_rtl(const Options& options) {
  Workshop shop(options, {"yosys"});
  shop.synthesize("");
  const auto count = [](const auto& set) { return static_cast<double>(set.size()); };
  shop.report.figures = {{"clock_domains", count(shop.domains().clocks())},
                         {"synchronizers", count(shop.domains().synchronizers())},
                         {"crossing_queues", count(shop.domains().queues())}};
  return shop.report;
}

void refuse_idle_options(const Options& options) {
  const std::string& top = options.design.top;
  if (!options.liberty.empty() && options.target != "asic") {
    throw InputError("a Liberty file is for the target asic");
  }
  if (options.mhz && options.target != "ecp5" && options.target != "asic") {
    throw InputError("only the targets ecp5 and asic give a clock rate");
  }
  if (options.mhz && !(*options.mhz >= 1 && *options.mhz <= 10'000)) {
    throw InputError("the clock must be from 1 to 10000 MHz");
  }
  if (!tb::is_board(top)) return;
  if (options.mhz) throw InputError(top + " is a board, whose clocks have rates of their own");
  const bool lattice = std::filesystem::exists(os::source_root() / "constraints" / (top + ".lpf"));
  const char* own = lattice ? "ecp5" : "xcup";
  if (options.target != own && options.target != "rtl") {
    throw InputError(fmt::format("{} is a board, for the target {}", top, own));
  }
}

Report run_target(const Options& options) {
  if (options.target == "xcup") return synthesize_xcup(options);
  if (options.target == "ecp5") return synthesize_ecp5(options);
  if (options.target == "asic") return synthesize_asic(options);
  if (options.target == "rtl") return check_rtl(options);
  throw InputError(
      fmt::format("there is no target '{}'; there are xcup, ecp5, asic and rtl", options.target));
}

}  // namespace

Report synthesize(const Options& options) {
  refuse_idle_options(options);
  Report report = run_target(options);
  if (options.mhz && report.clocks.empty()) {
    report.failures.emplace_back("no clocked path was timed, so there is no rate to judge");
  }
  return report;
}

}  // namespace lemni::synth
