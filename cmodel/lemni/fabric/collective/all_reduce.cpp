#include "lemni/fabric/collective/all_reduce.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <utility>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/fabric/collective/all_reduce_hosts.hpp"
#include "lemni/fabric/collective/reducer_node.hpp"
#include "lemni/host/reduction_client.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/switch/combine.hpp"

namespace lemni::fabric {
namespace {

std::uint64_t vector_bytes(const Workload& workload, const AllReduce& job) {
  return job.operation == link::ReductionOperation::barrier ? 0 : workload.message;
}

class TreeParticipant final : public Participant {
 public:
  TreeParticipant(const link::ReductionTree& tree, int mtu, const AllReduce& job)
      : job_(job), client_(tree, mtu, {job.slots / 2, job.timeout, job.retries}) {}

  void start(std::span<std::uint8_t> data) override {
    client_.start(job_.operation, job_.element, data);
  }
  [[nodiscard]] bool has_result() const override {
    return client_.status() == host::ReductionClient::Status::done;
  }
  std::optional<Bytes> next_packet(Time now) override { return client_.next_packet(now); }
  void receive(std::span<const std::uint8_t> packet, Time now) override {
    client_.receive(packet, now);
  }
  [[nodiscard]] std::optional<Time> deadline() const override { return client_.deadline(); }
  [[nodiscard]] std::uint64_t resent() const override { return client_.resent(); }

 private:
  const AllReduce& job_;
  host::ReductionClient client_;
};

class AllReduceRun {
 public:
  AllReduceRun(Fabric& fabric, const Workload& workload, const AllReduce& job, Algorithm algorithm)
      : fabric_(fabric), workload_(workload), job_(job), random_(workload.seed) {
    outcome_.algorithm = algorithm;
    if (algorithm == Algorithm::in_network) build_tree();
    for (const Endpoint port : workload.hosts) {
      lids_.push_back(
          {static_cast<std::uint16_t>(fabric.port_registers(port).read(mgmt::reg("lid").address))});
      fabric.attach(port, hosts_.emplace_back(*this, port, participant(std::ssize(hosts_))));
    }
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor found these ports and switches.
  ~AllReduceRun() {
    for (const Host& host : hosts_) fabric_.detach(host.port);
    for (const TreeSwitch& place : outcome_.tree.switches) fabric_.intercept(place.node, nullptr);
  }

  AllReduceOutcome run() {
    for (const Cable& cable : fabric_.topology().cables) {
      for (const Endpoint end : {cable.a, cable.b})
        outcome_.loads.push_back({end, 1.0 * fabric_.busy(end)});
    }
    for (int repeat = 0; repeat < job_.repeats && outcome_.failure.empty(); ++repeat) run_once();
    const double total = std::max(1.0, outcome_.mean_time() * outcome_.times.size());
    for (auto& [port, load] : outcome_.loads)
      load = std::min(1.0, (fabric_.busy(port) - load) / total);
    for (const Host& host : hosts_) outcome_.resent += host.part->resent();
    return outcome_;
  }

 private:
  struct Host final : Core {
    Host(AllReduceRun& owner, Endpoint where, std::unique_ptr<Participant> role)
        : run(owner), port(where), part(std::move(role)) {}
    void receive(Delivery packet) override {
      const bool had = part->has_result();
      part->receive(packet.bytes(), run.fabric_.now());
      if (!had && part->has_result()) run.last_result_ = run.fabric_.now();
      run.feed(*this);
    }
    void resume(int /*port*/) override { run.feed(*this); }
    void wake() override {
      timer_runs = false;
      run.feed(*this);
    }

    AllReduceRun& run;
    Endpoint port;
    std::unique_ptr<Participant> part;
    Bytes data;
    bool timer_runs = false;
  };

  void build_tree() {
    // The time tells this tree's packets from any that an earlier one left behind.
    const auto q_key = static_cast<std::uint32_t>(fabric_.now() / kMicrosecond % 0x7fffffff + 1);
    outcome_.tree = set_up_tree(fabric_, workload_.hosts, q_key);
    for (const TreeSwitch& place : outcome_.tree.switches) {
      const switching::ReducerShape shape{fabric_.topology().nodes[place.node].ports(), job_.slots,
                                          workload_.payload};
      auto& reducer = reducers_.emplace_back(job_.reducer ? job_.reducer(place, shape) : nullptr);
      if (!reducer) reducer = std::make_unique<ModelReducer>(fabric_, place, shape);
    }
    for (std::size_t i = 0; i < reducers_.size(); ++i)
      fabric_.intercept(outcome_.tree.switches[i].node, reducers_[i].get());
  }

  std::unique_ptr<Participant> participant(std::ptrdiff_t rank) {
    if (outcome_.algorithm == Algorithm::in_network)
      return std::make_unique<TreeParticipant>(outcome_.tree.hosts[rank], workload_.payload, job_);
    const auto make =
        outcome_.algorithm == Algorithm::ring ? ring_participant : doubling_participant;
    return make({workload_, job_, lids_}, static_cast<int>(rank));
  }

  /// A host whose port is full needs no timer: it is resumed.
  void feed(Host& host) {
    constexpr std::uint32_t kDataSls = 0xffff;
    while ((fabric_.open_sls(host.port) & kDataSls) == kDataSls) {
      if (auto packet = host.part->next_packet(fabric_.now())) {
        fabric_.send(host.port, std::move(*packet));
        ++outcome_.sent;
        continue;
      }
      const auto deadline = host.part->deadline();
      if (deadline && !std::exchange(host.timer_runs, true)) fabric_.wake_at(*deadline, host);
      return;
    }
  }

  /// Floats are of both signs and 16 exponents, so that the order of a sum shows in its bits.
  void fill(Bytes& data) {
    data.resize(vector_bytes(workload_, job_));
    for (std::size_t at = 0; at < data.size(); at += 4) {
      auto bits = static_cast<std::uint32_t>(random_.next());
      if (job_.element == link::Element::fp32) bits = (bits & 0x87ffffff) | 0x40000000;
      std::memcpy(&data[at], &bits, 4);
    }
  }

  /// What the node behind a port of the tree sends up.
  [[nodiscard]] Bytes expected_from(Endpoint sender) const {
    if (const auto host = std::ranges::find(hosts_, sender, &Host::port); host != hosts_.end())
      return host->data;
    const auto place = std::ranges::find(outcome_.tree.switches, sender.node, &TreeSwitch::node);
    std::vector<Bytes> places(place->children.back());
    for (const int port : place->children)
      places[port - 1] = expected_from(fabric_.peer({sender.node, port}).value());
    switching::combine_in_order(job_.operation, job_.element, places);
    return std::move(places.front());
  }

  /// Straight from the hosts' vectors, in the algorithm's order.
  Bytes expected() {
    if (outcome_.algorithm == Algorithm::in_network)
      return expected_from({outcome_.tree.switches.front().node, 0});
    if (outcome_.algorithm == Algorithm::recursive_doubling) {
      std::vector<Bytes> places;
      for (const Host& host : hosts_) places.push_back(host.data);
      switching::combine_in_order(job_.operation, job_.element, places);
      return std::move(places.front());
    }
    const int size = static_cast<int>(hosts_.size());
    Bytes result(hosts_.front().data.size());
    for (int first = 0; first < size; ++first) {
      const auto of = [&](Bytes& data) { return ring_segment(data, job_.element, first, size); };
      std::ranges::copy(of(hosts_[first].data), of(result).begin());
      for (int step = 1; step < size; ++step) {
        switching::combine(job_.operation, job_.element, of(result),
                           of(hosts_[(first + step) % size].data));
      }
    }
    return result;
  }

  void run_until_quiet() {
    // Longer than a largest packet takes on the slowest link.
    constexpr Time kStandstill = 50 * kMicrosecond;
    for (std::uint64_t hops = UINT64_MAX; std::exchange(hops, fabric_.hops()) != fabric_.hops() ||
                                          std::ranges::any_of(hosts_, &Host::timer_runs);) {
      fabric_.run_until(fabric_.now() + kStandstill);
    }
  }

  void run_once() {
    for (Host& host : hosts_) fill(host.data);
    const Bytes right = expected();
    const Time start = fabric_.now();
    for (Host& host : hosts_) host.part->start(host.data);
    for (Host& host : hosts_) feed(host);
    run_until_quiet();
    for (const Host& host : hosts_) {
      if (host.part->has_result() && host.data == right) continue;
      outcome_.failure =
          fmt::format("{} got {}", fabric_.topology().name(host.port),
                      host.part->has_result()             ? "a wrong result"
                      : fabric_.credit_deadlock().empty() ? "no result: too many packets were lost"
                                                          : "no result: credits are in deadlock");
      return;
    }
    outcome_.times.push_back(last_result_ - start);
    outcome_.digest = link::kIcrcTables.advance(outcome_.digest, hosts_.front().data);
  }

  Fabric& fabric_;
  const Workload& workload_;
  const AllReduce& job_;
  Random random_;
  std::vector<link::Lid> lids_;
  std::vector<std::unique_ptr<Interceptor>> reducers_;
  std::deque<Host> hosts_;
  Time last_result_ = 0;
  AllReduceOutcome outcome_;
};

}  // namespace

double AllReduceOutcome::mean_time() const {
  return times.empty() ? 0 : std::reduce(times.begin(), times.end(), 0.0) / times.size();
}

void check(const Workload& workload, const AllReduce& job, Algorithm algorithm) {
  check(workload);
  if (workload.payload < 256 || !std::has_single_bit(static_cast<unsigned>(workload.payload)))
    throw InputError("the payload of an all-reduce must be 256, 512, 1024, 2048 or 4096");
  switching::check({.slots = job.slots});
  const std::uint64_t bytes = vector_bytes(workload, job);
  if (bytes % element_bytes(job.element) != 0) {
    throw InputError(fmt::format("a message of {} bytes is not whole {} elements", bytes,
                                 link::kElementNames[static_cast<int>(job.element)]));
  }
  if (bytes * workload.hosts.size() > kMostAllReduceBytes)
    throw InputError("the messages of all hosts together must not exceed 1 GiB");
  if (algorithm == Algorithm::recursive_doubling && !std::has_single_bit(workload.hosts.size())) {
    throw InputError(fmt::format("recursive doubling needs a power of two of hosts, not {}",
                                 workload.hosts.size()));
  }
  if (job.timeout == 0) throw InputError("the timeout must be above 0");
}

AllReduceOutcome run_all_reduce(Fabric& fabric, const Workload& workload, const AllReduce& job,
                                Algorithm algorithm) {
  check(workload, job, algorithm);
  check_hosts(fabric, workload);
  return AllReduceRun(fabric, workload, job, algorithm).run();
}

}  // namespace lemni::fabric
