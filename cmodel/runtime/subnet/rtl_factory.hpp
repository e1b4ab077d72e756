// How a subnet gets the nodes that run as RTL. The test bench implements it, so the runtime needs
// no Verilator.
#pragma once

#include <memory>
#include <vector>

#include "lemni/fabric/adapter_node.hpp"
#include "lemni/fabric/fabric.hpp"

namespace lemni::run {

class RtlFactory {
 public:
  /// A switch, which takes over the node's forwarding.
  virtual std::unique_ptr<fabric::Crossbar> make_switch(fabric::Fabric& fabric, int node) const = 0;
  /// An adapter, attached to the port.
  virtual std::unique_ptr<fabric::AdapterNode> make_adapter(
      fabric::Fabric& fabric, fabric::Endpoint port, transport::Dma& memory,
      const transport::Capacity& capacity) const = 0;

 protected:
  ~RtlFactory() = default;
};

/// Which nodes of a topology run as RTL, and what makes them.
struct RtlNodes {
  std::vector<int> nodes;
  const RtlFactory* factory = nullptr;
};

}  // namespace lemni::run
