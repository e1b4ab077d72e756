// What responses and timers do to a reliable requester.
#include <algorithm>
#include <bit>

#include "lemni/transport/core.hpp"

namespace lemni::transport {
namespace {

void go_back(Requester& r) {
  r.next = r.done;
  r.next_psn = r.una;
  r.next_first = r.done_first;
}

void retry(Core& core, QueuePair& qp) {
  Requester& r = qp.requester;
  if (r.retries >= qp.setup.retry_count) return fail_oldest(core, qp, Status::retry_exceeded);
  ++r.retries;
  go_back(r);
  r.recovering = true;
  r.rnr_wait = false;
  core.set_timer(qp, std::nullopt);
}

void wait_for_receiver(Core& core, QueuePair& qp, std::uint8_t timer_code) {
  constexpr int kEndless = 7;
  Requester& r = qp.requester;
  if (r.rnr_retries >= qp.setup.rnr_retry && qp.setup.rnr_retry != kEndless) {
    return fail_oldest(core, qp, Status::rnr_retry_exceeded);
  }
  r.rnr_retries = std::min(r.rnr_retries + 1, kEndless);
  r.retries = 0;
  go_back(r);
  r.recovering = r.rnr_wait = true;
  core.set_timer(qp, rnr_wait_ns(timer_code));
}

class Response {
 public:
  Response(Core& core, QueuePair& qp, const link::Packet& packet)
      : core_(core), qp_(qp), r_(qp.requester), packet_(packet), h_(packet.headers) {}

  void take() {
    if (!qp_.may_request() || distance(r_.una, h_.bth.psn) >= distance(r_.una, r_.high)) return;
    const bool known_nak = code_ <= (qp_.borrows() ? 4 : 3);
    if (is_bare_ && (answer_ == Answer::reserved || (answer_ == Answer::nak && !known_nak))) return;
    if (!advance()) return;
    if (!is_bare_ && !lost_) {
      if (const Status status = deliver(); status != Status::success) {
        return fail_oldest(core_, qp_, status);
      }
    }
    if (r_.done != old_done_ || r_.una != old_una_) note_progress();
    recover();
    const bool failed =
        qp_.is_dynamic() ? qp_.binding.phase == Binding::Phase::idle : qp_.state == QpState::error;
    if (!failed && passed_signalled_) complete_send(core_, qp_, r_.done - 1, Status::success);
  }

 private:
  /// False if the response is to be ignored.
  bool advance() {
    const bool is_ack = is_bare_ && answer_ == Answer::ack;
    const link::Psn covered = h_.bth.psn + (is_ack ? 1 : 0);
    const auto ahead = [&](link::Psn psn) { return distance(old_una_, psn); };
    const bool has_read = !r_.reads.empty();
    const link::Psn due =
        has_read && r_.reads[0] != r_.done ? r_.flight(r_.reads[0]).first : r_.una;
    if (has_read && ahead(covered) >= ahead(due)) {
      lost_ = covered != due;
      retire_to(r_.reads[0]);
      r_.una = due;
    } else {
      // An RD MSN counts the messages of many queue pairs, but only one is outstanding.
      const bool ends = is_ack && h_.bth.psn == qp_.binding.last_psn;
      const std::uint16_t done = qp_.borrows() ? r_.done + (ends ? 1 : 0) : h_.aeth.msn;
      if (!is_bare_ || distance(r_.done, done) > distance(r_.done, r_.sent)) return false;
      if (done != r_.done && ahead(r_.flight(done - 1).end) > ahead(covered)) return false;
      retire_to(done);
      r_.una = covered;
    }
    if (is_ack) r_.credits = code_;
    return true;
  }

  void retire_to(std::uint16_t done) {
    for (; r_.done != done; ++r_.done) {
      const Requester::Flight& flight = r_.flight(r_.done);
      passed_signalled_ = passed_signalled_ || flight.signalled;
      if (flight.is_read) r_.reads.erase(r_.reads.begin());
      r_.done_first = flight.end;
    }
  }

  Status deliver() {
    const WorkRequest wqe(core_.memory, qp_.setup.sq, r_.done);
    if (!wqe.fetched()) return Status::local_qp_operation;
    const std::uint32_t part = distance(r_.flight(r_.done).first, h_.bth.psn);
    const std::uint32_t packets = packets_of(wqe->length, qp_.mtu()), offset = part * qp_.mtu();
    const bool last = part + 1 == packets,
               atomic = shape_.kind == OperationKind::atomic_acknowledge;
    const std::uint32_t due_bytes = atomic ? 0 : std::min(wqe->length - offset, qp_.mtu());
    if (!is_read(wqe->work) || atomic == (wqe->work == Work::read) || part >= packets ||
        shape_.last != last || packet_.payload.size() != due_bytes) {
      return Status::bad_response;
    }
    if (!wqe.list_fits() || !wqe.list_sums_to_length() || (atomic && wqe->length != 8) ||
        !core_.regions.allows(wqe, qp_.setup.pd, &Rights::local_write)) {
      return Status::local_protection;
    }
    const auto original = std::bit_cast<std::array<std::uint8_t, 8>>(h_.atomic_ack_eth.original);
    if (!core_.regions.write(wqe, offset, atomic ? original : packet_.payload)) {
      return Status::local_protection;
    }
    r_.una = h_.bth.psn + 1;
    if (last) retire_to(r_.done + 1);
    return Status::success;
  }

  void note_progress() {
    r_.retries = r_.rnr_retries = 0;
    r_.recovering = r_.rnr_wait = false;
    if (distance(old_una_, r_.next_psn) < distance(old_una_, r_.una)) go_back(r_);
    if (r_.next != r_.done || r_.next_psn != r_.next_first) {
      start_ack_timer(core_, qp_);
    } else {
      core_.set_timer(qp_, std::nullopt);
    }
  }

  void recover() {
    constexpr Status kByNakCode[] = {Status::success, Status::remote_invalid_request,
                                     Status::remote_access, Status::remote_operation,
                                     Status::remote_invalid_rd_request};
    const bool is_nak = is_bare_ && answer_ == Answer::nak;
    if (lost_ || (is_nak && NakCode{code_} == NakCode::sequence)) {
      if (!r_.recovering) retry(core_, qp_);
    } else if (is_nak) {
      fail_oldest(core_, qp_, kByNakCode[code_]);
    } else if (is_bare_ && answer_ == Answer::rnr_nak && !r_.rnr_wait) {
      wait_for_receiver(core_, qp_, code_);
    }
  }

  Core& core_;
  QueuePair& qp_;
  Requester& r_;
  const link::Packet& packet_;
  const link::Headers& h_;
  const OperationShape shape_ = shape_of(h_.bth.opcode);
  const bool is_bare_ = shape_.kind == OperationKind::acknowledge;
  const Answer answer_ = answer_of(h_.aeth.syndrome);
  const std::uint8_t code_ = code_of(h_.aeth.syndrome);
  const std::uint16_t old_done_ = r_.done;
  const link::Psn old_una_ = r_.una;
  bool lost_ = false, passed_signalled_ = false;
};

}  // namespace

void take_response(Core& core, QueuePair& qp, const link::Packet& packet) {
  Response(core, qp, packet).take();
}

void expire_timer(Core& core, QueuePair& qp) {
  if (qp.is_dynamic() && qp.only_responds()) return free_responder(core, qp);
  if (!qp.requester.rnr_wait) return retry(core, qp);
  qp.requester.rnr_wait = false;
  core.set_timer(qp, std::nullopt);
}

}  // namespace lemni::transport
