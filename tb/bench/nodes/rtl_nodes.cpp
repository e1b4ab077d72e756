#include "tb/bench/nodes/rtl_nodes.hpp"

namespace lemni::tb {
namespace {

class VerilatedNodes final : public run::RtlFactory {
  std::unique_ptr<fabric::Crossbar> make_switch(fabric::Fabric& fabric, int node) const override {
    return rtl_switch(fabric, node);
  }
  std::unique_ptr<fabric::AdapterNode> make_adapter(
      fabric::Fabric& fabric, fabric::Endpoint port, transport::Dma& memory,
      const transport::Capacity& capacity) const override {
    return rtl_adapter(fabric, port, memory, capacity);
  }
};

}  // namespace

const run::RtlFactory& rtl_factory() {
  static const VerilatedNodes factory;
  return factory;
}

}  // namespace lemni::tb
