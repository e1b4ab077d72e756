// The traffic of an incast, on any link.
#include "tb/tools/sim/incast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/transport/formats_congestion.hpp"
#include "lemni/transport/operations.hpp"

namespace lemni::sim {
namespace {

using fabric::Time;

/// How often the hosts look at their completions.
constexpr Time kIncastStep = transport::kPaceTickNs * fabric::kNanosecond;
constexpr std::uint64_t kLargestIncastMessage = 1 << 24;

/// One RC connection that writes the same buffer again and again.
class WritingFlow {
 public:
  WritingFlow(run::Subnet& subnet, const Incast& incast, const PathOf& path_of,
              fabric::Endpoint from, fabric::Endpoint to)
      : message_(incast.message),
        packets_(transport::packets_of(message_, incast.mtu)),
        depth_(std::clamp<std::uint32_t>((1 << 18) / message_, 4, 256)),
        sender_(subnet, from, message_, depth_),
        receiver_(subnet, to, message_, depth_),
        registers_(&subnet.transport(from)),
        name_(subnet.fabric().topology().name(from)) {
    sender_.driver->connect_qp(
        sender_.qp, {.path = path_of(from, to), .mtu = incast.mtu, .dest_qp = receiver_.qp});
    receiver_.driver->connect_qp(
        receiver_.qp, {.path = path_of(to, from), .mtu = incast.mtu, .dest_qp = sender_.qp});
  }

  /// Takes its completions, and posts as much as it has been given and has room for.
  void serve(double more_bytes, std::vector<std::string>& errors) {
    while (const auto done = sender_.driver->poll(sender_.cq)) {
      --outstanding_;
      if (done->status == host::Status::success || std::exchange(failed_, true)) continue;
      errors.push_back(
          fmt::format("a write of {} ended with: {}", name_, host::name(done->status)));
    }
    given_ = std::min<double>(given_ + more_bytes, 1.0 * depth_ * message_);
    const host::Sge source{sender_.buffer, message_, sender_.key};
    const host::SendRequest write{.opcode = host::SendOpcode::write,
                                  .sges = {&source, 1},
                                  .remote_address = receiver_.buffer,
                                  .remote_key = receiver_.key};
    for (; !failed_ && given_ >= message_ && outstanding_ < depth_; given_ -= message_) {
      outstanding_ += sender_.driver->post_send(sender_.qp, write) ? 1 : 0;
    }
  }
  void stop() { given_ = 0; }
  [[nodiscard]] bool idle() const { return outstanding_ == 0; }

  /// Of those that have arrived since the last call, which must be fewer than 2^24 packets ago.
  double take_bytes() {
    const link::Psn psn = receiver_.driver->query_qp(receiver_.qp).receive_psn;
    const std::uint32_t packets =
        (psn.value - std::exchange(psn_, psn).value) % link::Psn::kModulus;
    return 1.0 * packets * message_ / packets_;
  }
  std::uint32_t take_cnps() {
    const std::uint32_t address = address_of(transport::CongestionRegister::becns);
    const std::uint32_t count = registers_->read(address);
    registers_->write(address, 0);
    return count;
  }

 private:
  struct Side {
    Side(run::Subnet& subnet, fabric::Endpoint port, std::uint32_t bytes, std::uint32_t depth)
        : driver(&subnet.driver(port)),
          pd(driver->allocate_pd()),
          cq(driver->create_cq(depth)),
          buffer(subnet.memory(port).allocate(bytes)),
          key(driver->register_region({pd, host::kAllAccess, buffer, bytes})),
          qp(driver->create_qp({host::QpType::rc, pd, cq, cq, {}, depth})) {}

    host::Driver* driver;
    host::Pd pd;
    host::Cqn cq;
    std::uint64_t buffer;
    host::Key key;
    host::Qpn qp;
  };

  std::uint32_t message_, packets_, depth_;
  Side sender_, receiver_;
  RegisterBus* registers_;
  std::string name_;
  double given_ = 0;
  std::uint32_t outstanding_ = 0;
  link::Psn psn_;
  bool failed_ = false;
};

/// The first flow is the bystander.
IncastRates measure_incast(fabric::Fabric& fabric, const Incast& incast, double bystander_bits,
                           std::span<WritingFlow> flows, std::vector<std::string>& errors) {
  constexpr int kLatestStart = 32, kStepsBetweenCounts = 16384, kPatience = 2'000'000;
  constexpr double kStepSeconds = kIncastStep * 1e-12, kAnyAmount = 1e18;
  Random random(incast.seed);
  std::vector<std::int64_t> starts(flows.size());
  for (std::int64_t& start : starts) start = random.between(0, kLatestStart);
  const double offered = incast.bystander_load < 1 ? bystander_bits / 8 * kStepSeconds : kAnyAmount;

  // Starting on a tick makes the run independent of how long management took.
  Time now = (fabric.now() / kIncastStep + 1) * kIncastStep;
  fabric.run_until(now);
  const std::int64_t steps = std::max<std::int64_t>(incast.duration / kIncastStep, 4);
  const std::int64_t unmeasured = steps / 4;
  std::vector<double> bytes(flows.size());
  const auto pauses = [&] {
    return count_on_all_ports(fabric, &fabric::EthernetCounters::pause_frames);
  };
  std::uint64_t pause_frames = 0;
  for (std::int64_t step = 1; step <= steps; ++step) {
    for (std::size_t each = 0; each < flows.size(); ++each) {
      if (step > starts[each]) flows[each].serve(each == 0 ? offered : kAnyAmount, errors);
    }
    fabric.run_until(now += kIncastStep);
    if (step == unmeasured || step == steps) pause_frames = pauses() - pause_frames;
    if (step != unmeasured && step != steps && step % kStepsBetweenCounts != 0) continue;
    for (std::size_t each = 0; each < flows.size(); ++each) {
      const double arrived = flows[each].take_bytes();
      if (step > unmeasured) bytes[each] += arrived;
    }
  }

  for (WritingFlow& flow : flows) flow.stop();
  for (int step = 0; !std::ranges::all_of(flows, &WritingFlow::idle); ++step) {
    if (step == kPatience) {
      errors.emplace_back("some writes had not ended two seconds after the last was posted");
      break;
    }
    fabric.run_until(now += kIncastStep);
    for (WritingFlow& flow : flows) flow.serve(0, errors);
  }

  for (double& each : bytes) each *= 8 / (static_cast<double>(steps - unmeasured) * kStepSeconds);
  IncastRates rates{bytes[0], {bytes.begin() + 1, bytes.end()}};
  rates.pause_frames = pause_frames;
  for (WritingFlow& flow : flows) rates.cnps += flow.take_cnps();
  return rates;
}

void check_incast(const Incast& incast) {
  if (!std::has_single_bit(incast.mtu) || incast.mtu < 256 || incast.mtu > 4096) {
    throw InputError(fmt::format("an MTU is 256, 512, 1024, 2048 or 4096, not {}", incast.mtu));
  }
  if (incast.message < 1 || incast.message > kLargestIncastMessage) {
    throw InputError(fmt::format("an incast's message is 1 to {} bytes", kLargestIncastMessage));
  }
  if (incast.duration < 100 * fabric::kMicrosecond ||
      incast.duration > 1'000'000 * fabric::kMicrosecond) {
    throw InputError("an incast lasts 100 to 1,000,000 microseconds");
  }
  if (!(incast.bystander_load > 0 && incast.bystander_load <= 1)) {
    throw InputError("the bystander's load is above 0, and at most 1");
  }
  if (incast.senders.empty() || incast.bystander.size() != 2) {
    throw InputError("an incast needs senders, and a bystander with two ends");
  }
}

}  // namespace

IncastReport run_incast(run::Subnet& subnet, const Incast& incast, const PathOf& path_of,
                        const std::function<void()>& start_control) {
  check_incast(incast);
  fabric::Fabric& fabric = subnet.fabric();
  std::set<std::pair<int, int>> taken;
  const auto port_of = [&](const std::string& name) {
    const fabric::Endpoint port = fabric.topology().find_endpoint(name);
    if (fabric.topology().nodes[port.node].kind != fabric::NodeKind::adapter ||
        subnet.state(port) != link::PortState::active) {
      throw InputError(name + " is not an active port of an adapter");
    }
    if (!taken.emplace(port.node, port.port).second) {
      throw InputError(name + " has two parts in the incast");
    }
    return port;
  };

  const fabric::Endpoint receiver = port_of(incast.receiver), aside = port_of(incast.bystander[0]);
  std::vector<WritingFlow> flows;
  flows.emplace_back(subnet, incast, path_of, aside, port_of(incast.bystander[1]));
  for (const std::string& sender : incast.senders) {
    flows.emplace_back(subnet, incast, path_of, port_of(sender), receiver);
  }

  IncastReport report{incast};
  const auto measure = [&](std::size_t count) {
    return measure_incast(fabric, incast, incast.bystander_load * fabric.rate(aside),
                          std::span(flows).first(count), report.errors);
  };
  report.bystander_alone = measure(1).bystander;
  report.uncontrolled = measure(flows.size());
  start_control();
  report.controlled = measure(flows.size());
  return report;
}

}  // namespace lemni::sim
