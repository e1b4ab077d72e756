// Verilated RTL in place of a node's model. Its ports stay the fabric's. The clock runs only while
// there is work, and a run throws if the RTL ever differs from the model.
#pragma once

#include <memory>

#include "cmodel/runtime/subnet/rtl_factory.hpp"
#include "lemni/fabric/adapter_node.hpp"
#include "lemni/fabric/fabric.hpp"

namespace lemni::tb {

/// ib_switch, which takes over the node's forwarding.
std::unique_ptr<fabric::Crossbar> rtl_switch(fabric::Fabric& fabric, int node);

/// ib_transport, attached to the port; on Ethernet, ib_roce_nic.
std::unique_ptr<fabric::AdapterNode> rtl_adapter(fabric::Fabric& fabric, fabric::Endpoint port,
                                                 transport::Dma& memory,
                                                 const transport::Capacity& capacity = {});

/// Makes the two above for a subnet.
const run::RtlFactory& rtl_factory();

}  // namespace lemni::tb
