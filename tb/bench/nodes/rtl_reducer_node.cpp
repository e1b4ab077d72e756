#include "tb/bench/nodes/rtl_reducer_node.hpp"

#include <utility>

#include "lemni/fabric/collective/reducer_node.hpp"
#include "tb/bench/switch/rtl_reducer.hpp"

namespace lemni::tb {
namespace {

class ReducerNode final : public fabric::Interceptor {
 public:
  ReducerNode(fabric::Fabric& fabric, const fabric::TreeSwitch& place,
              const switching::ReducerShape& shape)
      : fabric_(fabric),
        place_(place),
        cycle_(reducer_cycle(fabric.topology(), place.node)),
        rtl_(shape) {
    rtl_.twin.in.tree = switching::ReducerTwin::to_bits(place.settings);
    for (const int port : place.children) rtl_.twin.in.children |= switching::bit(port - 1);
  }

  [[nodiscard]] bool wants(std::span<const std::uint8_t> packet) const override {
    return switching::is_contribution(place_.settings.root, packet);
  }

  void receive(fabric::Delivery packet) override {
    rtl_.push(packet.port() - 1, {packet.bytes().begin(), packet.bytes().end()});
    if (!std::exchange(clocked_, true)) await_edge();
  }

  void wake() override {
    rtl_.cycle();
    if (auto packet = rtl_.pop()) fabric_.send({place_.node, 0}, std::move(*packet));
    clocked_ = !rtl_.idle();
    if (clocked_) await_edge();
  }

 private:
  void await_edge() { fabric_.wake_at(fabric_.now() / cycle_ * cycle_ + cycle_, *this); }

  fabric::Fabric& fabric_;
  fabric::TreeSwitch place_;
  fabric::Time cycle_;
  RtlReducer rtl_;
  bool clocked_ = false;
};

}  // namespace

std::unique_ptr<fabric::Interceptor> rtl_reducer(fabric::Fabric& fabric,
                                                 const fabric::TreeSwitch& place,
                                                 const switching::ReducerShape& shape) {
  return std::make_unique<ReducerNode>(fabric, place, shape);
}

}  // namespace lemni::tb
