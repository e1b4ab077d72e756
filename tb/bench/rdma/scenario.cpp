#include "tb/bench/rdma/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cmodel/os/output.hpp"
#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/check/monitor.hpp"
#include "lemni/common/error.hpp"
#include "lemni/link/packet.hpp"
#include "tb/report/report.hpp"

namespace lemni::rdma {
namespace {

/// Counts, checks and records what the adapters send.
class Watcher {
 public:
  Watcher(const Scenario& scenario, ScenarioReport& report)
      : report_(report), monitor_({[this](const check::Finding& found) { note(found); }}) {
    if (scenario.pcap.empty()) return;
    records_frames_ = scenario.medium == Medium::ethernet;
    capture_.emplace(file_.emplace(scenario.pcap).draft(),
                     records_frames_ ? capture::Link::ethernet : capture::Link::infiniband);
  }

  void see_frame(const Bytes& frame, std::uint64_t time_ns) {
    if (capture_) capture_->write_frame(frame, time_ns);
  }

  void see(int side, const Bytes& packet, std::uint64_t time_ns) {
    const int direction = side % 2;  // a capture knows two
    if (capture_ && !records_frames_) capture_->write_packet(packet, time_ns, direction);
    monitor_.packet(packet, {++report_.packets, time_ns, static_cast<unsigned>(direction)});
    ++opcodes_[link::parse(packet).headers.bth.opcode];
  }

  void finish() {
    if (capture_) capture_->flush();
    if (file_) file_->commit();
    for (const auto& [opcode, count] : opcodes_)
      report_.work.coverage[link::opcode_name(opcode)] = count;
    for (const check::Topic topic :
         {check::Topic::retransmission, check::Topic::sequence_nak, check::Topic::rnr_nak}) {
      report_.work.coverage[std::string(name(topic))] = monitor_.summary().count(topic);
    }
  }

 private:
  void note(const check::Finding& found) {
    if (!is_rule(found.topic) || !report_.failures.empty()) return;
    report_.failures.push_back(fmt::format("packet {} breaks the rule {}: {}", found.packet,
                                           name(found.topic), found.reason));
  }

  ScenarioReport& report_;
  check::Monitor monitor_;
  std::optional<os::OutputFile> file_;
  std::optional<capture::CaptureWriter> capture_;
  bool records_frames_ = false;
  std::map<std::uint8_t, std::uint64_t> opcodes_;
};

/// Twice the time that stalls add to emptying a full receive buffer into memory.
std::uint64_t slow_settle_ns(const RtlOptions& options) {
  constexpr double kRows = 1024, kTickNs = 4096;
  const double stalls = options.memory.stalls;
  return static_cast<std::uint64_t>(2 * kRows * stalls / (1 - stalls) * kTickNs /
                                    options.tick_cycles);
}

void run_on(Network& network, const Scenario& scenario, Watcher& watcher, ScenarioReport& report) {
  network.tap = [&](int side, const Bytes& packet) { watcher.see(side, packet, network.now_ns()); };
  const FaultyWire wire(network, scenario.faults, scenario.work.seed);
  WorkloadSpec work = scenario.work;
  work.settle_ns = std::max(work.settle_ns, slow_settle_ns(scenario.adapters));
  work.lossy = scenario.faults.any() || scenario.ber > 0;
  if (scenario.medium == Medium::ethernet) {
    const EthernetOptions& ethernet = scenario.ethernet;
    work.lossy = work.lossy || ethernet.damage > 0 || !ethernet.pfc;
  }
  report.work = run_workload(network, work);
  if (!report.work.failure.empty()) report.failures.push_back(report.work.failure);
  if (!scenario.faults.any()) return;
  report.work.coverage["packets lost"] = wire.lost;
  report.work.coverage["packets repeated"] = wire.repeated;
  report.work.coverage["packets reordered"] = wire.reordered;
}

std::unique_ptr<Network> rtl_network_of(const Scenario& scenario, const RtlOptions& options,
                                        Watcher& watcher) {
  if (scenario.medium == Medium::cable) return make_cable_network(options, scenario.ber);
  if (scenario.medium == Medium::wire) return make_rtl_network(options, scenario.sides);
  auto network = make_ethernet_network(options, scenario.ethernet);
  network->frame_tap = [&watcher, &clock = *network](int /*side*/, const Bytes& frame) {
    watcher.see_frame(frame, clock.now_ns());
  };
  return network;
}

}  // namespace

ScenarioReport run_scenario(const Scenario& scenario) {
  if (scenario.medium != Medium::cable && scenario.ber > 0) {
    throw InputError("only a cable has a bit error rate");
  }
  ScenarioReport report{scenario.medium, scenario.work.seed, scenario.work.messages};
  Watcher watcher(scenario, report);
  RtlOptions options = scenario.adapters;
  options.seed = scenario.work.seed;
  if (scenario.work.dc + scenario.work.rd != 0) options.capacity.dynamic = true;
  report.sides = scenario.sides;
  if (scenario.medium == Medium::model) {
    run_on(*make_model_network(options.capacity, scenario.sides), scenario, watcher, report);
  } else {
    const auto network = rtl_network_of(scenario, options, watcher);
    try {
      run_on(*network, scenario, watcher, report);
      report.work.coverage.merge(network->counters());
    } catch (const InputError&) {
      throw;
    } catch (const std::runtime_error& fault) {
      // The RTL left the model, or broke an assertion or a rule of its buses.
      report.failures.emplace_back(fault.what());
    }
    for (int side = 0; side < network->sides(); ++side) {
      report.cycles = std::max(report.cycles, network->adapter(side).cycles());
      report.events += network->adapter(side).events();
    }
  }
  watcher.finish();
  if (report.failures.empty() && !report.work.any_arrived)
    report.failures.emplace_back("no message was delivered");
  return report;
}

std::string ScenarioReport::text() const {
  constexpr const char* kMedia[] = {
      "RTL adapters on a 4x EDR cable", "RTL transports on a wire of packets",
      "models on a wire of packets", "RTL RoCEv2 adapters on 100 Gb/s Ethernet"};
  std::string text =
      fmt::format("{} {}, seed {}\n{} messages of {} bytes in all, in {} packets\n",
                  sides == 2 ? "Two" : std::to_string(sides), kMedia[static_cast<int>(medium)],
                  seed, work.messages, work.bytes, packets);
  if (medium != Medium::model)
    text += fmt::format("{} cycles; {} events held to the model\n", cycles, events);
  text += "\n";
  for (const auto& [what, count] : work.coverage) text += fmt::format("{:>10}  {}\n", count, what);
  return text + "\n" +
         tb::verdict(failures, "Every reliable message arrived once, whole and in order.");
}

std::string ScenarioReport::json() const {
  const tb::Json json{{"seed", seed},        {"messages", messages}, {"completed", work.messages},
                      {"bytes", work.bytes}, {"packets", packets},   {"cycles", cycles},
                      {"events", events},    {"failures", failures}, {"coverage", work.coverage}};
  return tb::json_text(json);
}

}  // namespace lemni::rdma
