#include "tb/tools/sim/sim.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "cmodel/runtime/server/opensm.hpp"
#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/mgmt/registers.hpp"
#include "tb/bench/nodes/rtl_nodes.hpp"
#include "tb/bench/scenario/scenario_table.hpp"

namespace lemni::sim {
namespace {

/// From lash on, they avoid deadlock by giving paths different SLs.
constexpr std::array<std::string_view, 11> kEngines{"minhop", "updn", "dnup",      "ftree",
                                                    "dor",    "sssp", "file",      "lash",
                                                    "dfsssp", "nue",  "torus-2QoS"};
constexpr int kFirstEngineWithSls = 7;

/// Asks the subnet administrator, as a host would. The result is indexed by from × hosts + to.
std::vector<std::uint8_t> query_sls(run::Server& server, fabric::Fabric& fabric,
                                    const std::vector<fabric::Endpoint>& hosts) {
  std::unordered_map<unsigned long, std::size_t> places;
  for (const fabric::Endpoint host : hosts) {
    places.emplace(fabric.port_registers(host).read(mgmt::reg("lid").address), places.size());
  }
  std::vector<std::uint8_t> sls(hosts.size() * hosts.size());
  for (const auto& [lid, from] : places) {
    const os::Outcome reply = run::run_on(server, fabric.topology().home.node,
                                          {"saquery", "-p", "--slid", std::to_string(lid)});
    if (reply.status != 0) throw InputError("saquery could not list the paths: " + reply.output);
    auto to = places.end();
    for (const std::string_view line : split_lines(reply.output)) {
      const auto value = [&] {
        return std::stoul(std::string(line.substr(line.rfind('.') + 1)), nullptr, 0);
      };
      if (line.starts_with("\t\tdlid.")) to = places.find(value());
      if (line.starts_with("\t\tsl.") && to != places.end())
        sls[from * hosts.size() + to->second] = value();
    }
  }
  return sls;
}

std::vector<int> rtl_switches(const Scenario& scenario, const fabric::Topology& topology) {
  std::vector<int> nodes;
  for (const std::string& name : scenario.rtl) {
    if (topology.nodes[nodes.emplace_back(topology.find(name))].is_switch()) continue;
    throw InputError(
        fmt::format("{} is not a switch; synthetic traffic does not pass through an adapter's RTL",
                    quote(name, 64)));
  }
  return nodes;
}

double seconds_since(std::chrono::steady_clock::time_point& start) {
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(now - std::exchange(start, now)).count();
}

}  // namespace

Report simulate(const Scenario& scenario) {
  fabric::Workload work = scenario.workload;
  check(work);
  const int engine = tb::choose(scenario.routing, kEngines);
  fabric::Fabric fabric(fabric::load_topology(scenario.topology), {scenario.vls, work.seed});
  Report report{scenario, fabric.topology()};
  for (const std::string& name : scenario.hosts)
    work.hosts.push_back(report.topology.find_endpoint(name));
  if (work.hosts.empty()) work.hosts = default_hosts(report.topology);
  report.hosts = work.hosts.size();

  // Left to itself, OpenSM would replace an engine that fails with minhop.
  run::OpenSmOptions opensm{.options = {"-R", fmt::format("{},no_fallback", kEngines[engine])}};
  if (engine >= kFirstEngineWithSls) opensm.options.emplace_back("--qos");
  std::ranges::copy(scenario.opensm_options, std::back_inserter(opensm.options));

  auto start = std::chrono::steady_clock::now();
  run::Subnet subnet(fabric, {rtl_switches(scenario, report.topology), &tb::rtl_factory()});
  run::route_with_opensm(subnet, opensm, [&](run::Server& server) {
    if (engine < kFirstEngineWithSls && scenario.opensm_options.empty()) return;
    work.sl = [sls = query_sls(server, fabric, work.hosts), hosts = work.hosts.size()](
                  int from, int to) { return sls[from * hosts + to]; };
  });
  report.routing_seconds = seconds_since(start);
  if (work.pattern == fabric::Pattern::all_reduce && !scenario.all_reduce.algorithms.empty()) {
    report.all_reduces =
        scenario.all_reduce.run(fabric, work, rtl_switches(scenario, report.topology));
    report.outcome.loads = report.all_reduces.front().loads;
    return report;
  }

  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (on_terminal)
    work.progress = [](double share) {
      fmt::print(stderr, "\r{:.0f}% of the traffic", 100 * share);
    };
  report.outcome = run_traffic(fabric, work);
  if (on_terminal) fmt::print(stderr, "\r\033[K");
  report.traffic_seconds = seconds_since(start);
  return report;
}

}  // namespace lemni::sim
