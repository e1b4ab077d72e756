#include "lemni/fabric/traffic.hpp"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/mgmt/registers.hpp"

namespace lemni::fabric {
namespace {

/// Longer than a largest packet takes on the slowest link, so a slice with no hop is a standstill.
constexpr Time kSlice = 50 * kMicrosecond;
/// A sketch's headers, CRCs and delimiters.
constexpr int kOverheadBytes = 44;
/// A packet's tag holds when it was sent, above the size of its payload.
constexpr int kSizeBits = 13;
constexpr Time kFirstDuration = 200 * kMicrosecond;
constexpr Time kLongestDuration = kLongestMicroseconds * kMicrosecond;
/// A run that has not settled after this much from each host is given up. It is thousands of times
/// what the buffers on a path hold.
constexpr double kMostBytesToSettle = 256e6;

/// The adapter inside a switch that does SHARP. Not every listing of a fabric gives device IDs.
bool is_aggregation_node(const Node& node) {
  constexpr std::uint32_t kMellanox = 0x2c9;
  constexpr std::uint16_t kAggregationDevice = 0xcf09;
  return (node.vendor_id == kMellanox && node.device_id == kAggregationDevice) ||
         lower_case(node.description).find("aggregation node") != std::string::npos;
}

class TrafficRun {
 public:
  TrafficRun(Fabric& fabric, const Workload& workload)
      : fabric_(fabric), workload_(workload), random_(workload.seed), start_(fabric.now()) {
    for (const Endpoint port : workload.hosts) {
      lids_.push_back(
          {static_cast<std::uint16_t>(fabric.port_registers(port).read(mgmt::reg("lid").address))});
      fabric.attach(port, hosts_.emplace_back(*this, port, size()));
    }
    // Sattolo's shuffle: one cycle, so that no host sends to itself.
    partners_.resize(size());
    std::iota(partners_.begin(), partners_.end(), 0);
    for (int i = size() - 1; i > 0; --i) std::swap(partners_[i], partners_[random_.below(i)]);
  }

  ~TrafficRun() {
    for (const Host& host : hosts_) fabric_.detach(host.port);
  }

  Outcome run() {
    const std::uint64_t hops = fabric_.hops();
    for (Host& host : hosts_) {
      host.due = start_;
      if (is_paced()) host.due += gap(host);
    }
    plan_for(workload_.duration.value_or(kFirstDuration));
    is_collective(workload_.pattern) ? run_collective() : run_until_settled();
    sending_ = false;
    while (step(kSlice)) continue;
    outcome_.deadlock = fabric_.credit_deadlock();
    outcome_.hops = fabric_.hops() - hops;
    return std::move(outcome_);
  }

 private:
  struct Host final : Core {
    Host(TrafficRun& owner, Endpoint where, int place) : run(owner), port(where), rank(place) {}
    void receive(Delivery packet) override { run.take(*this, packet.tag()); }
    void resume(int /*port*/) override { run.feed(*this); }
    void wake() override {
      sleeping = false;
      run.feed(*this);
    }

    TrafficRun& run;
    Endpoint port;
    int rank;
    int next_peer = -1;  ///< Chosen, and waiting for room.
    bool sleeping = true;
    Time due = 0;
    std::uint64_t sent_bytes = 0;
    std::uint64_t received_bytes = 0;
  };

  [[nodiscard]] int size() const { return static_cast<int>(hosts_.size()); }
  [[nodiscard]] bool is_paced() const {
    return workload_.load < 1 && !is_collective(workload_.pattern);
  }
  /// What a collective sends in one step. The ring takes 2(N - 1) steps, and all-to-all N - 1.
  [[nodiscard]] std::uint64_t step_bytes() const {
    return workload_.pattern == Pattern::all_reduce ? (workload_.message + size() - 1) / size()
                                                    : workload_.message;
  }
  [[nodiscard]] std::uint64_t bytes_for_each_host() const {
    return step_bytes() * (size() - 1) * (workload_.pattern == Pattern::all_reduce ? 2 : 1);
  }

  Time gap(const Host& host) {
    const double mean =
        8e12 * (workload_.payload + kOverheadBytes) / (fabric_.rate(host.port) * workload_.load);
    return static_cast<Time>(
        std::min(-mean * std::log1p(-random_.uniform()), 1.0 * kLongestDuration));
  }

  /// Negative if the host has nothing to send now.
  int choose_peer(const Host& host) {
    const auto after = [&](std::uint64_t steps) {
      return static_cast<int>((host.rank + steps) % size());
    };
    if (is_collective(workload_.pattern) && host.sent_bytes == bytes_for_each_host()) return -1;
    switch (workload_.pattern) {
      case Pattern::uniform:
        return after(1 + random_.below(size() - 1));
      case Pattern::permutation:
        return partners_[host.rank];
      case Pattern::incast:
        return host.rank == 0 ? -1 : 0;
      case Pattern::all_to_all:
        return after(1 + host.sent_bytes / step_bytes());
      case Pattern::all_reduce:
        // Each byte after the first step is passed on once the one it is made from has come.
        return host.sent_bytes < host.received_bytes + step_bytes() ? after(1) : -1;
    }
    return -1;
  }

  void feed(Host& host) {
    while (sending_ && !host.sleeping) {
      if (host.due > fabric_.now()) {
        host.sleeping = true;
        if (host.due < start_ + duration_) fabric_.wake_at(host.due, host);
        return;
      }
      if (host.next_peer < 0) host.next_peer = choose_peer(host);
      if (host.next_peer < 0) return;
      const int sl = workload_.sl ? workload_.sl(host.rank, host.next_peer) : 0;
      if ((fabric_.open_sls(host.port) >> sl & 1) == 0) return;
      std::uint64_t bytes = workload_.payload;
      if (is_collective(workload_.pattern))
        bytes = std::min(bytes, step_bytes() - host.sent_bytes % step_bytes());
      fabric_.send(
          host.port,
          Sketch{lids_[std::exchange(host.next_peer, -1)], static_cast<std::uint8_t>(sl),
                 static_cast<std::uint16_t>(bytes), (fabric_.now() - start_) << kSizeBits | bytes});
      host.sent_bytes += bytes;
      ++outcome_.sent;
      if (is_paced()) host.due += gap(host);
    }
  }

  void take(Host& host, std::uint64_t tag) {
    ++outcome_.delivered;
    if (!measuring_) return;
    const Time latency = fabric_.now() - start_ - (tag >> kSizeBits);
    outcome_.latencies.add(latency);
    batch_.latency_sum += static_cast<double>(latency);
    batch_.bytes += tag % (1 << kSizeBits);
    ++batch_.packets;
    host.received_bytes += tag % (1 << kSizeBits);
    received_bytes_ += tag % (1 << kSizeBits);
    last_delivery_ = fabric_.now();
    if (workload_.pattern == Pattern::all_reduce) feed(host);
  }

  /// Returns whether anything moved.
  bool step(Time length) {
    const std::uint64_t before = fabric_.hops() + outcome_.delivered;
    fabric_.run_until(fabric_.now() + length);
    return fabric_.hops() + outcome_.delivered != before;
  }

  /// No wake-up is asked for beyond the planned end, since the hosts may be gone by then.
  void plan_for(Time duration) {
    const Time planned_end = start_ + std::exchange(duration_, duration);
    for (Host& host : hosts_) {
      if (host.sleeping && host.due >= planned_end && host.due < start_ + duration_)
        fabric_.wake_at(host.due, host);
    }
  }

  void run_to(Time elapsed) {
    while (fabric_.now() < start_ + elapsed) {
      step(std::min(start_ + elapsed - fabric_.now(), duration_ / 100 + kNanosecond));
      if (workload_.progress) workload_.progress(1.0 * (fabric_.now() - start_) / duration_);
    }
  }

  Settling measure_after_first_quarter() {
    const Time unmeasured = duration_ / 4;
    const Time measured = duration_ - unmeasured;
    run_to(unmeasured);
    begin_measuring();
    std::array<Batch, kBatches> batches;
    for (int index = 0; index < kBatches; ++index) {
      run_to(unmeasured + measured * (index + 1) / kBatches);
      batch_.backlog = 1.0 * (outcome_.sent - outcome_.delivered) / size();
      batches[index] = std::exchange(batch_, {});
    }
    end_measuring(measured);
    return judge_settling(batches);
  }

  [[nodiscard]] bool may_run_longer() const {
    return !workload_.duration && 4 * duration_ <= kLongestDuration &&
           1.0 * outcome_.sent * (workload_.payload + kOverheadBytes) <
               kMostBytesToSettle * size() &&
           fabric_.credit_deadlock().empty();
  }

  /// All the time so far is the unmeasured quarter of the next attempt.
  void run_until_settled() {
    Settling settling = measure_after_first_quarter();
    while (!settling.settled && may_run_longer()) {
      plan_for(4 * duration_);
      settling = measure_after_first_quarter();
    }
    outcome_.settling = settling;
  }

  void run_collective() {
    const double total = 1.0 * bytes_for_each_host() * size();
    begin_measuring();
    while (step(kSlice)) {
      if (workload_.progress) workload_.progress(received_bytes_ / total);
    }
    outcome_.finished = received_bytes_ == bytes_for_each_host() * size();
    end_measuring(std::max(last_delivery_, start_ + 1) - start_);
  }

  void begin_measuring() {
    measuring_ = true;
    outcome_ = {.sent = outcome_.sent, .delivered = outcome_.delivered};
    for (Host& host : hosts_) host.received_bytes = 0;
    for (const Cable& cable : fabric_.topology().cables) {
      for (const Endpoint end : {cable.a, cable.b})
        outcome_.loads.push_back({end, 1.0 * fabric_.busy(end)});
    }
  }

  void end_measuring(Time length) {
    measuring_ = false;
    outcome_.measured = length;
    for (auto& [port, load] : outcome_.loads) load = (fabric_.busy(port) - load) / length;
    for (const Host& host : hosts_) {
      outcome_.received_rates.push_back(8e12 * host.received_bytes / length);
      if (workload_.pattern == Pattern::incast) break;
    }
  }

  Fabric& fabric_;
  const Workload& workload_;
  Random random_;
  Time start_;
  Time duration_ = 0;
  std::deque<Host> hosts_;
  std::vector<link::Lid> lids_;
  std::vector<int> partners_;
  bool sending_ = true;
  bool measuring_ = false;
  std::uint64_t received_bytes_ = 0;
  Time last_delivery_ = 0;
  Batch batch_;
  Outcome outcome_;
};

}  // namespace

std::vector<Endpoint> default_hosts(const Topology& topology) {
  std::vector<Endpoint> hosts = topology.adapter_ports();
  std::erase_if(hosts,
                [&](Endpoint port) { return is_aggregation_node(topology.nodes[port.node]); });
  return hosts;
}

void check_hosts(Fabric& fabric, const Workload& workload) {
  if (workload.hosts.size() < 2) throw InputError("traffic needs at least two adapters");
  std::vector<Endpoint> sorted = workload.hosts;
  std::ranges::sort(sorted);
  const auto fail = [&](Endpoint host, std::string_view cause) {
    throw InputError(fmt::format("{} {}", quote(fabric.topology().name(host), 80), cause));
  };
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    fail(*twice, "is among the hosts twice");
  }
  for (const Endpoint host : sorted) {
    RegisterBus& port = fabric.port_registers(host);
    const unsigned mtu = link::mtu_bytes(port.read(mgmt::reg("mtu").address), link::kMaxMtu);
    if (fabric.topology().nodes[host.node].kind != NodeKind::adapter)
      fail(host, "is not an adapter");
    if (static_cast<link::PortState>(port.read(mgmt::reg("port_state").address)) !=
        link::PortState::active) {
      fail(host, "is not Active");
    }
    if (workload.payload > static_cast<int>(mtu))
      fail(host, fmt::format("has an MTU of {}, less than the payload", mtu));
  }
}

void check(const Workload& workload) {
  if (workload.payload < 1 || workload.payload > static_cast<int>(link::kMaxMtu)) {
    throw InputError("the payload must be 1 to 4096 bytes");
  }
  if (!(workload.load > 0 && workload.load <= 1))
    throw InputError("the load must be above 0 and at most 1");
  if (const Time duration = workload.duration.value_or(kFirstDuration);
      duration < kMicrosecond || duration > kLongestDuration) {
    throw InputError("the duration must be 1 to 10000000 microseconds");
  }
  if (workload.message < 1 || workload.message > kLargestMessage) {
    throw InputError("a message must be 1 byte to 2 GiB");
  }
}

Outcome run_traffic(Fabric& fabric, const Workload& workload) {
  Workload whole = workload;
  if (whole.hosts.empty()) whole.hosts = default_hosts(fabric.topology());
  check(whole);
  check_hosts(fabric, whole);
  return TrafficRun(fabric, whole).run();
}

}  // namespace lemni::fabric
