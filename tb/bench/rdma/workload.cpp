// The workload's loop, and its judgement of completions and memory.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "lemni/transport/operations.hpp"
#include "tb/bench/rdma/workload_run.hpp"

namespace lemni::rdma {
namespace {

using host::SendOpcode;

constexpr std::uint64_t kPollNs = 1000;

template <class... Args>
void insist(bool holds, fmt::format_string<Args...> what, Args&&... args) {
  if (!holds) throw OracleFailure(fmt::format(what, std::forward<Args>(args)...));
}

}  // namespace

WorkloadResult run_workload(Network& network, const WorkloadSpec& spec) {
  return WorkloadRun(network, spec).run();
}

WorkloadResult WorkloadRun::run() {
  try {
    run_to_end();
    check_memory();
  } catch (const OracleFailure& failure) {
    result_.failure = fmt::format("at {} ns: {}", network_.now_ns(), failure.what());
  }
  return result_;
}

void WorkloadRun::run_to_end() {
  const std::uint64_t start = network_.now_ns();
  const std::uint64_t patience =
      1'000'000 + 16 * transport::ack_timeout_ns(spec_.timeout + (spec_.dc == 0 ? 0 : 2));
  for (std::uint64_t progress = start; posted_ < spec_.messages || awaited_ != 0;) {
    for (std::uint32_t tries = 0; tries < spec_.outstanding && posted_ < spec_.messages; ++tries) {
      post_batch(flows_[random_.below(flows_.size())]);
    }
    network_.run(kPollNs);
    const std::uint64_t now = network_.now_ns();
    late_.remove_if([&](const LateReceive& late) {
      if (late.due_ns <= now) post_receive(*late.flow, late.cell);
      return late.due_ns <= now;
    });
    for (; !settling_.empty() && settling_.front().due_ns <= now; settling_.pop_front()) {
      check_cell(settling_.front().flow->to, *settling_.front().flow, settling_.front().message);
    }
    for (int side = 0; side < network_.sides(); ++side) progress = poll(side) ? now : progress;
    insist(now - progress < patience, "{} completions have not come for {} ns", awaited_, patience);
  }
  result_.ns = network_.now_ns() - start;
  network_.run(2 * spec_.settle_ns);
  for (int side = 0; side < network_.sides(); ++side) poll(side);
  for (const Settling& write : settling_) check_cell(write.flow->to, *write.flow, write.message);
}

bool WorkloadRun::poll(int side) {
  Side& at = sides_[side];
  bool any = false;
  for (const host::Cqn cq : {at.send_cq, at.receive_cq}) {
    while (const auto done = at.driver.poll(cq)) {
      insist(done->status == host::Status::success, "side {}, QP {}: request {} completed with {}",
             side, done->qp, done->id, host::name(done->status));
      if (cq == at.send_cq) {
        const auto flow = at.by_request.extract(done->id);
        insist(flow && flow.mapped()->sender == done->qp,
               "side {}, QP {}: request {} completed again", side, done->qp, done->id);
        sent(*flow.mapped(), *done);
      } else {
        auto flow = at.by_receiver.find({done->qp, 0, 0});
        if (flow == at.by_receiver.end())
          flow = at.by_receiver.find({done->qp, done->slid.value, done->source_qp});
        insist(flow != at.by_receiver.end(), "side {}, QP {}: received from a stranger", side,
               done->qp);
        received(*flow->second, *done);
      }
      any = true;
    }
  }
  while (const auto event = at.driver.poll_event()) {
    insist(event->type == host::EventType::communication_established, "side {}: event {} for {}",
           side, static_cast<int>(event->type), event->number);
  }
  return any;
}

void WorkloadRun::check_cell(int side, const Flow& flow, const Message& message) {
  insist(sides_[side].cells.give_back(message.cell.value_or(0)) == message.data,
         "side {}, QP {}: the {} bytes of message {} are wrong", flow.from, flow.sender,
         message.data.size(), message.id);
}

void WorkloadRun::sent(Flow& flow, const host::Completion& completion) {
  for (bool signaled = false; !signaled; flow.sent.pop_front()) {
    insist(!flow.sent.empty(), "side {}, QP {}: request {} completed again", flow.from, flow.sender,
           completion.id);
    Message& message = flow.sent.front();
    signaled = message.signaled;
    insist(!signaled || (message.id == completion.id && message.data.size() == completion.bytes),
           "side {}, QP {}: request {} completed in the place of {}", flow.from, flow.sender,
           completion.id, message.id);
    --sides_[flow.from].outstanding;
    --awaited_;
    ++result_.messages;
    result_.any_arrived |= flow.is_reliable() || !spec_.lossy;
    result_.bytes += message.data.size();
    if (!message.cell || message.opcode == SendOpcode::write_immediate) continue;
    if (message.opcode == SendOpcode::write) {
      settling_.push_back({network_.now_ns() + spec_.settle_ns, &flow, std::move(message)});
    } else {
      check_cell(flow.from, flow, message);
    }
  }
}

bool WorkloadRun::is_arrival_of(const Flow& flow, const Message& message,
                                const host::Completion& done,
                                std::span<const std::uint8_t> held) const {
  const auto if_opcode = [&](bool has) {
    return has ? std::optional(message.immediate) : std::nullopt;
  };
  const bool writes = message.opcode == SendOpcode::write_immediate;
  const std::size_t skipped = flow.type == host::QpType::ud ? host::kGrhBytes : 0;
  if (done.bytes != skipped + message.data.size() ||
      done.immediate != if_opcode(writes || message.opcode == SendOpcode::send_immediate) ||
      done.invalidated != if_opcode(message.opcode == SendOpcode::send_invalidate) ||
      (done.opcode == host::CompletionOpcode::receive) == writes ||
      message.srq != sides_[flow.to].cell_srq[done.id]) {
    return false;
  }
  if (skipped != 0 && (done.source_qp != flow.sender || done.slid != lid_of(flow.from) ||
                       done.sl != flow.path.sl || done.has_grh != flow.path.global.has_value())) {
    return false;
  }
  // A UC message that lost a packet leaves its start in the buffer, for the next one to cover.
  const auto data = std::span(message.data).first(writes ? 0 : message.data.size());
  const auto rest = held.subspan(skipped + data.size());
  return std::ranges::equal(held.subspan(skipped, data.size()), data) &&
         ((spec_.lossy && flow.type == host::QpType::uc) ||
          std::ranges::count(rest, kGuard) == std::ssize(rest));
}

void WorkloadRun::received(Flow& flow, const host::Completion& completion) {
  Side& to = sides_[flow.to];
  const Bytes held = to.cells.give_back(completion.id);
  const auto matches = [&](const Message& message) {
    return is_arrival_of(flow, message, completion, held);
  };
  --flow.receives_posted;
  result_.any_arrived = true;
  if (spec_.lossy && !flow.is_reliable()) {
    ++result_.coverage["unreliable arrivals"];
    const auto found = std::ranges::find_if(flow.arriving, matches);
    insist(found != flow.arriving.end(), "side {}, QP {}: received {} bytes that nobody sent",
           flow.to, flow.receiver, completion.bytes);
    // Any number may still be queued behind it, but it has passed only a few.
    constexpr std::ptrdiff_t kMostPassed = 256;
    if (found - flow.arriving.begin() > kMostPassed)
      flow.arriving.erase(flow.arriving.begin(), found - kMostPassed);
    return;
  }
  insist(!flow.arriving.empty() && matches(flow.arriving.front()),
         "side {}, QP {}: received {} bytes that are not the next message", flow.to, flow.receiver,
         completion.bytes);
  const Message& message = flow.arriving.front();
  if (message.cell) check_cell(flow.to, flow, message);
  if (completion.invalidated) {
    to.driver.deregister_region(*completion.invalidated);
    --to.invalidatable;
  }
  flow.arriving.pop_front();
  --awaited_;
}

void WorkloadRun::check_memory() {
  for (const Flow& flow : flows_) {
    const ScatteredRegion& counters = sides_[flow.to].counters;
    insist(!flow.is_reliable() ||
               std::ranges::equal(counters.read(counters.address() + flow.counter_offset, 8),
                                  std::bit_cast<std::array<std::uint8_t, 8>>(flow.counter)),
           "side {}, QP {}: its atomics did not each run once", flow.from, flow.sender);
  }
  for (int side = 0; side < network_.sides(); ++side) {
    const Side& at = sides_[side];
    const Bytes& peers = sides_[side == 0 ? 1 : 0].source_bytes;
    at.cells.check_free();
    insist(at.source.read(at.source.address(), at.source_bytes.size()) == at.source_bytes,
           "side {}: read-only memory was written", side);
    const Bytes mirror = at.mirror.read(at.mirror.address(), peers.size());
    for (std::size_t i = 0; i < mirror.size(); ++i) {
      result_.any_arrived |= mirror[i] != kGuard;
      insist(
          mirror[i] == (at.mirrored[i] ? peers[i] : kGuard) || (spec_.lossy && mirror[i] == kGuard),
          "side {}: byte {} of the UC WRITEs' region is wrong", side, i);
    }
  }
}

}  // namespace lemni::rdma
