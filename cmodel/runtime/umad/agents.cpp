#include "cmodel/runtime/umad/agents.hpp"

#include <algorithm>
#include <cerrno>

#include "cmodel/runtime/preload/protocol.hpp"

namespace lemni::umad {
namespace {

namespace mad = mgmt::mad;

constexpr unsigned kAgentsPerFile = 32;
constexpr std::uint64_t kMillisecondNs = 1'000'000;
constexpr std::uint64_t kMostAckWaitNs = 2000 * kMillisecondNs;
constexpr std::uint64_t kReassemblyLifeNs = 10'000 * kMillisecondNs;
constexpr mgmt::MadField kOui{296, 24};

bool same_class(const Registration& a, const Registration& b) {
  return a.mgmt_class == b.mgmt_class && a.class_version == b.class_version &&
         (!rmpp::has_oui(a.mgmt_class) || a.oui == b.oui);
}

bool same_transaction(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  return mad::tid.of(a) == mad::tid.of(b) && mad::mgmt_class.of(a) == mad::mgmt_class.of(b);
}

void give_back(File& file, unsigned agent, std::span<const std::uint8_t> bytes,
               const mgmt::MadAddress& to, int error) {
  file.deliver({agent, error, to, bytes.first(mad::kHeaderBytes)});
}

}  // namespace

Agents::Agent* Agents::find(const File& file, unsigned number) {
  const auto found = std::ranges::find_if(
      agents_, [&](const Agent& each) { return each.file == &file && each.number == number; });
  return found == agents_.end() ? nullptr : &*found;
}

int Agents::add(File& file, const Registration& registration) {
  const unsigned mgmt_class = registration.mgmt_class;
  const bool smp = mgmt_class == mad::kSubnetClass || mgmt_class == mad::kDirectedClass;
  const bool taken = std::ranges::any_of(agents_, [&](const Agent& each) {
    return same_class(each.registration, registration) &&
           (each.registration.methods & registration.methods).any();
  });
  if (taken || registration.qp > 1 || (mgmt_class != 0 && smp != (registration.qp == 0))) {
    return -EINVAL;
  }
  unsigned number = 0;
  while (find(file, number) != nullptr) ++number;
  if (number == kAgentsPerFile) return -ENOMEM;
  agents_.push_back({&file, number, ++last_tid_half_, registration});
  return static_cast<int>(number);
}

bool Agents::remove(File& file, unsigned agent) {
  const Agent* found = find(file, agent);
  return agents_.remove_if([&](const Agent& each) { return &each == found; }) != 0;
}

void Agents::close(File& file) {
  agents_.remove_if([&](const Agent& each) { return each.file == &file; });
}

void Agents::send(File& file, const Message& message, std::uint64_t now_ns) {
  Agent* agent = find(file, message.agent);
  const bool segmented = agent && agent->registration.rmpp && rmpp::is_active(message.bytes);
  if (agent == nullptr || (!segmented && message.bytes.size() > mgmt::kMadBytes) ||
      mgmt::is_smp(message.bytes) != (agent->registration.qp == 0)) {
    return give_back(file, message.agent, message.bytes, message.address, EINVAL);
  }
  Transaction transaction{{message.bytes.begin(), message.bytes.end()},
                          message.address,
                          message.timeout_ms * kMillisecondNs,
                          message.retries};
  if (!mgmt::is_response(message.bytes)) mad::tid_agent.put(transaction.bytes, agent->tid_half);
  if (segmented) transaction.segments.emplace(message.bytes);
  if (!push(transaction, now_ns)) {
    give_back(file, message.agent, transaction.bytes, message.address, EINVAL);
  } else if (segmented || message.timeout_ms != 0) {
    agent->transactions.push_back(std::move(transaction));
  }
}

/// Sends what may be sent, and starts the wait for the answer to it.
bool Agents::push(Transaction& transaction, std::uint64_t now_ns) {
  mgmt::Mad mad{};
  transaction.deadline_ns = now_ns + transaction.timeout_ns;
  if (!transaction.segments) {
    std::copy(transaction.bytes.begin(), transaction.bytes.end(), mad.begin());
    return transmit_(mad, transaction.to);
  }
  if (!transaction.segments->done() &&
      (transaction.timeout_ns == 0 || transaction.timeout_ns > kMostAckWaitNs)) {
    transaction.deadline_ns = now_ns + kMostAckWaitNs;
  }
  while (transaction.segments->next(transaction.bytes, mad)) transmit_(mad, transaction.to);
  return true;
}

Agents::Agent* Agents::addressee(const mgmt::Mad& mad) {
  const Registration wanted{.mgmt_class = static_cast<unsigned>(mad::mgmt_class.of(mad)),
                            .class_version = static_cast<unsigned>(mad::class_version.of(mad)),
                            .oui = static_cast<std::uint32_t>(kOui.of(mad))};
  const auto found = std::ranges::find_if(agents_, [&](const Agent& each) {
    if (mgmt::is_response(mad)) return each.tid_half == mad::tid_agent.of(mad);
    return same_class(each.registration, wanted) && each.registration.methods[mad::method.of(mad)];
  });
  return found == agents_.end() ? nullptr : &*found;
}

bool Agents::receive(const mgmt::Mad& mad, const mgmt::MadAddress& from, std::uint64_t now_ns) {
  const bool segment = rmpp::is_active(mad);
  if (segment && rmpp::type.of(mad) != rmpp::kData && take_rmpp_control(mad, from, now_ns)) {
    return true;
  }
  Agent* agent = addressee(mad);
  if (agent == nullptr) return false;
  if (!segment) {
    hand_over(*agent, mad, from);
  } else if (!agent->registration.rmpp) {
    // The program runs the protocol itself, so later segments find no request waiting.
    agent->transactions.remove_if(
        [&](const Transaction& each) { return same_transaction(each.bytes, mad); });
    agent->file->deliver({agent->number, 0, from, mad});
  } else if (rmpp::type.of(mad) == rmpp::kData && rmpp::version.of(mad) == 1) {
    take_segment(*agent, mad, from, now_ns);
  }
  return true;
}

bool Agents::take_rmpp_control(const mgmt::Mad& mad, const mgmt::MadAddress& from,
                               std::uint64_t now_ns) {
  for (Agent& agent : agents_) {
    const auto found = std::ranges::find_if(agent.transactions, [&](const Transaction& each) {
      return each.segments && same_transaction(each.bytes, mad) && each.to.lid == from.lid;
    });
    if (found == agent.transactions.end()) continue;
    rmpp::Sender& sender = *found->segments;
    const std::uint32_t before = sender.acknowledged();
    if (rmpp::type.of(mad) != rmpp::kAck || !sender.acknowledge(mad) ||
        (sender.done() && found->timeout_ns == 0)) {
      agent.transactions.erase(found);
      return true;
    }
    if (sender.acknowledged() != before) found->tries = 0;
    return push(*found, now_ns);
  }
  return false;
}

void Agents::take_segment(Agent& agent, const mgmt::Mad& mad, const mgmt::MadAddress& from,
                          std::uint64_t now_ns) {
  agent.reassemblies.remove_if([&](const Reassembly& each) {
    return now_ns - each.last_ns > kReassemblyLifeNs ||
           each.receiver.bytes() + 2 * mgmt::kMadBytes > preload::kMostMessageBytes;
  });
  const Reassembly fresh{mad::tid.of(mad), static_cast<unsigned>(mad::method.of(mad)), from.lid};
  auto found = std::ranges::find_if(agent.reassemblies, [&](const Reassembly& each) {
    return each.tid == fresh.tid && each.method == fresh.method && each.from == fresh.from;
  });
  if (found == agent.reassemblies.end()) found = agent.reassemblies.insert(found, fresh);
  found->last_ns = now_ns;
  const rmpp::Receiver::Outcome outcome = found->receiver.take(mad);
  if (outcome.acknowledge) transmit_(found->receiver.acknowledgement(mad), from);
  if (outcome.finished) hand_over(agent, found->receiver.release(), from);
}

/// A response goes only to a request that still waits for it.
void Agents::hand_over(Agent& agent, std::span<const std::uint8_t> bytes,
                       const mgmt::MadAddress& from) {
  if (mgmt::is_response(bytes)) {
    const auto request = std::ranges::find_if(agent.transactions, [&](const Transaction& each) {
      return same_transaction(each.bytes, bytes) && !mgmt::is_response(each.bytes);
    });
    if (request == agent.transactions.end()) return;
    agent.transactions.erase(request);
  }
  agent.file->deliver({agent.number, 0, from, bytes});
}

std::optional<std::uint64_t> Agents::next_deadline_ns() const {
  std::optional<std::uint64_t> first;
  for (const Agent& agent : agents_) {
    for (const Transaction& each : agent.transactions) {
      first = std::min(first.value_or(each.deadline_ns), each.deadline_ns);
    }
  }
  return first;
}

void Agents::expire(std::uint64_t now_ns) {
  for (Agent& agent : agents_) {
    agent.transactions.remove_if([&](Transaction& each) {
      if (each.deadline_ns > now_ns) return false;
      if (each.segments) each.segments->rewind();
      if (each.tries++ < each.retries && push(each, now_ns)) return false;
      give_back(*agent.file, agent.number, each.bytes, each.to, ETIMEDOUT);
      return true;
    });
  }
}

}  // namespace lemni::umad
