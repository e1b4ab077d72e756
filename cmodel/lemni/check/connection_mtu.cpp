// The rules that need the MTU. Only a First or Middle packet shows it, so what passed before one
// did is judged again.
#include <algorithm>
#include <bit>

#include "lemni/check/connection_follower.hpp"

namespace lemni::check {
namespace {

constexpr std::uint32_t kLeastMtu = 256;
/// Of the packets that would break the same rule at the same MTUs, so many are kept to be named.
constexpr int kDoubtsOfAKind = 8;

}  // namespace

void ConnectionFollower::check_mtu(Stream& stream, const Seen& seen) {
  if (!seen.shape.last && stream.mtu == 0) {
    const std::uint32_t of_peer = stream.path_mtu();
    if (of_peer != 0 && of_peer != seen.payload && is_mtu_sure(stream)) {
      report_(Topic::payload_length,
              "QP {:#x}: {} bytes at PSN {}, where the other end's MTU is {}", stream.qp(),
              seen.payload, seen.psn.value, of_peer);
    }
    stream.mtu = seen.payload;
  }
  const std::uint32_t mtu = stream.path_mtu();
  if (mtu == 0) return doubt(stream, {report_.now.number, seen.psn, seen.payload});
  if ((seen.shape.last ? seen.payload <= mtu : seen.payload == mtu) || !is_mtu_sure(stream)) return;
  report_(Topic::payload_length, "QP {:#x}: {} bytes at PSN {}, where the MTU is {}", stream.qp(),
          seen.payload, seen.psn.value, mtu);
}

// The other end's MTU counts only if the pairing cannot be a mix-up.
bool ConnectionFollower::is_mtu_sure(const Stream& stream) {
  if (stream.mtu != 0) return true;
  const Stream& peer = *stream.peer;
  if (stream.requests.returned_to_first || peer.requests.returned_to_first) return false;
  const auto answers = [&](const Stream& responder, const Stream& requester) {
    return responder.responses.matched != 0 &&
           !streams_.has_rival(responder, requester, responder.responses.previous);
  };
  return stream.declared || answers(stream, peer) || answers(peer, stream);
}

void ConnectionFollower::doubt(Stream& stream, const MtuDoubt& doubt) {
  if (doubt.needs <= kLeastMtu) return;
  const unsigned mtus_too_small =
      std::min<unsigned>(std::bit_width((doubt.needs - 1) / kLeastMtu), 4);
  std::uint8_t& kept = stream.doubts_of_kind[mtus_too_small - 1 + (doubt.read_length != 0 ? 4 : 0)];
  if (kept == kDoubtsOfAKind) return;
  ++kept;
  stream.doubts.push_back(doubt);
  stream.judged_by_mtu = false;
}

// For the request that follows a READ.
void ConnectionFollower::doubt_end_of_read(Stream& stream, const Seen& seen) {
  Requests& requests = stream.requests;
  const std::uint32_t length = requests.previous_read.value_or(link::Reth{}).dma_len;
  const int step = seen.psn - requests.previous;
  if (stream.mtu != 0 || length <= kLeastMtu ||
      step < static_cast<int>(transport::packets_of(length, link::kMaxMtu)) ||
      resumes_read(stream, seen)) {
    return;
  }
  if (stream.path_mtu() != 0) {
    if (step >= requests.previous_span || is_mtu_sure(stream)) return;
    // The READ's PSNs were counted with the MTU of what may be another connection.
    const link::Psn end = requests.previous + std::exchange(requests.previous_span, step);
    if (requests.highest == end) requests.highest = seen.psn;
    if (requests.next == end) requests.next = seen.psn;
  }
  doubt(stream, {report_.now.number, seen.psn, (length - 1) / step + 1, length, requests.previous});
}

void ConnectionFollower::judge_again(Stream& stream) {
  const std::uint32_t mtu = stream.path_mtu();
  count_again(stream);
  std::erase_if(stream.doubts, [&](const MtuDoubt& doubt) { return doubt.needs <= mtu; });
  if (!stream.doubts.empty() && !is_mtu_sure(stream)) return;
  stream.judged_by_mtu = true;
  stream.doubts_of_kind = {};
  for (const MtuDoubt& doubt : std::exchange(stream.doubts, {})) {
    const bool in_read = doubt.read_length != 0;
    const std::string fault =
        in_read ? fmt::format("PSN {} belongs to the READ of {} bytes at PSN {}", doubt.psn.value,
                              doubt.read_length, doubt.read_psn.value)
                : fmt::format("{} bytes at PSN {}", doubt.needs, doubt.psn.value);
    report_.late({in_read ? Topic::psn_reused : Topic::payload_length, doubt.number,
                  fmt::format("QP {:#x}: {}, where the MTU is {}, as packet {} shows", stream.qp(),
                              fault, mtu, report_.now.number)});
  }
}

// Gives each READ its exact PSNs, so that messages are counted across it and a gap after it shows.
void ConnectionFollower::count_again(Stream& stream) {
  Requests& requests = stream.requests;
  if (requests.previous_slack != 0 && requests.previous_read) {
    const Span span = span_of(stream, requests.previous_opcode, requests.previous_read->dma_len);
    requests.previous_span = span.least;
    requests.previous_slack = span.slack;
    const link::Psn end = requests.previous + span.least;
    if (end - requests.highest > 0) requests.highest = end;
  }
  const auto open = std::exchange(requests.open_read, std::nullopt);
  const PastRequest* read = open ? streams_.recall(stream, open->psn) : nullptr;
  if (read == nullptr || open->unfollowed != unfollowed_) return;

  const Requests before = requests;
  requests.next = open->psn;
  requests.slack = 0;
  requests.messages = read->messages - 1;
  requests.count_epoch = read->count_epoch;
  count_from_next(stream);
  if (before.next - requests.next <= 0) return;
  // The count stopped sooner than before: at a gap, unless the request there has been forgotten.
  if (requests.slack != 0 || streams_.slot(stream, requests.next).life != 0) {
    requests = before;
    requests.count_epoch = ++requests.epochs;
    return;
  }
  report_(Topic::psn_gap, "QP {:#x}: PSN {}, after a READ, did not pass the tap", stream.qp(),
          requests.next.value);
}

ConnectionFollower::Span ConnectionFollower::span_of(const Stream& stream, std::uint8_t opcode,
                                                     Length length) {
  if (transport::shape_of(opcode).kind != transport::OperationKind::read) return {1, 0};
  if (!length) return {1, kPsnWindow};
  const std::uint32_t mtu = stream.path_mtu();
  // The longest READ takes half of the PSNs, which is one more than a distance can hold.
  const auto packets = [&](std::uint32_t or_else) {
    return static_cast<int>(std::min(transport::packets_of(*length, mtu != 0 ? mtu : or_else),
                                     link::Psn::kModulus / 2 - 1));
  };
  return {packets(link::kMaxMtu), packets(kLeastMtu) - packets(link::kMaxMtu)};
}

}  // namespace lemni::check
