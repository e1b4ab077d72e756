// The nodes of a fabric and the cables between them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lemni/phy/link_mode.hpp"

namespace lemni::fabric {

/// A subnet has no more unicast LIDs than this, and a switch no more ports.
inline constexpr int kMostNodes = 0xbfff;
inline constexpr int kMostPorts = 254;

/// In the codes of NodeInfo.
enum class NodeKind : std::uint8_t { adapter = 1, switch_node, router };

/// Ports count from 1. Port 0 is where a switch itself is reached.
struct Endpoint {
  int node = 0;
  int port = 0;

  auto operator<=>(const Endpoint&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Node {
  NodeKind kind = NodeKind::adapter;
  std::string description;
  std::uint64_t guid = 0;
  std::uint64_t system_guid = 0;
  std::uint32_t vendor_id = 0;
  std::uint16_t device_id = 0;
  /// By port, from 0. All the ports of a switch share one; an adapter's entry 0 is unused.
  std::vector<std::uint64_t> port_guids;

  [[nodiscard]] int ports() const { return static_cast<int>(port_guids.size()) - 1; }
  [[nodiscard]] bool is_switch() const { return kind == NodeKind::switch_node; }
};

struct Cable {
  Endpoint a;
  Endpoint b;
  phy::Mode mode;  ///< The best that it carries.
};

struct Topology {
  std::vector<Node> nodes;
  std::vector<Cable> cables;
  /// Where programs run unless told otherwise: the port that the file was made from if it says so,
  /// or else the first adapter with a cable.
  Endpoint home;

  /// The node with this GUID or description, or with this as the first word of its description.
  /// Throws InputError if there is none or more than one.
  [[nodiscard]] int find(std::string_view name) const;
  [[nodiscard]] std::vector<int> find_each(const std::vector<std::string>& names) const;
  /// "NODE" or "NODE:PORT". Without a port: 0 for a switch, else the first port with a cable.
  [[nodiscard]] Endpoint find_endpoint(std::string_view name) const;
  /// "leaf3:7", for messages.
  [[nodiscard]] std::string name(Endpoint endpoint) const;
  /// The ports of adapters that have a cable, in order.
  [[nodiscard]] std::vector<Endpoint> adapter_ports() const;
};

inline constexpr std::string_view kShapes =
    "pair, star:HOSTS, fat-tree:K, torus:XxYxZ and dragonfly+:GROUPSxLEAVESxHOSTS";
Topology make_shape(std::string_view shape, const phy::Mode& mode = {});
bool is_shape(std::string_view text);

/// The output of `ibnetdiscover`, plain or with -p, or of `iblinkinfo`, plain or with -l, or a net
/// file of ibsim. An InputError names `file`, line and cause.
Topology parse_ibnetdiscover(std::string_view text, std::string_view file);

/// A shape, or else the path of a file.
Topology load_topology(const std::string& shape_or_path);

}  // namespace lemni::fabric
