#include "tb/bench/link/link_run.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <filesystem>

#include "cmodel/os/output.hpp"
#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/common/error.hpp"
#include "tb/bench/link/host.hpp"
#include "tb/bench/link/parser_run.hpp"
#include "tb/bench/link/waveform_view.hpp"
#include "tb/flow/synth/synth.hpp"

namespace lemni::cosim {
namespace {

using mgmt::reg;

constexpr int kSkewBits = 600;
constexpr double kBurstPropagation = 0.5;
/// Several times the longest training, and the longest wait for a flow-control packet.
constexpr std::uint64_t kPatienceCycles = 1'000'000;

link::Lid lid_of(int end) { return {static_cast<std::uint16_t>(1 + end)}; }

double default_ber(phy::Fec fec) {
  return phy::is_reed_solomon(fec) ? 1e-5 : fec == phy::Fec::fire ? 1e-8 : 0;
}

top::PortShape shape_for(const RunOptions& options, const std::optional<Replay>& replay) {
  top::PortShape shape{phy::PhyShape::for_mode(options.mode), options.vls};
  shape.phy.bytes = options.bytes.value_or(shape.phy.bytes);
  for (const phy::Width width : phy::kWidths) {
    if (options.lose_lane && width < options.mode.width) shape.phy.abilities.widths |= mask(width);
  }
  if (replay) shape.vls = std::max(shape.vls, replay->vls);
  return shape;
}

tb::Design design_for(const RunOptions& options, const top::PortShape& shape) {
  tb::Design design = port_design(shape);
  design.networks = options.networks;
  design.faults = options.faults;
  design.waveform = !options.fst.empty();
  design.optimize = options.faults.empty();
  if (options.netlist) {
    design.netlist = synth::mapped_netlist(port_design(shape));
    design.optimize = false;
  }
  return design;
}

std::unique_ptr<Traffic> traffic_for(const RunOptions& options, const std::optional<Replay>& replay,
                                     int end) {
  if (replay) return std::make_unique<ReplayTraffic>(replay->packets[end]);
  return std::make_unique<RandomTraffic>(
      RandomTraffic::Mix{options.vls, lid_of(1 - end), options.payload},
      (options.packets + 1 - end) / 2, Random(options.seed).next() + end);
}

class LinkRun {
 public:
  LinkRun(const RunOptions& options, const std::optional<Replay>& replay,
          capture::CaptureWriter* pcap, std::filesystem::path waveform,
          const channel::ErrorModel& errors, Report& report)
      : options_(options),
        waveform_(std::move(waveform)),
        report_(report),
        shape_(shape_for(options, replay)),
        pair_(design_for(options, shape_), shape_, options.ppm, options.seed) {
    pair_.cable().skew(kSkewBits);
    for (int end = 0; end < 2; ++end) {
      pair_.cable().from(end).set_errors(errors);
      if (options.planted) pair_[end].bench.rtl().plant(*options.planted);
      if (options.profile) pair_[end].bench.profile();
      Host& host = hosts_.emplace_back(pair_[end], shape_, traffic_for(options, replay, end),
                                       options.backpressure, Random(~options.seed).next() + end);
      host.on_sent = [this, end](const PacketBytes& packet) {
        report_.directions[end].sent(packet, pair_.cable().seconds());
        last_progress_ = pair_.cycles();
      };
      host.on_delivered = [this, end, pcap](int vl, const PacketBytes& packet) {
        const double now = pair_.cable().seconds();
        report_.directions[1 - end].delivered(vl, packet, now);
        if (pcap != nullptr) pcap->write_packet(packet, std::llround(now * 1e9), 1 - end);
      };
    }
    report_.shape = shape_;
  }

  void run() {
    const auto start = std::chrono::steady_clock::now();
    try {
      pair_.before_edge = [this](int end) { observe(end); };
      configure();
      pair_.before_edge = [this](int end) {
        observe(end);
        hosts_[end].drive();
      };
      if (bring_up() && send_all()) drain();
      read_counters();
    } catch (const tb::Mismatch& mismatch) {
      report_.mismatch = {mismatch.what(), mismatch.module, mismatch.cycle, pair_.last_stepped()};
    }
    report_.cycles = pair_.cycles();
    report_.outputs = pair_[0].bench.outputs_compared();
    report_.bit_errors = pair_.cable().from(0).bit_errors() + pair_.cable().from(1).bit_errors();
    if (options_.profile) {
      report_.profile = {
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          pair_[0].bench.rtl_seconds() + pair_[1].bench.rtl_seconds(),
          pair_[0].bench.twin_seconds() + pair_[1].bench.twin_seconds()};
    }
    if (report_.has_waveform) write_view(options_.fst, shape_, view_seconds_);
    if (on_terminal_) fmt::print(stderr, "\r\033[K");
  }

 private:
  void observe(int end) {
    if (end != options_.fst_port) return;
    const std::uint64_t cycle = pair_[end].bench.cycles_compared();
    if (!options_.fst.empty() && cycle == options_.fst_from_cycle) {
      pair_[end].bench.record(waveform_, options_.fst_cycles);
      report_.has_waveform = true;
      view_seconds_ = pair_.cable().seconds();
    }
    if (on_terminal_ && cycle % 4096 == 0) {
      fmt::print(stderr, "\r{} cycles, {} packets sent", cycle,
                 report_.sum(&Scoreboard::Totals::sent));
    }
  }

  void configure() {
    constexpr std::uint32_t kAllVls = 5;
    for (int end = 0; end < 2; ++end) {
      pair_.write(end, reg("lid"), lid_of(end).value);
      pair_.write(end, reg("any_dlid"), options_.replay.empty() ? 0 : 1);
      pair_.write(end, reg("operational_vls"), kAllVls);
    }
  }

  /// Steps until `done`, which may itself step, or until nothing has been sent for too long.
  template <class Done>
  bool run_until(Done done, const char* failure) {
    last_progress_ = pair_.cycles();
    while (!done()) {
      if (pair_.cycles() - last_progress_ > kPatienceCycles) {
        report_.stuck = failure;
        return false;
      }
      pair_.step();
    }
    return true;
  }

  bool both_active() {
    return pair_[0].twin.state() == link::PortState::active &&
           pair_[1].twin.state() == link::PortState::active;
  }

  /// Of the VL that has the fewest, at either end.
  std::uint64_t least_credits() {
    std::uint64_t least = UINT64_MAX;
    for (int end = 0; end < 2; ++end) {
      for (int vl = 0; vl < shape_.vls; ++vl) {
        least = std::min(least, pair_.read(end, reg("credits"), vl));
      }
    }
    return least;
  }

  bool bring_up() {
    const bool up = run_until([&] { return both_active() && (all_credits_ = least_credits()) > 0; },
                              "the link did not come up");
    if (!up) return false;
    report_.bring_up_cycles = pair_.cycles();
    if (pair_.cycles() < options_.fst_from_cycle + options_.fst_cycles) {
      view_seconds_ = pair_.cable().seconds();
    }
    return true;
  }

  bool send_all() {
    constexpr const char* kFailure = "the ports stopped taking packets";
    for (Host& host : hosts_) host.sending = true;
    if (options_.lose_lane) {
      const auto unsent = [&] { return hosts_[0].unsent() + hosts_[1].unsent(); };
      if (!run_until([&, half = unsent() / 2] { return unsent() <= half; }, kFailure)) return false;
      for (int end = 0; end < 2; ++end) {
        pair_.cable().from(end).set_lane(*options_.lose_lane, channel::LaneState::silent);
      }
      report_.lane_lost = true;
    }
    return run_until([&] { return hosts_[0].all_sent() && hosts_[1].all_sent(); }, kFailure);
  }

  /// Packets on VL15 take no credits, so a last wait gives them time to cross.
  void drain() {
    constexpr int kCrossingEdges = 4000;
    for (Host& host : hosts_) host.stop_stalling();
    const auto settled = [&] {
      for (int edge = 0; edge < kCrossingEdges && report_.dropped() > 0; ++edge) pair_.step();
      return both_active() && least_credits() == all_credits_;
    };
    int in_a_row = 0;
    const auto twice_settled = [&] { return (in_a_row = settled() ? in_a_row + 1 : 0) == 2; };
    report_.credits_returned = run_until(twice_settled, "credits were lost for good");
  }

  void read_counters() {
    report_.final_lanes = pair_.read(0, reg("active_width"));
    for (const mgmt::Register& counter : mgmt::kRegisters) {
      if (counter.access != mgmt::Access::counter) continue;
      for (int index = 0; index < counter.count; ++index) {
        report_.counters[mgmt::counter_index(counter.at(index))] =
            pair_.read(0, counter, index) + pair_.read(1, counter, index);
      }
    }
  }

  const RunOptions& options_;
  std::filesystem::path waveform_;
  Report& report_;
  top::PortShape shape_;
  PortPair pair_;
  std::vector<Host> hosts_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::uint64_t last_progress_ = 0;
  std::uint64_t all_credits_ = 0;
  double view_seconds_ = 0;  ///< Where the waveform gets interesting.
};

}  // namespace

Report run_link(const RunOptions& options) {
  const int lanes = phy::lanes(options.mode.width);
  if (options.lose_lane && (lanes == 1 || *options.lose_lane >= lanes)) {
    throw InputError(lanes == 1 ? "a 1x link has no lane to spare"
                                : fmt::format("this link has lanes 0 to {}", lanes - 1));
  }
  Report report{.mode = options.mode,
                .ber = options.ber.value_or(default_ber(options.mode.fec)),
                .seed = options.seed};
  const bool bursts = options.errors != channel::ErrorKind::random;
  const channel::ErrorModel errors{options.errors, report.ber, bursts ? kBurstPropagation : 0};
  std::optional<Replay> replay;
  if (!options.replay.empty()) replay = load_replay(options.replay);
  (void)channel::ErrorSource(errors, 0);  // refused before a build
  std::optional<os::OutputFile> pcap_file, waveform;
  std::optional<capture::CaptureWriter> pcap;
  if (!options.fst.empty()) {
    check_waveform_path(options.fst);
    waveform.emplace(options.fst);
  }
  if (!options.pcap.empty()) pcap.emplace(pcap_file.emplace(options.pcap).draft());

  std::make_unique<LinkRun>(options, replay, pcap ? &*pcap : nullptr,
                            waveform ? waveform->draft() : "", errors, report)
      ->run();
  if (pcap) pcap->flush();
  if (waveform && report.has_waveform) waveform->commit();
  if (pcap_file) pcap_file->commit();
  if (replay && !report.mismatch) parse_in_rtl(*replay, report);
  return report;
}

}  // namespace lemni::cosim
