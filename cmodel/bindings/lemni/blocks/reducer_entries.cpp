#include "lemni/blocks/widths.hpp"
#include "lemni/switch/twin/reducer_twin.hpp"

namespace lemni::blocks {
namespace {

Instance reducer(Values p) {
  constexpr int kBytes = switching::ReducerShape::kWordBytes;
  const switching::ReducerShape shape{p["PORTS"], p["SLOTS"], p["MTU"]};
  const Widths streams =
      beat_widths(shape.ports * kBytes) | each_of({"tvalid", "tready", "tlast"}, shape.ports);
  return instance_of<switching::ReducerTwin>(
      prefixed("rx_", streams) | prefixed("pass_", streams) | prefixed("tx_", beat_widths(kBytes)) |
          each_of({"children", "ignored", "refused"}, shape.ports) |
          Widths{{"tree", 8 * link::kWireBytes<link::ReductionTree>}},
      shape);
}

}  // namespace

std::vector<Entry> reducer_entries() {
  const switching::ReducerShape usual;
  return {{"ib_reducer",
           {{"PORTS", usual.ports, 2, 63},
            {"SLOTS", usual.slots, 2, 256},
            {"MTU", usual.mtu, 256, 4096}},
           reducer}};
}

}  // namespace lemni::blocks
