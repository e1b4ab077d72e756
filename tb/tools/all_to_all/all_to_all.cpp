#include "tb/tools/all_to_all/all_to_all.hpp"

#include <fmt/core.h>

#include <bit>

#include "lemni/common/error.hpp"
#include "lemni/transport/formats.hpp"
#include "tb/bench/rdma/line_memory.hpp"
#include "tb/bench/rdma/network.hpp"
#include "tb/bench/rdma/workload_memory.hpp"
#include "tb/report/report.hpp"

namespace lemni::rdma {
namespace {

constexpr std::uint32_t kSendDepth = 16, kReceiveDepth = 64, kExchangeKey = 0x600d;
constexpr std::uint8_t kExchangeTimeout = 5;
constexpr std::uint64_t kMostContexts = 1 << 22;

/// The numbers that a node needs. Those of connections to itself stay unused.
std::uint64_t numbers_needed(const AllToAll& run) {
  const std::uint64_t nodes = run.nodes, processes = run.processes;
  // clang-format off
  switch (run.service) {
    case Reach::dc: return 2 + processes * (run.initiators + 2 * run.pool);
    case Reach::rd: return 2 + processes + nodes;
    case Reach::xrc: return 2 + 2 * processes * nodes;
    default: return 2 + processes * processes * nodes;
  }
  // clang-format on
}

transport::Capacity capacity_for(const AllToAll& run) {
  const auto queue_pairs = std::bit_ceil<std::uint32_t>(numbers_needed(run));
  // DC holds a path only while a request is outstanding; the others hold one for each peer.
  const std::uint32_t paths = run.service == Reach::dc ? 2 * kSendDepth * run.processes : run.nodes;
  return {.queue_pairs = queue_pairs,
          .paths = std::bit_ceil(paths),
          .window = kSendDepth,
          .dynamic = true};
}

Bytes message_between(std::uint32_t from, std::uint32_t to, std::uint32_t length) {
  Random random(std::uint64_t{from} << 32 | to);
  Bytes bytes(length);
  for (std::uint8_t& byte : bytes) byte = random.next();
  return bytes;
}

class Exchange {
 public:
  explicit Exchange(const AllToAll& run)
      : run_(run),
        network_(make_model_network(capacity_for(run), static_cast<int>(run.nodes),
                                    [] { return std::make_unique<LineMemory>(); })),
        wire_(*network_, run.faults, run.seed) {
    network_->tap = [this](int /*side*/, const Bytes& /*packet*/) { ++result_.packets; };
    for (std::uint32_t node = 0; node < run.nodes; ++node) set_up(node);
  }

  AllToAllResult run() {
    try {
      exchange();
    } catch (const OracleFailure& failure) {
      result_.failure = failure.what();
    }
    for (int node = 0; node < network_->sides(); ++node) {
      const transport::Footprint footprint =
          network_->adapter<transport::Adapter>(node).footprint();
      result_.contexts = std::max(result_.contexts, footprint.contexts);
      result_.context_bytes = std::max(result_.context_bytes, footprint.bytes);
    }
    return result_;
  }

 private:
  /// Every node makes its objects in one order, so a process knows its peers' numbers by its own.
  struct Process {
    std::uint32_t node = 0, place = 0;
    host::Cqn cq = 0;
    host::Srqn srq = 0;
    std::uint64_t buffers = 0;  // kSendDepth to send from, and then kReceiveDepth
    host::Key key = 0;
    host::Qpn target = 0;  // DC and RD
    std::vector<host::Qpn> initiators;
    std::uint32_t posted = 0;
    std::vector<std::uint32_t> free_buffers;
    std::vector<bool> heard;
  };

  host::Driver& driver(std::uint32_t node) { return network_->driver(static_cast<int>(node)); }
  LineMemory& memory(std::uint32_t node) {
    return dynamic_cast<LineMemory&>(network_->memory(static_cast<int>(node)));
  }
  [[nodiscard]] std::uint32_t rank_of(const Process& process) const {
    return process.node * run_.processes + process.place;
  }
  [[nodiscard]] host::Sge buffer(const Process& process, std::uint64_t number) const {
    return {process.buffers + number * run_.bytes, run_.bytes, process.key};
  }
  /// The context of that `kind` which serves the node `peer`.
  [[nodiscard]] host::Qpn number_of(std::uint32_t kind, std::uint32_t peer) const {
    return 2 + kind * run_.nodes + peer;
  }

  void set_up(std::uint32_t node) {
    host::Driver& own = driver(node);
    const host::Pd pd = own.allocate_pd();
    for (std::uint32_t place = 0; place < run_.processes; ++place) {
      Process& process = processes_.emplace_back(Process{node, place});
      const std::uint64_t bytes = std::uint64_t{run_.bytes} * (kSendDepth + kReceiveDepth);
      process.cq = own.create_cq(kSendDepth + kReceiveDepth);
      process.buffers = memory(node).allocate(bytes);
      process.key = own.register_region({pd, host::kLocalWrite, process.buffers, bytes});
      process.srq = own.create_srq({pd, kReceiveDepth, 1, pd, process.cq});
      process.heard.resize(std::size_t{run_.nodes} * run_.processes);
      for (std::uint32_t i = 0; i < kSendDepth; ++i) process.free_buffers.push_back(i);
    }
    const std::uint64_t before = memory(node).allocated_bytes();
    for (std::uint32_t peer = 0; peer < run_.nodes; ++peer) {
      if (peer != node) connect_to_node(node, peer, pd);
    }
    for (std::uint32_t place = 0; place < run_.processes; ++place) {
      open_to_all(processes_[node * run_.processes + place], pd);
    }
    const std::uint64_t receives =
        run_.service == Reach::rd ? run_.processes * kReceiveDepth * transport::kWqeBlockBytes : 0;
    result_.queue_bytes =
        std::max(result_.queue_bytes, memory(node).allocated_bytes() - before - receives);
  }

  host::Qpn open(const Process& owner, host::QpSpec spec, host::QpAttributes attributes) {
    spec.send_cq = spec.receive_cq = owner.cq;
    spec.send_depth = kSendDepth;
    spec.receive_depth = kReceiveDepth;
    attributes.qkey = kExchangeKey;
    // A target must outlast all the retries of an initiator.
    attributes.timeout = kExchangeTimeout + (spec.type == host::QpType::dc_target ? 4 : 0);
    const host::Qpn qp = driver(owner.node).create_qp(spec);
    driver(owner.node).connect_qp(qp, attributes);
    return qp;
  }

  void connect_to_node(std::uint32_t node, std::uint32_t peer, host::Pd pd) {
    using enum host::QpType;
    const std::uint32_t places = run_.processes;
    const auto join = [&](std::uint32_t place, host::QpType type, std::uint32_t kind,
                          std::uint32_t far_kind) {
      const Process& owner = processes_[node * places + place];
      open(owner,
           {.type = type,
            .pd = pd,
            .srq = type == rc ? std::optional(owner.srq) : std::nullopt,
            .number = number_of(kind, peer)},
           {.path = {lid_of(static_cast<int>(peer))}, .dest_qp = number_of(far_kind, node)});
    };
    if (run_.service == Reach::rd) join(0, end_to_end, 0, 0);
    for (std::uint32_t place = 0; place < places; ++place) {
      if (run_.service == Reach::xrc) {
        join(place, xrc_send, place, places + place);
        join(place, xrc_receive, places + place, place);
      }
      for (std::uint32_t far = 0; run_.service == Reach::rc && far < places; ++far) {
        join(place, rc, place * places + far, far * places + place);
      }
    }
  }

  void open_to_all(Process& process, host::Pd pd) {
    using enum host::QpType;
    if (run_.service == Reach::rd) {
      process.target =
          open(process,
               {.type = rd, .pd = pd, .number = number_of(1, process.place), .rd_domain = pd}, {});
      process.initiators = {process.target};
    } else if (run_.service == Reach::dc) {
      process.target =
          open(process, {.type = dc_target, .pd = pd, .srq = process.srq, .pool = run_.pool}, {});
      for (std::uint32_t i = 0; i < run_.initiators; ++i) {
        process.initiators.push_back(open(process, {dc_initiator, pd}, {}));
      }
    }
    for (std::uint32_t i = 0; i < kReceiveDepth; ++i) offer(process, kSendDepth + i);
  }

  void offer(const Process& process, std::uint64_t number) {
    const host::Sge sge = buffer(process, number);
    const host::ReceiveRequest request{number, {&sge, 1}};
    host::Driver& own = driver(process.node);
    if (run_.service == Reach::rd ? own.post_receive(process.target, request)
                                  : own.post_shared(process.srq, request)) {
      return;
    }
    throw OracleFailure("a receive queue with room refused a buffer");
  }

  /// Each node starts with the one after itself.
  void send_more(Process& from) {
    const std::uint32_t places = run_.processes;
    for (; from.posted < (run_.nodes - 1) * places && !from.free_buffers.empty(); ++from.posted) {
      const std::uint32_t node = (from.node + 1 + from.posted / places) % run_.nodes;
      const Process& to = processes_[node * places + from.posted % places];
      const host::Sge sge = buffer(from, from.free_buffers.back());
      memory(from.node).write(sge.address, message_between(rank_of(from), rank_of(to), sge.length));
      const std::uint32_t kind =
          run_.service == Reach::rc ? from.place * places + to.place : from.place;
      const host::Qpn qp = from.initiators.empty()
                               ? number_of(kind, node)
                               : from.initiators[from.posted % from.initiators.size()];
      const host::SendRequest request{.id = from.free_buffers.back(),
                                      .opcode = host::SendOpcode::send_immediate,
                                      .sges = {&sge, 1},
                                      .immediate = rank_of(from),
                                      .remote_srq = to.srq,
                                      .path = {lid_of(static_cast<int>(node))},
                                      .remote_qp = to.target,
                                      .remote_qkey = kExchangeKey,
                                      .end_to_end = number_of(0, node)};
      if (!driver(from.node).post_send(qp, request)) return;
      from.free_buffers.pop_back();
    }
  }

  void judge_arrival(Process& at, const host::Completion& done) {
    const std::uint32_t from = done.immediate.value_or(0);
    Bytes bytes(run_.bytes);
    memory(at.node).read(buffer(at, done.id).address, bytes);
    if (from >= at.heard.size() || at.heard[from] || done.bytes != run_.bytes ||
        done.slid != lid_of(static_cast<int>(from / run_.processes)) ||
        bytes != message_between(from, rank_of(at), run_.bytes)) {
      throw OracleFailure(
          fmt::format("process {} got a wrong or repeated message from {}", rank_of(at), from));
    }
    at.heard[from] = true;
    ++result_.messages;
    offer(at, done.id);
  }

  std::uint64_t poll(Process& process) {
    std::uint64_t count = 0;
    for (; const auto done = driver(process.node).poll(process.cq); ++count) {
      if (done->status != host::Status::success) {
        throw OracleFailure(fmt::format("a request of process {} ended with {}", rank_of(process),
                                        host::name(done->status)));
      }
      if (done->opcode == host::CompletionOpcode::send) {
        process.free_buffers.push_back(done->id);
      } else {
        judge_arrival(process, *done);
      }
    }
    return count;
  }

  void exchange() {
    constexpr std::uint64_t kPollEveryNs = 2000, kPatienceNs = 100'000'000;
    std::uint64_t awaited = 2 * processes_.size() * (run_.nodes - 1) * run_.processes;
    while (awaited != 0) {
      for (Process& process : processes_) send_more(process);
      network_->run(kPollEveryNs);
      for (Process& process : processes_) {
        const std::uint64_t count = poll(process);
        awaited -= count;
        if (count != 0) result_.ns = network_->now_ns();
      }
      if (network_->now_ns() > result_.ns + kPatienceNs) {
        throw OracleFailure(fmt::format("{} completions never came", awaited));
      }
    }
  }

  const AllToAll run_;
  std::unique_ptr<Network> network_;
  FaultyWire wire_;
  std::deque<Process> processes_;
  AllToAllResult result_{run_};
};

}  // namespace

void check_size(const AllToAll& run) {
  const auto require = [](const char* what, double value, double least, double most) {
    if (value >= least && value <= most) return;
    throw InputError(fmt::format("{} must be from {} to {}, not {}", what, least, most, value));
  };
  require("the nodes", run.nodes, 2, 16'384);
  require("the processes of a node", run.processes, 1, 64);
  require("the bytes of a message", run.bytes, 1, 65'536);
  require("the initiators of a process", run.initiators, 1, kSendDepth);
  require("a pool", run.pool, 1, transport::kLargestPool);
  if (!std::has_single_bit(run.pool)) throw InputError("a pool must be a power of two");
  require("the chance of loss", run.faults.loss, 0, 0.5);
  require("the processes of all nodes", run.nodes * run.processes, 2, 16'384);
  const std::uint64_t numbers = numbers_needed(run);
  if (numbers > 1 << 15 || numbers * run.nodes > kMostContexts) {
    throw InputError(fmt::format(
        "{} would need {} contexts on each of {} nodes; the limits are 32768, and {} in all",
        kReachNames[static_cast<int>(run.service)], numbers, run.nodes, kMostContexts));
  }
}

AllToAllResult run_all_to_all(const AllToAll& run) {
  check_size(run);
  return Exchange(run).run();
}

std::string all_to_all_heading() {
  return "                          ------------ on each node ------------\n"
         "service  nodes processes  contexts  context bytes  send queue bytes    messages     "
         "packets  microseconds\n";
}

std::string all_to_all_row(const AllToAllResult& result) {
  const AllToAll& run = result.run;
  return fmt::format("{:<7}{:>7}{:>10}{:>10}{:>15}{:>18}{:>12}{:>12}{:>14}{}\n",
                     kReachNames[static_cast<int>(run.service)], run.nodes, run.processes,
                     result.contexts, result.context_bytes, result.queue_bytes, result.messages,
                     result.packets, result.ns / 1000,
                     result.failure.empty() ? "" : "  FAILED: " + result.failure);
}

std::string all_to_all_json(const std::vector<AllToAllResult>& results) {
  auto rows = tb::Json::array();
  for (const AllToAllResult& result : results) {
    rows.push_back({{"service", kReachNames[static_cast<int>(result.run.service)]},
                    {"nodes", result.run.nodes},
                    {"processes", result.run.processes},
                    {"contexts", result.contexts},
                    {"context_bytes", result.context_bytes},
                    {"send_queue_bytes", result.queue_bytes},
                    {"messages", result.messages},
                    {"packets", result.packets},
                    {"ns", result.ns},
                    {"failure", result.failure}});
  }
  return tb::json_text(rows);
}

}  // namespace lemni::rdma
