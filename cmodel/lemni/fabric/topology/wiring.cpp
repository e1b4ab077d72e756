#include "lemni/fabric/topology/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_set>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::fabric {

void Wiring::fail(int line, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", file_, line, cause));
}

Node* Wiring::find(const std::string& name) {
  const auto found = numbers_.find(lower_case(name));
  return found == numbers_.end() ? nullptr : &topology_.nodes[found->second];
}

Node& Wiring::add_node(int line, const std::string& name, Node node) {
  const auto [entry, is_new] = numbers_.emplace(lower_case(name), topology_.nodes.size());
  if (!is_new) {
    throw InputError(fmt::format("node {} was already defined on line {}", quote(name, 64),
                                 node_lines_[entry->second]));
  }
  if (entry->second == kMostNodes) throw InputError(fmt::format("more than {} nodes", kMostNodes));
  node_lines_.push_back(line);
  return topology_.nodes.emplace_back(std::move(node));
}

void Wiring::add_cable(int line, Plug from, Plug to, const Rate& rate) {
  mentions_.push_back({line, std::move(from), std::move(to), rate});
}

Endpoint Wiring::resolve(int line, const Plug& plug) {
  Node* node = find(plug.node);
  if (node == nullptr) {
    fail(line, fmt::format("this cable leads to {}, which the file does not define; is the file "
                           "cut short?",
                           quote(plug.node, 64)));
  }
  if (plug.port < 1 || plug.port > node->ports()) {
    fail(line, fmt::format("{} has no port {}; its ports are 1 to {}", quote(plug.node, 64),
                           plug.port, node->ports()));
  }
  if (std::uint64_t& guid = node->port_guids[plug.port]; plug.guid != 0 && !node->is_switch()) {
    if (guid != 0 && guid != plug.guid) {
      fail(line, fmt::format("port {} of {} has GUID {:#x} here, but {:#x} earlier", plug.port,
                             quote(plug.node, 64), plug.guid, guid));
    }
    guid = plug.guid;
  }
  return {static_cast<int>(node - topology_.nodes.data()), plug.port};
}

void Wiring::narrow(Rate& rate, const Mention& mention) const {
  // The ends of a real FDR10 link can differ: one that does not know the speed reports QDR.
  const std::optional<phy::Mode>& mode = mention.rate.mode;
  if (mode && (!rate.mode || data_rate(*mode) > data_rate(*rate.mode))) rate.mode = mode;
  for (const auto mask : {&Rate::widths, &Rate::speeds}) {
    if (mention.rate.*mask == 0) continue;
    rate.*mask = mention.rate.*mask & (rate.*mask != 0 ? rate.*mask : ~0U);
    if (rate.*mask == 0) fail(mention.line, "the two ends of this cable have no rate in common");
  }
}

phy::Mode Wiring::mode_of(const Rate& rate, int line) const {
  if (rate.mode || (rate.widths == 0 && rate.speeds == 0)) return rate.mode.value_or(phy::Mode{});
  phy::Abilities both{.fecs = phy::Abilities::all().fecs};
  if (rate.widths != 0) both.widths = rate.widths;
  if (rate.speeds != 0) both.speeds = rate.speeds;
  const std::optional<phy::Mode> best = best_mode(both);
  if (!best) fail(line, "none of this cable's speeds runs at any of its widths");
  return {best->speed, best->width, default_fec(best->speed)};
}

void Wiring::join_cables() {
  struct Use {
    Endpoint peer;
    const Mention* first;
    std::size_t cable;
  };
  std::map<Endpoint, Use> uses;
  std::vector<Rate> rates;
  for (const Mention& mention : mentions_) {
    const Endpoint a = resolve(mention.line, mention.from);
    const Endpoint b = resolve(mention.line, mention.to);
    if (a == b) fail(mention.line, "this cable joins a port to itself");
    for (const auto& [here, there] : {std::pair{a, b}, std::pair{b, a}}) {
      const Use& use =
          uses.insert({here, {there, &mention, topology_.cables.size()}}).first->second;
      if (use.peer == there) continue;
      fail(mention.line, fmt::format("{} already has a cable to {}, from line {}",
                                     quote(topology_.name(here), 80),
                                     quote(topology_.name(use.peer), 80), use.first->line));
    }
    const Use& use = uses.at(a);
    if (use.first == &mention) topology_.cables.push_back({a, b, {}});
    rates.resize(topology_.cables.size());
    narrow(rates[use.cable], mention);
  }
  for (const auto& [end, use] : uses) {
    topology_.cables[use.cable].mode = mode_of(rates[use.cable], use.first->line);
  }
}

void Wiring::settle_guids() {
  std::unordered_map<std::uint64_t, int> node_guids;
  std::unordered_map<std::uint64_t, int> port_guids;
  const auto claim = [&](auto& owners, std::uint64_t guid, int line) {
    const auto [owner, is_new] = owners.emplace(guid, line);
    if (is_new) return;
    fail(line, fmt::format("GUID {:#x} is also used by the node on line {}", guid, owner->second));
  };
  std::unordered_set<std::uint64_t> given;
  for (const Node& node : topology_.nodes) {
    given.insert(node.guid);
    given.insert(node.port_guids.begin(), node.port_guids.end());
  }
  // These are locally administered. A file that was made inside a run has some of them already.
  auto spare = [&, guid = std::uint64_t{0x024c'454d'8000'0000}]() mutable {
    for (++guid; given.contains(guid);) ++guid;
    return guid;
  };
  for (std::size_t number = 0; number < topology_.nodes.size(); ++number) {
    Node& node = topology_.nodes[number];
    if (node.guid == 0) node.guid = spare();
    if (node.system_guid == 0) node.system_guid = node.guid;
    claim(node_guids, node.guid, node_lines_[number]);
    if (node.is_switch()) {
      const std::uint64_t shared = node.port_guids[0] != 0 ? node.port_guids[0] : node.guid;
      std::ranges::fill(node.port_guids, shared);
      claim(port_guids, shared, node_lines_[number]);
      continue;
    }
    for (int port = 1; port <= node.ports(); ++port) {
      if (node.port_guids[port] == 0) node.port_guids[port] = spare();
      claim(port_guids, node.port_guids[port], node_lines_[number]);
    }
  }
}

void Wiring::choose_home(std::uint64_t port_guid) {
  const std::vector<Endpoint> adapters = topology_.adapter_ports();
  if (adapters.empty()) {
    fail(node_lines_.back(), "the file ends with no adapter that has a cable; is it cut short?");
  }
  const auto named = std::ranges::find(adapters, port_guid, [&](Endpoint end) {
    return topology_.nodes[end.node].port_guids[end.port];
  });
  topology_.home = named == adapters.end() ? adapters.front() : *named;
}

void Wiring::check_connected() const {
  std::vector<int> parents(topology_.nodes.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](int node) {
    while (parents[node] != node) node = parents[node] = parents[parents[node]];
    return node;
  };
  for (const Cable& cable : topology_.cables) parents[root(cable.a.node)] = root(cable.b.node);
  for (int node = 0; node < std::ssize(parents); ++node) {
    if (root(node) == root(topology_.home.node)) continue;
    fail(node_lines_[node],
         fmt::format("no path of cables joins {} to {}",
                     quote(topology_.nodes[node].description, 64),
                     quote(topology_.nodes[topology_.home.node].description, 64)));
  }
}

Topology Wiring::finish(std::uint64_t home_port_guid) {
  if (empty()) fail(1, "no nodes; this should be the output of ibnetdiscover or iblinkinfo");
  join_cables();
  settle_guids();
  choose_home(home_port_guid);
  check_connected();
  return std::move(topology_);
}

}  // namespace lemni::fabric
