#include "tb/tools/sim/all_reduce.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lemni/common/error.hpp"
#include "tb/bench/nodes/rtl_reducer_node.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/report/report.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::sim {
namespace {

using fabric::AllReduceOutcome;

std::string_view algorithm_of(const AllReduceOutcome& outcome) {
  return fabric::kAlgorithmNames[static_cast<int>(outcome.algorithm)];
}

std::uint64_t reduced_bytes(const Scenario& scenario) {
  const bool barrier = scenario.all_reduce.job.operation == link::ReductionOperation::barrier;
  return barrier ? 0 : scenario.workload.message;
}

double mean_us(const AllReduceOutcome& outcome) {
  return outcome.mean_time() / fabric::kMicrosecond;
}

double worst_us(const AllReduceOutcome& outcome) {
  return outcome.times.empty() ? 0 : 1.0 * std::ranges::max(outcome.times) / fabric::kMicrosecond;
}

/// The size of the vector over the time.
double reduced_gbps(const Scenario& scenario, const AllReduceOutcome& outcome) {
  return outcome.times.empty() ? 0 : 8e-3 * reduced_bytes(scenario) / mean_us(outcome);
}

}  // namespace

AllReduceScenario AllReduceScenario::read(tb::ScenarioTable& file) {
  AllReduceScenario scenario;
  for (const int place : file.choices("algorithms", fabric::kAlgorithmNames)) {
    scenario.algorithms.push_back(static_cast<fabric::Algorithm>(place));
  }
  if (scenario.algorithms.empty()) return scenario;
  // Another --pattern sets them aside, to compare it on the same fabric.
  if (!file.is_overridden("pattern") && file.choice("pattern", fabric::kPatternNames) !=
                                            static_cast<int>(fabric::Pattern::all_reduce))
    file.fail("algorithms", "they need pattern = \"all-reduce\"");

  fabric::AllReduce& job = scenario.job;
  if (const auto operation = file.choice("operation", link::kReductionNames))
    job.operation = static_cast<link::ReductionOperation>(*operation);
  if (const auto element = file.choice("element", link::kElementNames))
    job.element = static_cast<link::Element>(*element);
  if (const auto timeout = file.integer("timeout_us", 1, 10'000))
    job.timeout = *timeout * fabric::kMicrosecond;
  job.slots = static_cast<int>(file.integer("slots", 2, 256).value_or(job.slots));
  job.repeats = static_cast<int>(file.integer("repeats", 1, 10'000).value_or(job.repeats));
  scenario.error_rate = file.number("ber", 0, 0.5).value_or(0);
  return scenario;
}

std::vector<AllReduceOutcome> AllReduceScenario::run(fabric::Fabric& fabric,
                                                     const fabric::Workload& workload,
                                                     std::span<const int> rtl) const {
  for (const fabric::Algorithm algorithm : algorithms) check(workload, job, algorithm);
  for (const fabric::Cable& cable : fabric.topology().cables)
    fabric.set_error_rate(cable.a, error_rate);
  fabric::AllReduce with_rtl = job;
  with_rtl.reducer = [&](const fabric::TreeSwitch& place, const switching::ReducerShape& shape) {
    return std::ranges::count(rtl, place.node) != 0 ? tb::rtl_reducer(fabric, place, shape)
                                                    : nullptr;
  };
  std::vector<AllReduceOutcome> outcomes;
  outcomes.reserve(algorithms.size());
  for (const fabric::Algorithm algorithm : algorithms)
    outcomes.push_back(run_all_reduce(fabric, workload, with_rtl, algorithm));
  return outcomes;
}

std::vector<std::string> all_reduce_failures(const Report& report) {
  std::vector<std::string> failures;
  for (const AllReduceOutcome& outcome : report.all_reduces) {
    if (!outcome.failure.empty())
      failures.push_back(fmt::format("{}: {}", algorithm_of(outcome), outcome.failure));
  }
  return failures;
}

std::string all_reduce_text(const Report& report) {
  const Scenario& scenario = report.scenario;
  const fabric::AllReduce& job = scenario.all_reduce.job;
  std::string what(link::kReductionNames[static_cast<int>(job.operation)]);
  if (reduced_bytes(scenario) != 0) {
    what += fmt::format(" of {} bytes of {}", reduced_bytes(scenario),
                        link::kElementNames[static_cast<int>(job.element)]);
  }
  std::string text = fmt::format(
      "{}: {} hosts, routed by {}\n{}, MTU {}, bit error rate {:g}, {} repeats, seed {}\n",
      scenario.topology, report.hosts, scenario.routing, what, scenario.workload.payload,
      scenario.all_reduce.error_rate, job.repeats, scenario.workload.seed);
  std::string table = fmt::format("\n{:<18} {:>10} {:>10} {:>8} {:>9} {:>8}  {}\n", "algorithm",
                                  "mean us", "worst us", "Gb/s", "packets", "resent", "results");
  for (const AllReduceOutcome& outcome : report.all_reduces) {
    if (const fabric::TreePlan& tree = outcome.tree; !tree.switches.empty()) {
      text += fmt::format("a tree of {} switches, {} high, with {} slots and its root at {}\n",
                          tree.switches.size(), tree.height, job.slots,
                          report.topology.nodes[tree.switches.front().node].description);
    }
    table += fmt::format(
        "{:<18} {:>10.2f} {:>10.2f} {:>8.2f} {:>9} {:>8}  {}\n", algorithm_of(outcome),
        mean_us(outcome), worst_us(outcome), reduced_gbps(scenario, outcome), outcome.sent,
        outcome.resent,
        outcome.failure.empty() ? fmt::format("right, CRC {:08x}", outcome.digest) : "failed");
  }
  return text + table + tb::verdict(all_reduce_failures(report));
}

std::string all_reduce_json(const Report& report) {
  const Scenario& scenario = report.scenario;
  tb::Json json;
  json["topology"] = scenario.topology;
  json["routing"] = scenario.routing;
  json["operation"] = link::kReductionNames[static_cast<int>(scenario.all_reduce.job.operation)];
  json["element"] = link::kElementNames[static_cast<int>(scenario.all_reduce.job.element)];
  json["message"] = reduced_bytes(scenario);
  json["ber"] = scenario.all_reduce.error_rate;
  json["seed"] = scenario.workload.seed;
  for (const AllReduceOutcome& outcome : report.all_reduces) {
    json["algorithms"][std::string(algorithm_of(outcome))] = {
        {"finished", outcome.times.size()}, {"mean_us", mean_us(outcome)},
        {"worst_us", worst_us(outcome)},    {"gbps", reduced_gbps(scenario, outcome)},
        {"packets_sent", outcome.sent},     {"packets_resent", outcome.resent},
        {"results_crc", outcome.digest}};
  }
  json["failures"] = all_reduce_failures(report);
  return tb::json_text(json);
}

}  // namespace lemni::sim
