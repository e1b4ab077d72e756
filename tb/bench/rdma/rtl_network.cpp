#include "tb/bench/rdma/rtl_network.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <optional>

#include "lemni/common/error.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/mgmt/registers.hpp"
#include "tb/bench/link/port_pair.hpp"
#include "tb/bench/rdma/hosted_network.hpp"
#include "tb/bench/rdma/rtl_adapter.hpp"

namespace lemni::rdma {
namespace {

class WiredNetwork final : public HostedNetwork {
 public:
  WiredNetwork(const RtlOptions& options, int sides)
      : HostedNetwork(options.tick_cycles, sides), lines_(sides) {
    for (int side = 0; side < sides; ++side) {
      adapters_.emplace_back(memory(side), options_of_side(options, side));
    }
    keep_in_step();
    start_drivers();
  }
  ~WiredNetwork() override { stop_drivers(); }

  AdapterBench& adapter(int side) override { return adapters_.at(side); }
  void deliver(int side, Bytes packet) override { adapters_.at(side).receive(std::move(packet)); }

  void cycle() override {
    const auto now = static_cast<double>(count_cycle());
    for (int side = 0; side < sides(); ++side) {
      // A sleeping adapter has no timer, so it does not miss the cycles.
      if (!adapters_[side].idle()) adapters_[side].cycle();
      carry(side, now);
    }
  }

 private:
  struct Line {
    Bytes packet;
    double ends = 0;
  };
  /// What a port's credits allow of the shortest packets.
  static constexpr std::size_t kMostWaiting = 1024;

  void carry(int side, double now) {
    Line& line = lines_[side];
    while (line.ends < now + 1) {
      if (!line.packet.empty()) sent(side, std::exchange(line.packet, {}));
      for (int other = 0; other < sides(); ++other) {
        if (other != side && adapters_[other].backlog() >= kMostWaiting) return;
      }
      if (!adapters_[side].transmit(line.packet)) return;
      link::fill_crcs(line.packet);
      const std::size_t slots = (line.packet.size() + 7) / 8;
      line.ends = std::max(line.ends, now) + static_cast<double>(8 * slots) / kLineBytesPerCycle;
    }
  }

  std::deque<RtlAdapter> adapters_;
  std::vector<Line> lines_;
};

top::PortShape edr_port() {
  return {phy::PhyShape::for_mode({phy::Speed::edr, phy::Width::x4, phy::Fec::rs528})};
}

tb::Design hca_design(const RtlOptions& options) {
  tb::Design design = transport_design(options);
  design.top = "ib_hca";
  design.parameters.merge(cosim::port_design(edr_port()).parameters);
  design.parameters.erase("BYTES");
  return design;
}

/// ib_hca, with the SerDes side that a cable needs.
class CabledAdapter final : public AdapterBench {
 public:
  CabledAdapter(transport::Dma& memory, const RtlOptions& options)
      : AdapterBench(hca_design(options), "u_transport", memory, options) {}

  cosim::Plug plug(double ppm) {
    return {.shape = shape_,
            .outputs = &outputs_,
            .rx_words = &received_,
            .transmit_edge = [this] { transmit_edge(); },
            .receive_edge = [this] { receive_edge(); },
            .ppm = ppm};
  }
  [[nodiscard]] link::PortState state() const { return static_cast<link::PortState>(state_.get()); }

 private:
  bool sample_link() override {
    outputs_.tx_enable = static_cast<phy::LaneMask>(enable_.get());
    outputs_.speed = static_cast<phy::Speed>(speed_.get());
    return false;
  }
  void pulse(const tb::Signal& clock) {
    for (const std::uint64_t level : {~0ULL, 0ULL}) {
      clock.set(level);
      rtl().eval();
    }
  }
  void transmit_edge() {
    pulse(tx_clock_);
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      std::memcpy(outputs_.tx_words[lane].words.data(), tx_words_.bytes + lane * word_bytes_,
                  word_bytes_);
    }
  }
  void receive_edge() {
    for (int lane = 0; lane < shape_.lanes; ++lane) {
      std::memcpy(rx_words_.bytes + lane * word_bytes_, received_[lane].words.data(), word_bytes_);
    }
    pulse(rx_clock_);
  }

  phy::PhyShape shape_ = edr_port().phy;
  std::size_t word_bytes_ = shape_.serdes_bits / 8;
  phy::SerdesOutputs outputs_;
  phy::LaneWords received_{};
  tb::Signal state_ = rtl().signal("state_o"), speed_ = rtl().signal("speed_o");
  tb::Signal enable_ = rtl().signal("tx_enable_o");
  tb::Signal tx_clock_ = rtl().signal("tx_clk_i"), tx_words_ = rtl().signal("tx_words_o");
  tb::Signal rx_clock_ = rtl().signal("rx_clk_i"), rx_words_ = rtl().signal("rx_words_i");
};

class CabledNetwork final : public HostedNetwork {
 public:
  CabledNetwork(const RtlOptions& options, double ber)
      : HostedNetwork(options.tick_cycles),
        adapters_{CabledAdapter(memory(0), options_of_side(options, 0)),
                  CabledAdapter(memory(1), options_of_side(options, 1))},
        cable_(adapters_[0].plug(0), adapters_[1].plug(kClockOffsetPpm), options.seed) {
    keep_in_step();
    cable_.skew(kLaneSkewBits);
    for (int count = 0; count <= cable_.reset_cycles(); ++count) cycle();
    for (int side = 0; side < 2; ++side) {
      adapters_[side].end_reset();
      adapters_[side].on_sent = [this, side](Bytes packet) {
        link::fill_crcs(packet);
        if (tap) tap(side, packet);
      };
    }
    bring_up();
    for (int side = 0; side < 2; ++side) cable_.from(side).set_errors({.ber = ber});
    start_drivers();
  }
  ~CabledNetwork() override { stop_drivers(); }

  AdapterBench& adapter(int side) override { return adapters_.at(side); }
  void deliver(int /*side*/, Bytes /*packet*/) override {
    throw InputError("a packet cannot be added to a cable");
  }

  void cycle() override {
    count_cycle();
    for (int side = 1; side != 0;) {
      side = cable_.next_core_edge();
      adapters_[side].cycle();
    }
  }

 private:
  static constexpr double kClockOffsetPpm = 100;
  static constexpr int kLaneSkewBits = 600;
  static constexpr std::uint64_t kTrainingCycles = 1'000'000;

  /// The subnet manager's part.
  void bring_up() {
    for (int side = 0; side < 2; ++side) {
      adapters_[side].write(mgmt::reg("lid").address, lid_of(side).value);
    }
    const auto is_active = [](const auto& end) { return end.state() == link::PortState::active; };
    for (; !std::ranges::all_of(adapters_, is_active); cycle()) {
      if (adapters_[0].cycles() > kTrainingCycles) throw std::runtime_error("the link stays down");
      for (CabledAdapter& end : adapters_) {
        if (end.state() == link::PortState::down || is_active(end)) continue;
        end.write(mgmt::reg("port_command").address, static_cast<int>(end.state()) + 1);
      }
    }
  }

  std::array<CabledAdapter, 2> adapters_;
  cosim::Cable cable_;
};

}  // namespace

std::unique_ptr<RtlNetwork> make_rtl_network(const RtlOptions& options, int sides) {
  return std::make_unique<WiredNetwork>(options, sides);
}

std::unique_ptr<RtlNetwork> make_cable_network(const RtlOptions& options, double ber) {
  return std::make_unique<CabledNetwork>(options, ber);
}

}  // namespace lemni::rdma
