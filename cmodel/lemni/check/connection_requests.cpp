#include <algorithm>
#include <bit>

#include "lemni/check/connection_follower.hpp"

namespace lemni::check {

using transport::OperationKind;

void ConnectionFollower::request(Stream& stream, const Seen& seen) {
  const link::Headers& h = seen.headers;
  Length length = seen.payload;
  if (seen.shape.kind == OperationKind::read)
    length = seen.reth ? Length(seen.reth->dma_len) : Length();
  Requests& requests = stream.requests;
  if (requests.seen && is_new_connection(stream, seen, length)) {
    const link::Psn first = requests.returned_to_first ? requests.first : seen.psn;
    report_(Topic::new_connection, "QP {:#x} starts again at PSN {}", stream.qp(), first.value);
    streams_.restart(stream);
    requests.first = first;
  } else if (!requests.seen) {
    requests.first = seen.psn;
  }
  stream.service = h.bth.opcode / 32;

  if (requests.previous_read) doubt_end_of_read(stream, seen);
  if (!requests.seen) {
    requests.seen = true;
    requests.highest = requests.next = seen.psn;
  } else if (seen.psn - requests.previous == requests.previous_span) {
    check_successor(stream, seen);
  } else {
    requests.write_left.reset();
    explain_jump(stream, seen);
  }
  check_mtu(stream, seen);
  remember(stream, seen, length);
}

// A queue pair that is used again may well start from the same PSN as before. That looks like a
// retransmission until a packet differs.
bool ConnectionFollower::is_new_connection(Stream& stream, const Seen& seen, Length length) {
  Requests& requests = stream.requests;
  const int ahead = seen.psn - requests.highest;
  if (ahead > kPsnWindow + requests.previous_slack ||
      (ahead < -kPsnWindow &&
       std::abs(seen.psn - requests.previous) > kPsnWindow + requests.previous_span)) {
    requests.returned_to_first = seen.psn == requests.first;
    return true;
  }
  if (ahead >= 0 || seen.psn == requests.first) requests.returned_to_first = ahead < 0;
  const PastRequest* past = ahead < 0 ? streams_.recall(stream, seen.psn) : nullptr;
  const std::uint8_t opcode = seen.headers.bth.opcode;
  if (past == nullptr) return false;
  if (past->opcode == opcode && (past->length == length || seen.shape.kind == OperationKind::read))
    return false;
  if (requests.returned_to_first) return true;
  report_(Topic::psn_reused, "QP {:#x}: PSN {} was {} of {} bytes, and is now {} of {}",
          stream.qp(), seen.psn.value, link::opcode_name(past->opcode), past->length.value_or(0),
          link::opcode_name(opcode), length.value_or(0));
  return false;
}

void ConnectionFollower::check_successor(Stream& stream, const Seen& seen) {
  Requests& requests = stream.requests;
  const transport::OperationShape before = transport::shape_of(requests.previous_opcode);
  if (before.last ? !seen.shape.first : seen.shape.first || seen.shape.kind != before.kind) {
    report_(Topic::opcode_order, "QP {:#x}: {} at PSN {} follows {}", stream.qp(),
            link::opcode_name(seen.headers.bth.opcode), seen.psn.value,
            link::opcode_name(requests.previous_opcode));
    requests.write_left.reset();
  }
  if (!requests.write_left) return;
  const std::uint32_t left = *requests.write_left;
  if (seen.shape.last ? left == seen.payload : left > seen.payload) return;
  report_(Topic::message_length, "QP {:#x}: {} has {} bytes, where RETH.DMALen leaves {}",
          stream.qp(), link::opcode_name(seen.headers.bth.opcode), seen.payload, left);
  requests.write_left.reset();
}

// A READ whose responses broke off is asked for again from the PSN, and the address, where they
// did.
bool ConnectionFollower::resumes_read(const Stream& stream, const Seen& seen) {
  if (seen.shape.kind != OperationKind::read) return false;
  const auto& whole = stream.requests.previous_read;
  if (!seen.reth || !whole) return true;
  const std::uint64_t done = seen.reth->va - whole->va,
                      packets = seen.psn - stream.requests.previous;
  return done < whole->dma_len && done % packets == 0 && std::has_single_bit(done / packets) &&
         done / packets >= 256;
}

void ConnectionFollower::explain_jump(Stream& stream, const Seen& seen) {
  const Requests& requests = stream.requests;
  const int step = seen.psn - requests.previous;
  if (step > requests.previous_span) {
    // A requester that is resending skips what has been acknowledged meanwhile.
    const int missing = seen.psn - requests.highest;
    if (missing <= std::max(requests.previous_slack, requests.slack) ||
        requests.previous_missed != missed_)
      return;
    return report_(Topic::psn_gap, "QP {:#x}: {} PSNs before {} did not pass the tap", stream.qp(),
                   missing, seen.psn.value);
  }
  if (step > 0 && !resumes_read(stream, seen)) {
    return report_(Topic::psn_reused, "QP {:#x}: PSN {} belongs to the READ of {} bytes at PSN {}",
                   stream.qp(), seen.psn.value,
                   requests.previous_read.value_or(link::Reth{}).dma_len, requests.previous.value);
  }
  const std::uint64_t pause = report_.ns_since(requests.previous_ns);
  const auto nak = stream.peer != nullptr ? stream.peer->responses.unanswered_nak : std::nullopt;
  if (nak) {
    report_(Topic::retransmission,
            "QP {:#x} goes back to PSN {} after {} ns, for the {} in packet {}", stream.qp(),
            seen.psn.value, pause, nak->rnr ? "RNR NAK" : "NAK", nak->number);
  } else {
    report_(
        Topic::retransmission, "QP {:#x} goes back to PSN {} after {} ns: {}", stream.qp(),
        seen.psn.value, pause,
        stream.peer != nullptr ? "a timeout, or a lost response" : "its responses are not in view");
  }
}

void ConnectionFollower::remember(Stream& stream, const Seen& seen, Length length) {
  Requests& requests = stream.requests;
  const link::Headers& h = seen.headers;
  const Span span = span_of(stream, h.bth.opcode, length);
  report_.summary.resent_packets += seen.psn - requests.highest < 0;
  if (seen.psn + span.least - requests.highest > 0) requests.highest = seen.psn + span.least;
  if (stream.peer != nullptr) {
    auto& nak = stream.peer->responses.unanswered_nak;
    if (nak && seen.psn - nak->psn <= 0) nak.reset();
  }

  requests.previous = seen.psn;
  requests.previous_span = span.least;
  requests.previous_slack = span.slack;
  requests.previous_opcode = h.bth.opcode;
  requests.previous_ns = report_.now.time_ns;
  requests.previous_missed = missed_;
  requests.previous_read.reset();
  if (seen.reth && seen.shape.kind == OperationKind::read) requests.previous_read = *seen.reth;
  if (seen.shape.kind == OperationKind::write && seen.shape.first) {
    requests.write_left = seen.reth ? Length(seen.reth->dma_len) : Length();
  }
  if (requests.write_left) *requests.write_left -= seen.payload;
  if (seen.shape.last) requests.write_left.reset();
  if (span.slack != 0 && stream.path_mtu() == 0) stream.judged_by_mtu = false;

  if (PastRequest* past = streams_.recall(stream, seen.psn)) {
    if (past->length != length && seen.shape.kind == OperationKind::read) past->length.reset();
  } else {
    streams_.slot(stream, seen.psn) = {stream.life, seen.psn, h.bth.opcode, false, length};
  }
  count_in_order(stream, seen.psn);
}

void ConnectionFollower::count_in_order(Stream& stream, link::Psn psn) {
  Requests& requests = stream.requests;
  const int ahead = psn - requests.next;
  if (ahead < 0 || ahead > requests.slack) return;
  // Either a READ took these PSNs, or a lost request did.
  if (requests.slack != 0) requests.count_epoch = ++requests.epochs;
  requests.next = psn;
  requests.slack = 0;
  requests.unfollowed = unfollowed_;
  count_from_next(stream);
}

void ConnectionFollower::count_from_next(Stream& stream) {
  Requests& requests = stream.requests;
  while (requests.slack == 0 && requests.highest - requests.next > 0) {
    PastRequest* past = streams_.recall(stream, requests.next);
    if (past == nullptr) break;
    requests.messages += transport::shape_of(past->opcode).last;
    past->counted = true;
    past->messages = requests.messages;
    past->count_epoch = requests.count_epoch;
    const Span span = span_of(stream, past->opcode, past->length);
    if (span.slack != 0 && stream.path_mtu() == 0 && !requests.open_read) {
      requests.open_read = {requests.next, unfollowed_};
    }
    requests.next = requests.next + span.least;
    requests.slack = span.slack;
  }
}

}  // namespace lemni::check
