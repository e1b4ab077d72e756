// Two ends that train over a cable, the near one in lockstep with the RTL.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/phy/twin/training.hpp"
#include "tb/bench/channel/channel.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {

struct TrainingParameters {
  int lanes;
  int serdes_bits;
  Abilities built;
  int cycles_per_ms;
};

/// The training of the PHY's twin, with the ports of ib_training.
struct TrainingPorts : Training {
  explicit TrainingPorts(const TrainingParameters& p)
      : Training({8, p.lanes, p.serdes_bits, p.built, p.cycles_per_ms}), bits(p.serdes_bits) {}

  int bits;
  LaneWords received{};

  void clock() { Training::clock(received); }
  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("speeds_i", in.enabled.speeds);
    pins.input("widths_i", in.enabled.widths);
    pins.input("fecs_i", in.enabled.fecs);
    pins.input("command_i", in.command);
    pins.input("sleep_when_down_i", in.sleep_when_down);
    pins.input("lanes_request_i", in.lanes_request);
    pins.input("lanes_valid_i", in.lanes_valid);
    pins.input("lanes_i", received, {.element_bits = bits});
    pins.input("pcs_locked_i", in.pcs_locked);
    pins.input("pcs_overdue_i", in.pcs_overdue);
    pins.output("lanes_valid_o", out.lanes_valid);
    pins.output("lanes_o", out.lanes, {.element_bits = bits, .when = &out.lanes_valid});
    pins.output("tx_enable_o", out.settings.tx_enable);
    pins.output("rx_invert_o", out.settings.rx_invert);
    pins.output("tx_reverse_o", out.settings.tx_reverse);
    pins.output("rx_reverse_o", out.settings.rx_reverse);
    pins.output("speed_o", out.mode.speed);
    pins.output("width_o", out.mode.width);
    pins.output("fec_o", out.mode.fec);
    pins.output("pcs_enable_o", out.pcs_enable);
    pins.output("state_o", out.state);
    pins.output("link_up_o", out.link_up);
    pins.output("recovered_o", out.recovered);
    pins.output("downed_o", out.downed);
  }
};

inline const std::vector<tb::Fault> kTrainingFaults = {
#include "tests/top/faults/training.inc"
};

inline tb::Design training_design(const TrainingParameters& p) {
  return {.top = "ib_training",
          .parameters = {{"LANES", p.lanes},
                         {"SERDES_BITS", p.serdes_bits},
                         {"SPEEDS", static_cast<int>(p.built.speeds)},
                         {"WIDTHS", static_cast<int>(p.built.widths)},
                         {"FECS", static_cast<int>(p.built.fecs)},
                         {"CYCLES_PER_MS", p.cycles_per_ms}},
          .faults = kTrainingFaults};
}

/// In place of a PCS, each end sends a signature of its mode on each logical lane, and is locked
/// while it receives its own signatures back. So only true agreement brings the link up.
class TrainingRig {
 public:
  static constexpr int kOverdueCycles = 1500;

  struct End {
    End(const TrainingParameters& parameters, int cable_lanes, std::uint64_t seed)
        : lanes(parameters.lanes),
          twin(parameters),
          outgoing(cable_lanes, parameters.serdes_bits, seed) {}

    int lanes;
    TrainingPorts twin;
    channel::Channel outgoing;
    LaneMask clocked = 0xfff;             ///< Receive lanes that deliver words.
    Speed fastest_received = Speed::xdr;  ///< Above this, the cable lets nothing through.
    int good_words = 0;
    int cycles_unlocked = 0;
    int recoveries = 0;
    int downs = 0;
  };

  TrainingRig(const TrainingParameters& near_end, const TrainingParameters& far_end,
              std::uint64_t seed = 1, bool with_rtl = true)
      : near(near_end, std::min(near_end.lanes, far_end.lanes), 2 * seed),
        far(far_end, std::min(near_end.lanes, far_end.lanes), 2 * seed + 1),
        word_bits_(near_end.serdes_bits) {
    if (!with_rtl) return;
    bench.emplace(training_design(near_end), near.twin, seed);
    bench->reset();
  }

  void cycle() {
    line_bits_ += bits_per_cycle;
    const bool word_time = line_bits_ >= word_bits_;
    if (word_time) line_bits_ -= word_bits_;
    carry(near, far, word_time);
    carry(far, near, word_time);
    bench ? bench->cycle() : near.twin.clock();
    far.twin.clock();
    for (End* end : {&near, &far}) {
      end->twin.in.command = PhysicalState::no_change;
      end->recoveries += end->twin.out.recovered;
      end->downs += end->twin.out.downed;
    }
    ++cycles;
  }

  bool run_until(const std::function<bool()>& done, int most_cycles) {
    for (int i = 0; i < most_cycles && !done(); ++i) cycle();
    return done();
  }
  [[nodiscard]] bool both(PhysicalState state) const {
    return near.twin.out.state == state && far.twin.out.state == state;
  }
  /// The mode in which both ends come up.
  std::optional<Mode> train(int most_cycles = 20'000) {
    if (!run_until([this] { return both(PhysicalState::link_up); }, most_cycles)) return {};
    return near.twin.out.mode;
  }

  End near;
  End far;
  std::optional<tb::Lockstep> bench;
  double bits_per_cycle = 2500.0 / 220;  ///< SDR under a core clock of 220 MHz.
  int cycles = 0;

 private:
  static std::uint64_t signature(const End& end, int logical_lane) {
    const Mode& mode = end.twin.out.mode;
    return Random(mask(mode.speed) << 16 | mask(mode.width) << 10 | mask(mode.fec) << 4 |
                  logical_lane)
               .next() &
           low_mask(20);
  }
  static int physical(const End& end, int logical_lane, bool reversed) {
    return reversed ? end.lanes - 1 - logical_lane : logical_lane;
  }

  static bool matches_at_some_offset(std::uint64_t word, std::uint64_t expected) {
    for (int offset = 0; offset < 20; ++offset) {
      if (((word << 20 | word) >> offset & low_mask(20)) == expected) return true;
    }
    return false;
  }

  static bool signatures_match(const End& end) {
    const auto& out = end.twin.out;
    for (int i = 0; i < lanes(out.mode.width); ++i) {
      const int lane = physical(end, i, out.settings.rx_reverse);
      const std::uint64_t inversion = out.settings.rx_invert >> lane & 1 ? low_mask(20) : 0;
      const std::uint64_t word = end.twin.received[lane].get(0, 20) ^ inversion;
      if (!matches_at_some_offset(word, signature(end, i))) return false;
    }
    return out.mode.speed <= end.fastest_received;
  }

  void carry(End& from, End& to, bool word_time) {
    const auto& sender = from.twin.out;
    auto& receiver = to.twin.in;
    const bool sent = sender.pcs_enable ? from.twin.in.lanes_request : sender.lanes_valid;
    from.twin.in.lanes_request = word_time;
    receiver.lanes_valid = sent ? to.clocked & low_mask(to.lanes) : 0;
    if (sent) {
      LaneWords words = sender.lanes;
      if (sender.pcs_enable) words = signatures(from);
      from.outgoing.carry(words, sender.settings.tx_enable, to.twin.received);
      to.good_words = to.twin.out.pcs_enable && signatures_match(to) ? to.good_words + 1 : 0;
    }
    receiver.pcs_locked = to.twin.out.pcs_enable && to.good_words >= 4;
    const bool waiting = to.twin.out.pcs_enable && !receiver.pcs_locked;
    to.cycles_unlocked = waiting ? to.cycles_unlocked + 1 : 0;
    receiver.pcs_overdue = to.cycles_unlocked > kOverdueCycles;
  }

  /// Repeats every 20 bits, so it survives any delay.
  [[nodiscard]] LaneWords signatures(const End& end) const {
    LaneWords words{};
    for (int i = 0; i < lanes(end.twin.out.mode.width); ++i) {
      for (int bit = 0; bit < word_bits_; bit += 20) {
        words[physical(end, i, end.twin.out.settings.tx_reverse)].set(bit, 20, signature(end, i));
      }
    }
    return words;
  }

  int word_bits_;
  double line_bits_ = 0;
};

}  // namespace lemni::phy
