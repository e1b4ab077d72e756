#include <bit>
#include <cmath>
#include <deque>
#include <map>

#include "lemni/link/port_state.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/phy/phy_shape.hpp"
#include "tb/bench/nodes/rtl_nodes.hpp"
#include "tb/bench/switch/rtl_switch.hpp"

namespace lemni::tb {
namespace {

/// That of its fastest port, and at least that of 4x EDR.
phy::PhyShape datapath_of(const fabric::Topology& topology, int node) {
  phy::Mode fastest;
  for (const fabric::Cable& cable : topology.cables) {
    if (cable.a.node != node && cable.b.node != node) continue;
    if (data_rate(cable.mode) > data_rate(fastest)) fastest = cable.mode;
  }
  return phy::PhyShape::for_mode(fastest);
}

class SwitchNode final : public fabric::Crossbar {
 public:
  SwitchNode(fabric::Fabric& fabric, int node, const phy::PhyShape& datapath)
      : fabric_(fabric),
        node_(node),
        cycle_(std::llround(1e12 / datapath.core_hz())),
        rtl_({.ports = fabric.topology().nodes[node].ports(),
              .bytes = datapath.bytes,
              .vls = fabric.options().vls,
              .lids = std::max(4096,
                               static_cast<int>(std::bit_ceil(fabric.topology().nodes.size() + 1))),
              .cycles_per_ms = static_cast<int>(datapath.core_hz() / 1000),
              .congestion = true}),
        ports_(rtl_.build().ports + 1) {
    fabric.replace_crossbar(node, *this);
  }

  RegisterBus& registers() override { return rtl_; }

  void inject(int port, fabric::Bytes packet) override {
    rtl_.push(0, std::move(packet), port);
    start_clock();
  }

  void receive(fabric::Delivery packet) override {
    rtl_.push(packet.port(), {packet.bytes().begin(), packet.bytes().end()});
    ports_[packet.port()].entering[packet.vl()].push_back(std::move(packet));
    start_clock();
  }

  void resume(int port) override { show_room(port); }

  void wake() override {
    constexpr int kCyclesBetweenStates = 256;
    if (rtl_.cycles() % kCyclesBetweenStates == 0) show_states();
    rtl_.cycle();
    for (int port = 0; port < std::ssize(ports_); ++port) {
      for (auto& [vl, packets] : ports_[port].entering) {
        while (packets.size() > rtl_.queued(port, vl)) packets.pop_front();
      }
      while (auto departure = rtl_.pop(port)) {
        fabric_.forward({node_, port}, departure->in_port, std::move(departure->bytes));
        show_room(port);
      }
    }
    clocked_ = !rtl_.idle();
    if (clocked_) fabric_.wake_at(edge_ += cycle_, *this);
  }

 private:
  struct PortSide {
    /// They keep their senders' credits until the switch has taken them.
    std::map<link::Vl, std::deque<fabric::Delivery>> entering;
  };

  void start_clock() {
    if (std::exchange(clocked_, true)) return;
    show_states();
    edge_ = std::max(edge_, fabric_.now()) / cycle_ * cycle_ + cycle_;
    fabric_.wake_at(edge_, *this);
  }

  void show_states() {
    for (int port = 1; port < std::ssize(ports_); ++port) {
      const auto state =
          fabric_.port_registers({node_, port}).read(mgmt::reg("port_state").address);
      rtl_.set_active(port, static_cast<link::PortState>(state) == link::PortState::active);
    }
  }

  void show_room(int port) {
    const unsigned open = fabric_.open_vls({node_, port});
    for (std::uint8_t vl = 0; vl < 16; ++vl) {
      if (vl < rtl_.build().vls || vl == 15) rtl_.set_room(port, {vl}, (open >> vl & 1) != 0);
      if (vl >= rtl_.build().vls) continue;
      const auto credits = fabric_.port_registers({node_, port}).read(mgmt::reg("credits").at(vl));
      rtl_.set_starved(port, {vl}, switching::is_starved(static_cast<int>(credits)));
    }
  }

  fabric::Fabric& fabric_;
  int node_;
  fabric::Time cycle_;
  RtlSwitch rtl_;
  std::deque<PortSide> ports_;
  fabric::Time edge_ = 0;
  bool clocked_ = false;
};

}  // namespace

std::unique_ptr<fabric::Crossbar> rtl_switch(fabric::Fabric& fabric, int node) {
  return std::make_unique<SwitchNode>(fabric, node, datapath_of(fabric.topology(), node));
}

}  // namespace lemni::tb
