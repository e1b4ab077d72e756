// The fabric's timing, held against the RTL of the two things that it models: a link and a switch.
#include <gtest/gtest.h>

#include <deque>

#include "fabric/fixed_routes.hpp"
#include "lemni/fabric/traffic.hpp"
#include "lemni/link/packet.hpp"
#include "tb/bench/link/host.hpp"
#include "tb/bench/link/scoreboard.hpp"
#include "tb/bench/nodes/rtl_nodes.hpp"

namespace lemni::fabric {
namespace {

struct Figures {
  double latency_ns;
  double gbps;
};

Figures run_fabric(const Topology& topology, const Workload& workload, bool rtl_switch = false) {
  Fabric fabric(topology, {.vls = 4});
  const auto crossbar = rtl_switch ? tb::rtl_switch(fabric, topology.find("switch0")) : nullptr;
  bring_up(fabric);
  const Outcome outcome = run_traffic(fabric, workload);
  EXPECT_EQ(outcome.delivered, outcome.sent);
  double total = 0;
  for (const double rate : outcome.received_rates) total += rate;
  return {outcome.latencies.mean() / kNanosecond, total / outcome.received_rates.size() / 1e9};
}

/// The same packets as a Sketch's, at least `gap` apart.
class SpacedWrites final : public cosim::Traffic {
 public:
  SpacedWrites(const cosim::Cable& cable, int payload, int packets, double gap)
      : cable_(cable), left_(packets), gap_(gap), payload_(payload) {}

  [[nodiscard]] std::uint64_t remaining() const override { return left_; }
  std::optional<cosim::PacketBytes> next(cosim::VlMask room) override {
    if (left_ == 0 || (room & 1) == 0 || cable_.seconds() < due_) return {};
    due_ = cable_.seconds() + gap_;
    link::Headers headers;
    headers.lrh.dlid = {1};
    headers.bth.opcode = make_opcode(link::Service::uc, link::Operation::write_only);
    headers.reth.va = left_--;
    return link::build(headers, payload_);
  }

 private:
  const cosim::Cable& cable_;
  int left_;
  double gap_;
  double due_ = 0;
  Bytes payload_;
};

class RtlLink {
 public:
  explicit RtlLink(const phy::Mode& mode)
      : shape_{phy::PhyShape::for_mode(mode), 4},
        pair_(cosim::port_design(shape_), shape_, 100, 1) {
    for (int end = 0; end < 2; ++end) pair_.write(end, mgmt::reg("lid"), 1);
  }

  /// The rate is taken between the first delivery and the last.
  Figures run(int payload, int packets, double gap) {
    cosim::Scoreboard board;
    std::vector<double> times;
    std::deque<cosim::Host> hosts;
    for (int end = 0; end < 2; ++end) {
      hosts.emplace_back(
          pair_[end], shape_,
          std::make_unique<SpacedWrites>(pair_.cable(), payload, end == 0 ? packets : 0, gap), 0,
          1);
    }
    hosts[0].on_sent = [&](const Bytes& packet) { board.sent(packet, pair_.cable().seconds()); };
    hosts[1].on_delivered = [&](int vl, const Bytes& packet) {
      board.delivered(vl, packet, times.emplace_back(pair_.cable().seconds()));
    };
    pair_.before_edge = [&](int end) { hosts[end].drive(); };
    for (int step = 0; step < 2'000'000 && std::ssize(times) < packets; ++step) {
      hosts[0].sending = step > 2000 && pair_[1].twin.state() == link::PortState::active;
      pair_.step();
    }
    EXPECT_EQ(board.totals().delivered, packets);
    return {1e9 * board.totals().summed_latency / packets,
            8e-9 * payload * (packets - 1) / (times.back() - times.front())};
  }

 private:
  top::PortShape shape_;
  cosim::PortPair pair_;
};

void expect_link_within_2_percent(const phy::Mode& mode) {
  RtlLink rtl(mode);
  const double slowness = 100e9 / data_rate(mode);
  const auto microseconds = [&](int count) {
    return static_cast<Time>(count * slowness * kMicrosecond);
  };
  for (const int payload : {64, 1024, 4096}) {
    const int packets = static_cast<int>(40 / std::sqrt(slowness)) + 5;
    const double latency = rtl.run(payload, packets, 1.013e-6 * slowness).latency_ns;
    const double gbps = rtl.run(payload, packets * 2000 / payload + 20, 0).gbps;
    const Topology pair = make_shape("pair", mode);
    const Figures light =
        run_fabric(pair, {.payload = payload, .load = 0.002, .duration = microseconds(20'000)});
    const Figures full = run_fabric(pair, {.payload = payload, .duration = microseconds(1000)});
    EXPECT_NEAR(light.latency_ns / latency, 1, 0.02) << payload << ": " << latency << " ns in RTL";
    EXPECT_NEAR(full.gbps / gbps, 1, 0.02) << payload << ": " << gbps << " Gb/s in RTL";
    testing::Test::RecordProperty(
        std::to_string(payload),
        testing::PrintToString(std::vector{latency, light.latency_ns, gbps, full.gbps}));
  }
}

TEST(FabricBesideRtl, A4xEdrLinkHasTheLatencyAndRateOfTwoPorts) {
  expect_link_within_2_percent({});
}

TEST(LongFabricBesideRtl, A1xSdrLinkHasTheLatencyAndRateOfTwoPorts) {
  expect_link_within_2_percent({phy::Speed::sdr, phy::Width::x1, phy::Fec::none});
}

TEST(FabricBesideRtl, ASwitchHasTheLatencyAndThroughputOfItsRtl) {
  const Topology star = make_shape("star:4");
  for (const Workload& workload :
       {Workload{.payload = 64, .load = 0.1, .duration = 20 * kMicrosecond},
        {.payload = 1024, .load = 0.6, .duration = 40 * kMicrosecond},
        {.payload = 4096, .load = 0.6, .duration = 100 * kMicrosecond},
        {.pattern = Pattern::permutation, .duration = 60 * kMicrosecond},
        {.pattern = Pattern::incast, .duration = 60 * kMicrosecond}}) {
    const Figures model = run_fabric(star, workload);
    const Figures rtl = run_fabric(star, workload, true);
    EXPECT_NEAR(model.gbps / rtl.gbps, 1, 0.02) << workload.payload;
    if (workload.pattern != Pattern::incast) {
      EXPECT_NEAR(model.latency_ns / rtl.latency_ns, 1, 0.02) << workload.payload;
    }
    RecordProperty(std::string(kPatternNames[static_cast<int>(workload.pattern)]) +
                       std::to_string(workload.payload),
                   testing::PrintToString(
                       std::vector{rtl.latency_ns, model.latency_ns, rtl.gbps, model.gbps}));
  }
}

}  // namespace
}  // namespace lemni::fabric
