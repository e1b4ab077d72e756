#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "tb/report/report.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::sim {
namespace {

constexpr std::pair<const char*, double> kPercentiles[] = {
    {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}};

struct Throughput {
  double least;
  double mean;
  double most;
  double total;
};

Throughput gbps(const std::vector<double>& rates) {
  const auto [least, most] = std::ranges::minmax(rates);
  const double total = std::reduce(rates.begin(), rates.end()) / 1e9;
  return {least / 1e9, total / rates.size(), most / 1e9, total};
}

double nanoseconds(double time) { return time / fabric::kNanosecond; }

std::string_view pattern_of(const Report& report) {
  return fabric::kPatternNames[static_cast<int>(report.scenario.workload.pattern)];
}

/// The direction of a cable that `Outcome::loads` has at this index.
std::string direction(const Report& report, std::size_t index) {
  return fmt::format("{} -> {}", report.topology.name(report.outcome.loads[index].port),
                     report.topology.name(report.outcome.loads[index ^ 1].port));
}

std::vector<std::size_t> busiest(const std::vector<fabric::PortLoad>& loads, std::size_t count) {
  std::vector<std::size_t> order(loads.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return loads[i].load; });
  order.resize(std::min(count, order.size()));
  return order;
}

}  // namespace

std::vector<std::string> Report::failures() const {
  if (!all_reduces.empty()) return all_reduce_failures(*this);
  if (!outcome.deadlock.empty()) {
    std::vector<std::string> lanes;
    lanes.reserve(outcome.deadlock.size());
    for (const auto& [port, vl] : outcome.deadlock)
      lanes.push_back(fmt::format("{} VL{}", topology.name(port), vl.value));
    return {fmt::format("credit deadlock: {} -> {}", fmt::join(lanes, " -> "), lanes.front())};
  }
  if (outcome.delivered != outcome.sent) {
    return {fmt::format(
        "{} packets were dropped: they had no route, no VL or no partition, or waited too long",
        outcome.sent - outcome.delivered)};
  }
  if (outcome.latencies.count() == 0) {
    return {"nothing was measured: no packet arrived after the first quarter of the run"};
  }
  if (outcome.settling && !outcome.settling->settled && !scenario.workload.duration) {
    return {"the figures did not settle; give a duration to take them as they are"};
  }
  return {};
}

std::string Report::text() const {
  if (!all_reduces.empty()) return all_reduce_text(*this);
  const fabric::Workload& work = scenario.workload;
  const fabric::Latencies& latencies = outcome.latencies;
  std::string text = fmt::format("{}: {} adapters, {} switches, routed by {}\n", scenario.topology,
                                 topology.adapter_ports().size(),
                                 std::ranges::count_if(topology.nodes, &fabric::Node::is_switch),
                                 scenario.routing);
  text += fmt::format("{} {} among {} hosts, payloads of {} bytes, seed {}\n\n", pattern_of(*this),
                      is_collective(work.pattern) ? fmt::format("of {} bytes", work.message)
                                                  : fmt::format("at {:g}% load", 100 * work.load),
                      hosts, work.payload, work.seed);
  const auto row = [&text](std::string_view name, const std::string& value) {
    text += fmt::format("{:<12} {}\n", name, value);
  };
  row("packets", fmt::format("{} sent, {} delivered", outcome.sent, outcome.delivered));
  row(is_collective(work.pattern) && outcome.finished ? "done in" : "measured",
      fmt::format("{:.2f} us", nanoseconds(outcome.measured) / 1000));
  const Throughput rates = gbps(outcome.received_rates);
  row("throughput",
      fmt::format("{:.2f} Gb/s into each host ({:.2f} least, {:.2f} most), {:.1f} in all",
                  rates.mean, rates.least, rates.most, rates.total));
  std::string spread = fmt::format("{:.0f} ns least", nanoseconds(latencies.least()));
  for (const auto& [name, share] : kPercentiles) {
    spread += fmt::format(", {:.0f} {}", nanoseconds(latencies.percentile(share)), name);
  }
  row("latency", fmt::format("{}, {:.0f} most", spread, nanoseconds(latencies.most())));
  if (const auto& settling = outcome.settling) {
    row("spread", fmt::format("throughput +-{:.2f}%, mean latency +-{:.2f}%; {}",
                              100 * settling->throughput_spread, 100 * settling->latency_spread,
                              settling->settled ? "settled" : "NOT SETTLED"));
  }
  for (const char* name = "busiest"; const std::size_t index : busiest(outcome.loads, 3)) {
    row(std::exchange(name, ""),
        fmt::format("{:.1f}% {}", 100 * outcome.loads[index].load, direction(*this, index)));
  }
  row("speed", fmt::format("{:.2f} s to route; {:.2f} s for {} packet hops", routing_seconds,
                           traffic_seconds, outcome.hops));
  return text + tb::verdict(failures());
}

std::string Report::json() const {
  if (!all_reduces.empty()) return all_reduce_json(*this);
  tb::Json json;
  json["topology"] = scenario.topology;
  json["routing"] = scenario.routing;
  json["pattern"] = pattern_of(*this);
  json["seed"] = scenario.workload.seed;
  json["hosts"] = hosts;
  json["packets_sent"] = outcome.sent;
  json["packets_delivered"] = outcome.delivered;
  json["measured_us"] = nanoseconds(outcome.measured) / 1000;
  const Throughput rates = gbps(outcome.received_rates);
  json["throughput_gbps"] = {
      {"least", rates.least}, {"mean", rates.mean}, {"most", rates.most}, {"total", rates.total}};
  auto& latency = json["latency_ns"];
  latency["least"] = nanoseconds(outcome.latencies.least());
  latency["mean"] = nanoseconds(outcome.latencies.mean());
  for (const auto& [name, share] : kPercentiles)
    latency[name] = nanoseconds(outcome.latencies.percentile(share));
  latency["most"] = nanoseconds(outcome.latencies.most());
  if (const auto& settling = outcome.settling) {
    json["settled"] = settling->settled;
    json["spread"] = {{"throughput", settling->throughput_spread},
                      {"mean_latency", settling->latency_spread}};
  }
  json["hops"] = outcome.hops;
  json["routing_seconds"] = routing_seconds;
  json["traffic_seconds"] = traffic_seconds;
  json["deadlock"] = json.array();
  for (const auto& [port, vl] : outcome.deadlock)
    json["deadlock"].push_back({{"port", topology.name(port)}, {"vl", vl.value}});
  json["failures"] = failures();
  for (std::size_t index = 0; index < outcome.loads.size(); ++index) {
    json["links"].push_back({{"from", topology.name(outcome.loads[index].port)},
                             {"to", topology.name(outcome.loads[index ^ 1].port)},
                             {"load", outcome.loads[index].load}});
  }
  return tb::json_text(json);
}

}  // namespace lemni::sim
