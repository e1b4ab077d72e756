// A switch's reducer in a fabric: the untimed rule, with the cycles of ib_reducer.
#pragma once

#include <deque>

#include "lemni/fabric/collective/reduction_tree.hpp"
#include "lemni/switch/reducer.hpp"

namespace lemni::fabric {

/// The clock period of a switch's reducer: that of the switch's fastest clock.
Time reducer_cycle(const Topology& topology, int node);

/// Give it to Fabric::intercept().
class ModelReducer final : public Interceptor {
 public:
  ModelReducer(Fabric& fabric, const TreeSwitch& place, const switching::ReducerShape& shape);

  [[nodiscard]] bool wants(std::span<const std::uint8_t> packet) const override;
  void receive(Delivery packet) override;
  void wake() override;

 private:
  Fabric& fabric_;
  int node_;
  Time cycle_;
  switching::Reducer rule_;
  Time free_at_ = 0;
  std::deque<Bytes> leaving_;
};

}  // namespace lemni::fabric
