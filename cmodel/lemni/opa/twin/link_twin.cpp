#include "lemni/opa/twin/link_twin.hpp"

#include <algorithm>
#include <utility>

#include "lemni/link/transmit_rules.hpp"

namespace lemni::opa {

LinkTwin::LinkTwin(const LinkShape& shape)
    : in{.tx = Streams(checked(shape).vls)},
      shape_(shape),
      rx_(shape.vls),
      kept_(shape.replay_ltps) {}

void LinkTwin::settle() {
  const VlMask requests = state_.next.source == Source::fresh ? in.tx.valid & state_.may_send : 0;
  const VlMask urgent = requests & in.high;
  chosen_ = urgent != 0 ? state_.turns[1].next(urgent) : state_.turns[0].next(requests);
  const bool resumes = chosen_ && has(state_.open, *chosen_) && *chosen_ != sending_vl_;
  tx_ready_ = chosen_ && !resumes ? 1U << *chosen_ : 0;
}

// The last step of each direction goes first, so that each sees what the one before it left.
void LinkTwin::clock() {
  State& s = state_;
  const Flit first = flit_at(beats_.output(), 0);
  const bool accepts = verdicts_.output() == Verdict::good && first.kind() != FlitKind::null &&
                       !status_.lost && arriving_ == s.expected;
  encode();
  replay();
  exchange_credits(accepts);
  taken_ = s.next;
  taken_.beat = send();
  choose_quarter();

  fill_buffers();
  if (accepts) s.beats_to_accept = kLtpCycles;
  if (s.beats_to_accept > 0) sort(beats_.output());
  follow_sequence(first);
  decode();
  if (in.rst) reset();
}

void LinkTwin::reset() {
  state_ = {};
  for (int vl = 0; vl < shape_.vls; ++vl) state_.lanes[vl].owed = shape_.buffer_beats;
  status_ = {};
  rx_.valid = 0;
  verdicts_.clear();
}

// A packet that another has preempted goes on after a marker.
Beat LinkTwin::send() {
  State& s = state_;
  status_.preempted = chosen_ && *chosen_ != sending_vl_ && has(s.open, sending_vl_);
  if (!chosen_) return {};
  const int vl = sending_vl_ = *chosen_;
  Beat beat = control_beat(Flit::marker(vl));
  if (tx_ready_ != 0) {
    beat = flits_of(in.tx.get(vl), !has(s.open, vl), vl);
    assign(s.open, vl, in.tx.last[vl] == 0);
  }
  s.turns[has(in.high, vl) ? 1 : 0].take(vl, has(s.open, vl));
  return beat;
}

void LinkTwin::choose_quarter() {
  State& s = state_;
  const std::uint16_t newest_before = s.newest;
  if (++s.next.phase == kLtpCycles) {
    const bool is_fresh = s.cursor == s.newest;
    s.next = {Source::null, s.cursor};
    if (!std::exchange(s.owes_null, false) && !status_.failed && (!is_fresh || s.allowance > 0)) {
      s.next = {is_fresh ? Source::fresh : Source::kept, s.cursor++};
      s.newest += is_fresh;
      s.allowance = std::max(s.allowance - 1, 0);
    }
  }
  status_.replayed = s.next.source == Source::kept && s.next.phase == 0;

  if (s.heard) s.allowance = shape_.replay_ltps / 4;
  if (status_.bad_ltp || s.wanted) s.owes_null = true;
  if (!s.wanted) return;
  const bool is_kept = static_cast<std::uint16_t>(newest_before - *s.wanted) < kept_.size();
  if (is_kept) s.cursor = *s.wanted;
  status_.failed = status_.failed || !is_kept;
}

void LinkTwin::replay() {
  Quarter& kept = kept_[taken_.number % kept_.size()][taken_.phase];
  taken_.credit = state_.credit_bits;
  if (taken_.source == Source::fresh) kept = taken_;
  leaving_ = taken_.source == Source::null ? Quarter{.phase = taken_.phase} : kept;
  if (taken_.source == Source::null && taken_.phase == 0) {
    leaving_.beat = control_beat(Flit::null({status_.lost, state_.expected, taken_.number}));
  }
}

// A word of the line ends with the first bits of the next beat, or with the LTP's seal.
void LinkTwin::encode() {
  const int phase = encoded_.phase;
  phase == kLtpCycles - 1 ? sent_.seal(encoded_.credit) : sent_.set_beat(phase + 1, leaving_.beat);
  line_ = {phase == 0, sent_.word(phase)};
  if (leaving_.phase == 0) sent_.set_beat(0, leaving_.beat);
  encoded_ = leaving_;
}

// Four fresh LTPs carry one message, for the VL that a slow scan found to be owed the most.
void LinkTwin::exchange_credits(bool accepts) {
  State& s = state_;
  const unsigned most_owed = s.most_owed;
  if (s.lanes[s.scanned].owed > s.lanes[most_owed].owed) s.most_owed = s.scanned;
  s.scanned = (s.scanned + 1) % kMaxVls;
  if (s.next.source == Source::fresh && s.next.phase == 0) {
    const unsigned part = s.next.number % 4;
    if (part == 0) {
      unsigned& owed = s.lanes[most_owed].owed;
      const CreditMessage message{most_owed, std::min(owed, CreditMessage::kMostCount)};
      owed -= message.count;
      s.credits_out = message.encode();
    }
    s.credit_bits = s.credits_out >> 2 * part & 3;
  }

  s.may_send &= ~tx_ready_;
  for (int vl = 0; vl < shape_.vls; ++vl) {
    Lane& lane = s.lanes[vl];
    lane.owed += has(rx_.valid & in.rx_ready, vl) + has(status_.dropped, vl);
    if (!has(s.may_send, vl) && link::has_credit(lane.known_limit, lane.taken, 1)) {
      ++lane.taken;
      assign(s.may_send, vl, true);
    }
    lane.known_limit = lane.limit;
  }

  if (!accepts) return;
  s.credits_in = received_credit_ << 6 | s.credits_in >> 2;
  const CreditMessage message = CreditMessage::decode(s.credits_in);
  if (s.expected % 4 == 3) s.lanes[message.vl].limit += message.count;
}

void LinkTwin::decode() {
  int& words = state_.words;
  Verdict verdict = in.line.first && words != 0 ? Verdict::bad : Verdict::none;
  if (in.line.first) words = 0;
  if (words == 0) marked_ = in.line.first;
  received_.set_word(words, in.line.word);
  beats_.shift(received_.beat(words));
  if (++words == kLtpCycles) {
    verdict = marked_ && received_.is_sound() ? Verdict::good : Verdict::bad;
    received_credit_ = received_.credit();
    words = 0;
  }
  status_.bad_ltp = verdicts_.shift(verdict) == Verdict::bad;
}

// After a bad LTP, only a null one can tell the number of the next.
void LinkTwin::follow_sequence(const Flit& first) {
  State& s = state_;
  const bool is_good = verdicts_.output() == Verdict::good;
  const bool is_null = first.kind() == FlitKind::null;
  s.heard = is_good && (is_null || !status_.lost);
  s.wanted.reset();
  status_.lost = status_.lost || status_.bad_ltp;
  if (is_good && is_null) {
    const Notice notice = first.notice();
    arriving_ = notice.next;
    status_.lost = static_cast<std::int16_t>(s.expected - arriving_) < 0;
    if (notice.request) s.wanted = notice.expected;
  } else if (s.heard && arriving_++ == s.expected) {
    ++s.expected;
  }
}

void LinkTwin::sort(const Beat& beat) {
  State& s = state_;
  --s.beats_to_accept;
  const Flit first = flit_at(beat, 0);
  const FlitKind kind = first.kind();
  if (kind == FlitKind::head || kind == FlitKind::marker) s.receiving_vl = first.vl();
  if (kind == FlitKind::head) {
    const Header header = Header::decode({first.data, flit_at(beat, 1).data});
    assign(s.dropping, s.receiving_vl, !in.lid.takes(header.dlid));
  }
  if (kind < FlitKind::tail || std::cmp_greater_equal(s.receiving_vl, shape_.vls)) return;
  status_.dropped = s.dropping & 1U << s.receiving_vl;
  if (status_.dropped == 0) s.arrival = data_of(beat);
}

// A beat shows two cycles after it is sorted.
void LinkTwin::fill_buffers() {
  const std::optional<StreamBeat> arrival = std::exchange(state_.arrival, {});
  status_.dropped = 0;
  for (int vl = 0; vl < shape_.vls; ++vl) {
    std::deque<StreamBeat>& buffer = state_.lanes[vl].buffer;
    const bool takes =
        std::cmp_equal(vl, state_.receiving_vl) && std::ssize(buffer) < shape_.buffer_beats;
    if (has(rx_.valid & in.rx_ready, vl)) buffer.pop_front();
    assign(rx_.valid, vl, !buffer.empty());
    if (!buffer.empty()) rx_.set(vl, buffer.front());
    if (arrival && takes) buffer.push_back(*arrival);
  }
}

void LinkTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("lid_i", in.lid.value);
  pins.input("high_i", in.high);
  pins.input("tx_valid_i", in.tx.valid);
  pins.input("tx_data_i", in.tx.data);
  pins.input("tx_last_i", in.tx.last, {.element_bits = 1});
  pins.input("tx_tail_i", in.tx.tail, {.element_bits = 2});
  pins.input("rx_ready_i", in.rx_ready);
  pins.input("line_first_i", in.line.first);
  pins.input("line_word_i", in.line.word);
  pins.output("tx_ready_o", tx_ready_);
  pins.output("rx_valid_o", rx_.valid);
  pins.output("rx_data_o", rx_.data, {.elements = &rx_.valid});
  pins.output("rx_last_o", rx_.last, {.element_bits = 1, .elements = &rx_.valid});
  pins.output("rx_tail_o", rx_.tail, {.element_bits = 2, .elements = &rx_.valid});
  pins.output("line_first_o", line_.first);
  pins.output("line_word_o", line_.word);
  pins.output("bad_ltp_o", status_.bad_ltp);
  pins.output("replayed_o", status_.replayed);
  pins.output("preempted_o", status_.preempted);
  pins.output("dropped_o", status_.dropped);
  pins.output("lost_o", status_.lost);
  pins.output("failed_o", status_.failed);
}

}  // namespace lemni::opa
