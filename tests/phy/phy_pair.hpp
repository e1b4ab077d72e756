// Two PHYs, each in lockstep with its twin, on a cable, with frames running both ways.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>

#include "lemni/phy/twin/phy_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tb/bench/link/cable.hpp"
#include "tests/phy/frame_traffic.hpp"

namespace lemni::test {

inline tb::Design phy_design(const phy::PhyShape& shape) {
  return {"ib_phy",
          {{"BYTES", shape.bytes},
           {"LANES", shape.lanes},
           {"SERDES_BITS", shape.serdes_bits},
           {"SPEEDS", shape.abilities.speeds},
           {"WIDTHS", shape.abilities.widths},
           {"FECS", shape.abilities.fecs},
           {"CYCLES_PER_MS", shape.cycles_per_ms}}};
}

struct EventTotals {
  std::uint64_t corrected = 0;
  std::uint64_t uncorrectable = 0;
  std::uint64_t recovered = 0;
  std::uint64_t downed = 0;
  std::uint64_t prbs_errors = 0;
  /// Symbols or Fire codewords corrected, and bad symbols or headers.
  std::array<std::uint64_t, phy::kMaxLanes> on_lane{};

  void add(const phy::PhyTwin::Outputs& out) {
    const phy::CodingEvents& events = out.events;
    corrected += std::popcount(events.corrected) + std::popcount(events.fire_corrected);
    uncorrectable += std::popcount(events.uncorrectable) + std::popcount(events.fire_uncorrectable);
    recovered += out.recovered;
    downed += out.downed;
    prbs_errors += out.prbs_errors;
    const phy::LaneMask flagged = events.fire_corrected | events.symbol_errors;
    for (int lane = 0; lane < phy::kMaxLanes; ++lane) {
      on_lane[lane] += events.lane_errors[lane] + (flagged >> lane & 1);
    }
  }
};

struct PairOptions {
  std::uint64_t seed = 1;
  double core_hz = 0;  ///< Zero is the shape's own.
  bool rtl = true;     ///< Without it, the twins run alone.
};

class PhyEnd {
 public:
  PhyEnd(const phy::PhyShape& shape, int link_latency, const PairOptions& options)
      : shape(shape), twin(shape), sender(shape.slots(), link_latency), checker(shape.slots()) {
    if (options.rtl) bench_.emplace(phy_design(shape), twin, options.seed + link_latency);
  }

  cosim::Plug plug(double ppm, double core_hz) {
    const auto receive =
        edge("rx_clk_i", "rx_words_i", [this] { twin.clock_rx(low_mask(shape.lanes)); });
    return {shape,
            &twin.out.serdes,
            &twin.in.rx_words,
            edge("tx_clk_i", "", [this] { twin.clock_tx(); }),
            [this, receive] { receive_clocks_run ? receive() : void(); },
            ppm,
            core_hz};
  }

  void cycle() {
    checker.take(twin.out.rx);
    events.add(twin.out);
    const phy::FrameWord next = sender.next(twin.out.tx_request, twin.out.link_up);
    bench_ ? bench_->cycle() : twin.clock();
    twin.in.tx = next;
    twin.in.command = 0;
  }

  phy::PhyShape shape;
  phy::PhyTwin twin;
  FrameSender sender;
  FrameChecker checker;
  EventTotals events;
  bool receive_clocks_run = true;

 private:
  std::function<void()> edge(const char* clock, const char* input, std::function<void()> of_twin) {
    if (!bench_) return of_twin;
    return
        [this, of_twin, domain = bench_->domain(clock, input)] { bench_->edge(domain, of_twin); };
  }

  std::optional<tb::Lockstep> bench_;
};

/// The ends' clocks are 100 ppm fast and 100 ppm slow, and their link layers answer as early and as
/// late as they may.
class PhyPair {
 public:
  static constexpr std::uint8_t kLinkUp = 5;

  PhyPair(const phy::PhyShape& first, const phy::PhyShape& second, const PairOptions& options = {})
      : ends{PhyEnd(first, 1, options), PhyEnd(second, 8, options)},
        cable(ends[0].plug(100, options.core_hz), ends[1].plug(-100, options.core_hz),
              options.seed) {
    reset();
  }

  void reset() {
    for (PhyEnd& end : ends) end.twin.in.rst = true;
    for (int i = 0; i < 2 * cable.reset_cycles(); ++i) step();
    for (PhyEnd& end : ends) end.twin.in.rst = false;
  }

  void step() { ends[cable.next_core_edge()].cycle(); }

  /// Returns whether it came true in time.
  bool run_until(const std::function<bool()>& done, double seconds) {
    const double deadline = cable.seconds() + seconds;
    while (!done() && cable.seconds() < deadline) step();
    return done();
  }

  /// For the time that a lane takes to carry that many bits.
  void run_bits(double bits) {
    run_until([] { return false; }, bits / phy::lane_rate(ends[0].twin.out.serdes.speed));
  }

  [[nodiscard]] bool up() const {
    return ends[0].twin.out.state == kLinkUp && ends[1].twin.out.state == kLinkUp;
  }

  bool wait_for(const phy::Mode& mode) {
    const auto there = [&] {
      return up() && ends[0].twin.mode() == mode && ends[1].twin.mode() == mode;
    };
    return run_until(there, mode.fec == phy::Fec::fire ? 8e-3 : 1e-3);
  }

  void restart_counts() {
    for (PhyEnd& end : ends) {
      end.checker.restart();
      end.events = {};
    }
  }

  void set_errors(const channel::ErrorModel& model) {
    for (const int end : {0, 1}) cable.from(end).set_errors(model);
  }

  std::array<PhyEnd, 2> ends;
  cosim::Cable cable;
};

}  // namespace lemni::test
