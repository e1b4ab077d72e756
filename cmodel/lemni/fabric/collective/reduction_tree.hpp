// Lays a reduction tree over the routes that a subnet manager has made.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lemni/fabric/fabric.hpp"
#include "lemni/link/reduction_header.hpp"

namespace lemni::fabric {

struct TreeSwitch {
  int node = 0;
  std::vector<int> children;  ///< Its ports, in rising order.
  link::ReductionTree settings;
};

struct TreePlan {
  std::vector<TreeSwitch> switches;  ///< The root is first.
  std::vector<link::ReductionTree> hosts;
  int height = 0;  ///< The most switches from a host to the root, with the root.
};

/// The tree is the union of the hosts' routes to the root: the switch whose farthest host is
/// nearest. Results come down it by the first multicast LID that its switches have free, which this
/// enters in their tables. Throws InputError if there is no such switch or LID.
TreePlan set_up_tree(Fabric& fabric, std::span<const Endpoint> hosts, std::uint32_t q_key);

}  // namespace lemni::fabric
