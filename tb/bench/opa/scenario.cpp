#include "tb/bench/opa/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "lemni/common/error.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tb/bench/opa/flow_run.hpp"

namespace lemni::opa {
namespace {

/// They differ only above the 20th bit.
constexpr std::array<Lid, 2> kLids{Lid{0x1abcde}, Lid{0x2abcde}};
constexpr std::uint64_t kMostQuietCycles = 500'000;

/// A port, what it sends, and the cable that leaves it.
struct End {
  End(const Scenario& scenario, int index, Random& seeds)
      : twin(scenario.shape), errors(scenario.errors, seeds.next()), cable(scenario.cable_cycles) {
    twin.in.lid = kLids[index];
    for (const Flow& flow : scenario.flows) {
      assign(twin.in.high, flow.vl, flow.high);
      flows.emplace_back(flow, kLids[index], kLids[1 - index], scenario.strays, seeds.next());
    }
    const std::uint64_t seed = seeds.next();
    if (!scenario.rtl) return;
    const LinkShape& shape = scenario.shape;
    const tb::Design design{.top = "ib_opa_link",
                            .parameters = {{"VLS", shape.vls},
                                           {"BUFFER_BEATS", shape.buffer_beats},
                                           {"REPLAY_LTPS", shape.replay_ltps}},
                            .faults = scenario.faults};
    rtl = std::make_unique<tb::Lockstep>(design, twin, seed);
    if (scenario.planted) rtl->rtl().plant(*scenario.planted);
  }

  void cycle() {
    if (rtl) return rtl->cycle();
    twin.settle();
    twin.clock();
  }

  LinkTwin twin;
  std::unique_ptr<tb::Lockstep> rtl;
  std::vector<FlowRun> flows;
  channel::ErrorSource errors;
  DelayLine<LineWord> cable;
  std::optional<Notice> unhurt_null;  // the LTP that is leaving
};

class Run {
 public:
  explicit Run(const Scenario& scenario)
      : scenario_(scenario),
        random_(scenario.seed),
        ends_{End(scenario, 0, random_), End(scenario, 1, random_)},
        bytes_(scenario.flows.size()) {
    for (const Flow& flow : scenario.flows) report_.flows.push_back({.vl = flow.vl});
  }

  Report run() {
    try {
      bring_up();
      while (!is_done()) step();
      if (report_.delivered == 0) throw std::runtime_error("no packet was delivered");
    } catch (const std::runtime_error& error) {
      report_.failures.emplace_back(error.what());
    }
    for (const End& end : ends_) {
      if (end.rtl) report_.cycles_compared += end.rtl->cycles_compared();
      for (const FlowRun& flow : end.flows) report_.strays += flow.strays_made();
    }
    for (std::size_t i = 0; i < bytes_.size(); ++i) {
      report_.flows[i].gbps = 8 * bytes_[i] / (2 * kCycleNs * std::max(making_cycles_, 1.0));
    }
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool is_making() const { return made_ < scenario_.messages; }
  [[nodiscard]] bool is_done() const {
    return !is_making() && std::ranges::all_of(ends_, [](const End& end) {
      return std::ranges::all_of(end.flows, &FlowRun::is_done);
    });
  }

  // On a clean cable, until every credit has been granted.
  void bring_up() {
    const int cycles = scenario_.shape.vls * scenario_.shape.buffer_beats * 2 / 3 +
                       4 * scenario_.cable_cycles + 100;
    for (int cycle = 0; cycle < cycles; ++cycle) {
      for (End& end : ends_) {
        end.twin.in.rst = cycle < LinkTwin::kResetCycles;
        end.cable.shift(end.twin.in.rst ? LineWord{} : end.twin.line());
        end.cycle();
      }
      connect();
    }
  }

  void connect() {
    for (int from = 0; from < 2; ++from) ends_[1 - from].twin.in.line = ends_[from].cable.output();
  }

  void step() {
    making_cycles_ += is_making();
    for (int index = 0; index < 2; ++index) {
      offer(ends_[index]);
      deliver(ends_[index], ends_[1 - index]);
      count(ends_[index].twin.status());
      transmit(index);
      ends_[index].cycle();
    }
    connect();
    if (++report_.cycles - last_arrival_ > kMostQuietCycles) {
      throw std::runtime_error(fmt::format("nothing arrived in {} cycles", kMostQuietCycles));
    }
  }

  void offer(End& end) {
    Streams& streams = end.twin.in.tx;
    for (std::size_t i = 0; i < end.flows.size(); ++i) {
      if (is_making()) made_ += end.flows[i].make(report_.cycles);
      const std::optional<StreamBeat> beat = end.flows[i].offer();
      const int vl = scenario_.flows[i].vl;
      assign(streams.valid, vl, beat && !random_.chance(scenario_.stalls / 4));
      if (beat) streams.set(vl, *beat);
    }
    end.twin.settle();
    for (std::size_t i = 0; i < end.flows.size(); ++i) {
      if (has(end.twin.tx_ready(), scenario_.flows[i].vl)) end.flows[i].taken();
    }
  }

  void deliver(End& end, End& sender) {
    VlMask unexpected = end.twin.rx().valid;
    for (std::size_t i = 0; i < sender.flows.size(); ++i) {
      const int vl = scenario_.flows[i].vl;
      assign(unexpected, vl, false);
      assign(end.twin.in.rx_ready, vl, !random_.chance(scenario_.stalls));
      if (!has(end.twin.rx().valid & end.twin.in.rx_ready, vl)) continue;
      const StreamBeat beat = end.twin.rx().get(vl);
      last_arrival_ = report_.cycles;
      if (is_making()) bytes_[i] += 8 * (beat.tail + 1);
      if (const auto made = sender.flows[i].arrive(beat)) {
        report_.flows[i].latency.add(report_.cycles - *made);
        ++report_.delivered;
      }
    }
    if (unexpected != 0) throw std::runtime_error("a beat arrived on a VL that has no flow");
  }

  void count(const LinkTwin::Status& status) {
    if (status.failed) throw std::runtime_error("an LTP was wanted that is no longer kept");
    report_.bad_ltps += status.bad_ltp;
    report_.replayed_ltps += status.replayed;
    report_.preemptions += status.preempted;
  }

  void transmit(int index) {
    End& end = ends_[index];
    LineWord line = end.twin.line();
    if (const Flit flit = flit_at(line.word, 0); line.first) {
      end.unhurt_null = flit.kind() == FlitKind::null ? std::optional(flit.notice()) : std::nullopt;
      if (end.unhurt_null && random_.chance(scenario_.null_hits)) {
        line.word.words[0] ^= 1ULL << random_.below(64);
        ++report_.wrong_bits;
      }
    }
    report_.wrong_bits += end.errors.corrupt(line.word.words, kWordBits);
    if (scenario_.meddle) scenario_.meddle(index, report_.cycles, line);
    if (end.unhurt_null && line.word != end.twin.line().word) {
      ++(end.unhurt_null->request ? report_.requests_hit : report_.answers_hit);
      end.unhurt_null.reset();
    }
    end.cable.shift(line);
  }

  const Scenario& scenario_;
  Random random_;
  std::array<End, 2> ends_;
  std::vector<double> bytes_;
  Report report_;
  std::uint64_t made_ = 0;
  std::uint64_t last_arrival_ = 0;
  double making_cycles_ = 0;
};

}  // namespace

Report run_scenario(const Scenario& scenario) {
  if (scenario.errors.ber > kHighestBer) {
    throw InputError(fmt::format("the bit error rate must be at most {}", kHighestBer));
  }
  return Run(scenario).run();
}

}  // namespace lemni::opa
