#include "lemni/check/streams.hpp"

#include <algorithm>
#include <cstdlib>

#include "lemni/common/error.hpp"

namespace lemni::check {
namespace {

constexpr int kRivalMargin = 1024;

// A key is the link, the source LID, the destination LID and the queue pair: 1, 16, 16 and 24 bits.
std::uint64_t ports_of(const Stream& stream) { return stream.key >> 24; }
std::uint64_t reversed(std::uint64_t ports) {
  return (ports >> 32 << 32) | (ports & 0xffff) << 16 | (ports >> 16 & 0xffff);
}

bool holds(const Requests& requests, link::Psn psn, int margin) {
  const int length = requests.highest - requests.first;
  const int behind = length < 0 ? kPsnWindow : std::min(length, kPsnWindow);
  const int offset = psn - requests.highest;
  return requests.seen && offset >= -behind - margin && offset < requests.slack + margin;
}

}  // namespace

Stream& Streams::find(link::Lid from, Endpoint to, unsigned direction, Summary& summary) {
  const std::uint64_t key = std::uint64_t{direction / 2} << 56 | std::uint64_t{from.value} << 40 |
                            std::uint64_t{to.lid.value} << 24 | (to.qp & 0xffffff);
  if (const auto found = streams_.find(key); found != streams_.end()) return found->second;
  if (streams_.size() == kMost) {
    throw InputError(fmt::format("more than the limit of {} connected queue pairs", kMost));
  }
  ++summary.queue_pairs;
  Stream& stream = streams_[key] = {.key = key, .life = ++lives_};
  by_ports_[ports_of(stream)].push_back(&stream);
  return stream;
}

void Streams::connect(Endpoint a, Endpoint b, unsigned direction, Summary& summary) {
  Stream& to_b = find(a.lid, b, direction, summary);
  Stream& to_a = find(b.lid, a, direction, summary);
  restart(to_a);
  restart(to_b);
  to_a.peer = &to_b;
  to_b.peer = &to_a;
  to_a.declared = to_b.declared = true;
}

void Streams::part(Stream& stream) {
  for (Stream* end : {stream.peer, &stream}) {
    if (end == nullptr) continue;
    end->peer = nullptr;
    end->declared = false;
    end->responses = {.count = end->responses.count, .previous = end->responses.previous};
  }
}

void Streams::restart(Stream& stream) {
  if (Stream* peer = stream.peer) {
    peer->responses.count = peer->mtu = 0;
    peer->judged_by_mtu = false;
    peer->doubts.clear();
    peer->doubts_of_kind = {};
  }
  part(stream);
  stream = {.key = stream.key, .life = ++lives_};
}

bool Streams::has_rival(const Stream& responder, const Stream& peer, link::Psn psn) {
  const auto requests_near = [&](const Stream* other) {
    return other != &peer && !other->declared && holds(other->requests, psn, kRivalMargin);
  };
  const auto responses_near = [&](const Stream* other) {
    return other != &responder && !other->declared && other->responses.count != 0 &&
           std::abs(other->responses.previous - psn) < kRivalMargin;
  };
  return std::ranges::any_of(by_ports_[ports_of(peer)], requests_near) ||
         std::ranges::any_of(by_ports_[ports_of(responder)], responses_near);
}

void Streams::find_peer(Stream& responder, link::Psn psn) {
  const auto candidates = by_ports_.find(reversed(ports_of(responder)));
  if (candidates == by_ports_.end()) return;
  const auto found = std::ranges::find_if(candidates->second, [&](const Stream* other) {
    return other->peer == nullptr && other->service == responder.service &&
           holds(other->requests, psn, 0);
  });
  if (found == candidates->second.end() || has_rival(responder, **found, psn)) return;
  responder.peer = *found;
  (*found)->peer = &responder;
}

}  // namespace lemni::check
