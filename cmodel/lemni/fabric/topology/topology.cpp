#include "lemni/fabric/topology/topology.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::fabric {
namespace {

constexpr std::size_t kMostTopologyMib = 512;

template <class Number>
bool is_number(std::string_view text, Number& value, int base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc{} && end == text.end();
}

/// 0x2c9, or as ibnetdiscover names a node: S-00000000000002c9.
std::uint64_t guid_in(std::string_view name) {
  std::uint64_t guid = 0;
  for (const std::string_view prefix : {"0x", "s-", "h-", "r-"}) {
    if (name.starts_with(prefix) && is_number(name.substr(2), guid, 16)) return guid;
  }
  return 0;
}

std::vector<int> nodes_called(const std::vector<Node>& nodes, std::string_view name) {
  const std::string lower = lower_case(name);
  const std::uint64_t guid = guid_in(lower);
  const std::function<bool(const Node&)> ways[] = {
      [&](const Node& node) { return node.description == name; },
      [&](const Node& node) {
        return guid != 0 && (node.guid == guid || std::ranges::count(node.port_guids, guid) > 0);
      },
      [&](const Node& node) { return lower_case(node.description) == lower; },
      [&](const Node& node) { return lower_case(node.description).starts_with(lower + ' '); }};
  std::vector<int> found;
  for (const auto& matches : ways) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (matches(nodes[node])) found.push_back(static_cast<int>(node));
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

int Topology::find(std::string_view name) const {
  const std::vector<int> found = nodes_called(nodes, name);
  if (found.empty()) {
    throw InputError(fmt::format("no node is called {}; give a GUID, or a description such as {}",
                                 quote(name, 64), quote(nodes[home.node].description, 64)));
  }
  if (found.size() > 1) {
    const Node& first = nodes[found.front()];
    throw InputError(fmt::format("{} nodes are called {}; name one in full, as {}, or as {:#x}",
                                 found.size(), quote(name, 64), quote(first.description, 64),
                                 first.guid));
  }
  return found.front();
}

std::vector<int> Topology::find_each(const std::vector<std::string>& names) const {
  std::vector<int> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(find(name));
  return found;
}

Endpoint Topology::find_endpoint(std::string_view name) const {
  // Descriptions of real switches hold colons too.
  const std::size_t colon = name.rfind(':');
  int port = 0;
  if (colon != name.npos && is_number(name.substr(colon + 1), port, 10) &&
      nodes_called(nodes, name).empty()) {
    const int node = find(name.substr(0, colon));
    const int first = nodes[node].is_switch() ? 0 : 1;
    if (port >= first && port <= nodes[node].ports()) return {node, port};
    throw InputError(fmt::format("{} has no port {}; its ports are {} to {}",
                                 quote(nodes[node].description, 64), port, first,
                                 nodes[node].ports()));
  }
  const int node = find(name);
  if (nodes[node].is_switch()) return {node, 0};
  port = nodes[node].ports();
  for (const Cable& cable : cables) {
    for (const Endpoint end : {cable.a, cable.b}) {
      if (end.node == node) port = std::min(port, end.port);
    }
  }
  return {node, port};
}

std::string Topology::name(Endpoint endpoint) const {
  const Node& node = nodes[endpoint.node];
  if (node.description.empty()) return fmt::format("{:#x}:{}", node.guid, endpoint.port);
  return fmt::format("{}:{}", node.description, endpoint.port);
}

std::vector<Endpoint> Topology::adapter_ports() const {
  std::vector<Endpoint> ports;
  for (const Cable& cable : cables) {
    for (const Endpoint end : {cable.a, cable.b}) {
      if (nodes[end.node].kind == NodeKind::adapter) ports.push_back(end);
    }
  }
  std::ranges::sort(ports);
  return ports;
}

Topology load_topology(const std::string& shape_or_path) {
  if (is_shape(shape_or_path)) return make_shape(shape_or_path);
  if (shape_or_path != "-" && !std::filesystem::exists(shape_or_path)) {
    throw InputError(fmt::format("{} is neither a file nor a shape; the shapes are {}",
                                 quote(shape_or_path, 200), kShapes));
  }
  return parse_ibnetdiscover(read_text(shape_or_path, kMostTopologyMib), shape_or_path);
}

}  // namespace lemni::fabric
