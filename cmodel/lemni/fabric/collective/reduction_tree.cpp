#include "lemni/fabric/collective/reduction_tree.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "lemni/common/error.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/switch/tables.hpp"
#include "lemni/transport/formats_commands.hpp"

namespace lemni::fabric {
namespace {

struct Branches {
  int root = 0;
  int height = 0;
  std::map<int, std::set<int>> children;  ///< By switch.
};

link::Lid switch_lid(Fabric& fabric, int node) {
  return {static_cast<std::uint16_t>(
      fabric.switch_registers(node).read(switching::reg("lid").address))};
}

/// Nothing if some host's route does not get there within `most` switches.
std::optional<Branches> follow_routes(Fabric& fabric, std::span<const Endpoint> hosts, int root,
                                      int most) {
  const link::Lid lid = switch_lid(fabric, root);
  if (!lid.is_unicast()) return {};
  Branches branches{.root = root};
  for (Endpoint leaving : hosts) {
    for (int height = 1;; ++height) {
      const auto entry = fabric.peer(leaving);
      if (!entry || height > most || !fabric.topology().nodes[entry->node].is_switch()) return {};
      branches.children[entry->node].insert(entry->port);
      branches.height = std::max(branches.height, height);
      if (entry->node == root) break;
      const std::uint32_t four =
          fabric.switch_registers(entry->node).read(switching::reg("linear").at(lid.value / 4));
      leaving = {entry->node, static_cast<int>(four >> lid.value % 4 * 8 & 0xff)};
      if (leaving.port > fabric.topology().nodes[entry->node].ports()) return {};
    }
  }
  return branches;
}

Branches lowest_tree(Fabric& fabric, std::span<const Endpoint> hosts) {
  const std::vector<Node>& nodes = fabric.topology().nodes;
  std::optional<Branches> best;
  for (int node = 0; node < std::ssize(nodes); ++node) {
    if (!nodes[node].is_switch()) continue;
    const int most = best ? best->height - 1 : static_cast<int>(nodes.size());
    if (auto lower = follow_routes(fabric, hosts, node, most)) best = std::move(lower);
  }
  if (best) return *best;
  throw InputError("a reduction tree needs a switch to which every host has a route");
}

int free_multicast_entry(Fabric& fabric, const Branches& branches) {
  for (int entry = 0;; ++entry) {
    std::uint32_t members = 0;
    for (const auto& [node, children] : branches.children) {
      RegisterBus& tables = fabric.switch_registers(node);
      if (entry >= static_cast<int>(tables.read(switching::reg("built_mlids").address)))
        throw InputError("a reduction tree needs a multicast LID, and none is free");
      for (int word = 0; word <= fabric.topology().nodes[node].ports() / 32; ++word)
        members |= tables.read(switching::reg("multicast").at(entry, word));
    }
    if (members == 0) return entry;
  }
}

void enter_multicast(RegisterBus& tables, int entry, const std::set<int>& ports) {
  for (const int port : ports) {
    const std::uint32_t address = switching::reg("multicast").at(entry, port / 32);
    tables.write(address, tables.read(address) | 1U << port % 32);
  }
  const std::uint32_t top = switching::reg("multicast_top").address;
  tables.write(top, std::max<std::uint32_t>(tables.read(top), switching::kFirstMlid + entry));
}

}  // namespace

TreePlan set_up_tree(Fabric& fabric, std::span<const Endpoint> hosts, std::uint32_t q_key) {
  constexpr std::uint64_t kLinkLocal = 0xfe80ULL << 48;
  constexpr std::uint64_t kTransientGroup = 0xff12ULL << 48;
  const Branches branches = lowest_tree(fabric, hosts);
  const int entry = free_multicast_entry(fabric, branches);
  const link::Lid root = switch_lid(fabric, branches.root);
  const std::uint64_t root_guid = fabric.topology().nodes[branches.root].port_guids[0];
  const auto upward = [&](Endpoint from, link::Lid slid) {
    const std::uint64_t guid = fabric.topology().nodes[from.node].port_guids[from.port];
    return link::ReductionTree{
        .root = root,
        .slid = slid,
        .dlid = root,
        .q_key = q_key,
        .sgid = transport::to_gid({.guid = guid, .prefix = kLinkLocal}),
        .dgid = transport::to_gid({.guid = root_guid, .prefix = kLinkLocal})};
  };

  TreePlan plan{.height = branches.height};
  for (const Endpoint host : hosts) {
    const auto lid = fabric.port_registers(host).read(mgmt::reg("lid").address);
    plan.hosts.push_back(upward(host, {static_cast<std::uint16_t>(lid)}));
  }
  for (const auto& [node, children] : branches.children) {
    enter_multicast(fabric.switch_registers(node), entry, children);
    plan.switches.push_back(
        {node, {children.begin(), children.end()}, upward({node, 0}, switch_lid(fabric, node))});
    if (node == branches.root) std::swap(plan.switches.front(), plan.switches.back());
  }
  plan.switches.front().settings.dlid.value = switching::kFirstMlid + entry;
  plan.switches.front().settings.dgid =
      transport::to_gid({.guid = root_guid, .prefix = kTransientGroup | q_key});
  return plan;
}

}  // namespace lemni::fabric
