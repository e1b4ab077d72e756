#include "lemni/fabric/collective/reducer_node.hpp"

#include <algorithm>

#include "lemni/fabric/line.hpp"

namespace lemni::fabric {

Time reducer_cycle(const Topology& topology, int node) {
  Time cycle = kForever;
  for (const Cable& cable : topology.cables) {
    if (cable.a.node == node || cable.b.node == node)
      cycle = std::min<Time>(cycle, LineTiming::of(cable.mode).cycle);
  }
  return cycle;
}

ModelReducer::ModelReducer(Fabric& fabric, const TreeSwitch& place,
                           const switching::ReducerShape& shape)
    : fabric_(fabric),
      node_(place.node),
      cycle_(reducer_cycle(fabric.topology(), place.node)),
      rule_(shape) {
  rule_.tree = place.settings;
  for (const int port : place.children) rule_.set_child(port - 1, true);
}

bool ModelReducer::wants(std::span<const std::uint8_t> packet) const {
  return switching::is_contribution(rule_.tree.root, packet);
}

/// The fabric has already allowed for the stream in and for the crossbar. What remains is the
/// reducer's latency, and the stream out to the port, which stores the packet whole.
void ModelReducer::receive(Delivery packet) {
  auto result = rule_.receive(packet.port() - 1, packet.bytes());
  if (!result) return;
  free_at_ = std::max(free_at_, fabric_.now()) +
             cycle_ * switching::ReducerShape::cycles_for(result->size());
  leaving_.push_back(std::move(*result));
  fabric_.wake_at(free_at_ + cycle_ * rule_.shape().latency(), *this);
}

void ModelReducer::wake() {
  fabric_.send({node_, 0}, std::move(leaving_.front()));
  leaving_.pop_front();
}

}  // namespace lemni::fabric
