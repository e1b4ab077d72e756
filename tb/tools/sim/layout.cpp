#include "tb/tools/sim/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace lemni::sim {
namespace {

using Nodes = std::vector<int>;

struct Neighbours {
  Nodes switches;
  Nodes hosts;
};

std::vector<Neighbours> neighbours_in(const fabric::Topology& topology) {
  std::vector<Neighbours> all(topology.nodes.size());
  for (const fabric::Cable& cable : topology.cables) {
    for (const auto& [here, there] :
         {std::pair{cable.a.node, cable.b.node}, {cable.b.node, cable.a.node}}) {
      (topology.nodes[there].is_switch() ? all[here].switches : all[here].hosts).push_back(there);
    }
  }
  return all;
}

/// Rows of switches, by their distance from those that hosts hang on. A lone adapter on a spine,
/// such as its aggregation node, does not make a leaf of it.
std::vector<Nodes> rows_of(const fabric::Topology& topology, const std::vector<Neighbours>& near,
                           Nodes& levels) {
  std::size_t most_hosts = 0;
  for (const Neighbours& each : near) most_hosts = std::max(most_hosts, each.hosts.size());
  Nodes row;
  for (int node = 0; node < std::ssize(near); ++node) {
    if (topology.nodes[node].is_switch() && near[node].hosts.size() >= (most_hosts >= 8 ? 3 : 1)) {
      levels[node] = 0;
      row.push_back(node);
    }
  }
  std::vector<Nodes> rows;
  while (!row.empty()) {
    for (const int node : rows.emplace_back(std::exchange(row, {}))) {
      for (const int next : near[node].switches) {
        if (levels[next] >= 0) continue;
        levels[next] = static_cast<int>(rows.size());
        row.push_back(next);
      }
    }
  }
  return rows;
}

/// `along` and `up` run from 0 to 1.
Point place(bool round, double along, double up) {
  if (!round) return {along, 1 - up};
  const double radius = 0.5 - 0.22 * up;
  const double angle = 2 * std::numbers::pi * along;
  return {0.5 + radius * std::sin(angle), 0.5 - radius * std::cos(angle)};
}

}  // namespace

Layout lay_out(const fabric::Topology& topology) {
  const std::vector<Neighbours> near = neighbours_in(topology);
  Nodes levels(near.size(), -1);
  const std::vector<Nodes> rows = rows_of(topology, near, levels);
  Layout layout{.round = std::ranges::any_of(topology.cables, [&](const fabric::Cable& cable) {
                  return levels[cable.a.node] >= 0 && levels[cable.a.node] == levels[cable.b.node];
                })};
  for (std::size_t node = 0; node < near.size(); ++node) {
    layout.nodes.push_back({(node + 0.5) / near.size(), 0.5});
  }
  constexpr double kHostsReach = 0.2;
  for (std::size_t level = 0; level < rows.size(); ++level) {
    const Nodes& row = rows[level];
    const double up = rows.size() == 1 ? 0.5 : kHostsReach + 0.74 * level / (rows.size() - 1);
    layout.widest_row = std::max(layout.widest_row, static_cast<int>(row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      layout.nodes[row[i]] = place(layout.round, (i + 0.5) / row.size(), up);
      const Nodes& hosts = near[row[i]].hosts;
      for (std::size_t k = 0; k < hosts.size(); ++k) {
        layout.nodes[hosts[k]] =
            place(layout.round, (i + 0.05 + 0.9 * (k + 0.5) / hosts.size()) / row.size(),
                  level == 0 ? 0 : up + 0.06);
      }
    }
  }
  return layout;
}

}  // namespace lemni::sim
