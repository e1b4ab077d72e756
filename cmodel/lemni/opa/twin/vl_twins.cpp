#include "lemni/opa/twin/vl_twins.hpp"

#include <algorithm>

namespace lemni::opa {
namespace {

Beat flits_of(const StreamBeat& given, bool first, unsigned vl) {
  const int tail = given.last ? std::max<int>(given.tail, first ? 1 : 0) : kBeatFlits;
  Beat beat;
  for (int index = 0; index <= std::min(tail, kBeatFlits - 1); ++index) {
    const std::uint64_t data = given.data.words[index];
    set_flit(beat, index, index == tail ? Flit::tail(data) : Flit::body(data));
  }
  if (first) set_flit(beat, 0, Flit::head(given.data.words[0], vl));
  return beat;
}

StreamBeat data_of(const Beat& beat) {
  StreamBeat result;
  for (int index = 0; index < kBeatFlits; ++index) {
    const Flit flit = flit_at(beat, index);
    result.data.words[index] = flit.data;
    if (flit.kind() != FlitKind::tail) continue;
    result.last = true;
    result.tail = index;
  }
  return result;
}

}  // namespace

void SenderTwin::settle() {
  const VlMask requests = in.take ? in.streams->valid & in.may_send : 0;
  urgent_ = (requests & in.high) != 0;
  chosen_ = turns_[urgent_].next(urgent_ ? requests & in.high : requests);
  out.ready = chosen_ && !resumes(*chosen_) ? 1U << *chosen_ : 0;
}

void SenderTwin::send(int vl) {
  out.preempted = vl != current_ && has(open_, current_);
  if (resumes(vl)) {
    out.beat = control_beat(Flit::marker(vl));
  } else {
    const StreamBeat given = in.streams->get(vl);
    out.beat = flits_of(given, !has(open_, vl), vl);
    assign(open_, vl, !given.last);
  }
  turns_[urgent_].take(vl, has(open_, vl));
  current_ = vl;
}

void SenderTwin::clock() {
  out.beat = {};
  out.preempted = false;
  taken_ = in.take;
  if (chosen_) send(*chosen_);
  if (!in.rst) return;
  turns_ = {};
  open_ = 0;
  out.preempted = false;
}

void SenderTwin::pins(Pins& pins) {
  pins.output("ready_o", out.ready);
  pins.output("beat_o", out.beat, {.when = &taken_});
  pins.output("preempted_o", out.preempted);
}

// A beat shows two cycles after it is written.
void ReceiverTwin::move_buffers() {
  for (unsigned vl = 0; vl < buffers_.size(); ++vl) {
    std::deque<StreamBeat>& buffer = buffers_[vl];
    const bool has_room = buffer.size() < room_;
    if (has(out.streams.valid & in.ready, vl)) buffer.pop_front();
    if (in.rst) buffer.clear();
    assign(out.streams.valid, vl, !buffer.empty());
    if (!buffer.empty()) out.streams.set(vl, buffer.front());
    if (arrival_ && vl == vl_ && has_room && !in.rst) buffer.push_back(*arrival_);
  }
}

void ReceiverTwin::sort() {
  const Flit first = flit_at(in.beat, 0);
  const FlitKind kind = first.kind();
  if (kind == FlitKind::head || kind == FlitKind::marker) vl_ = first.vl();
  if (kind == FlitKind::head) {
    const Header header = Header::decode({first.data, flit_at(in.beat, 1).data});
    assign(dropping_, vl_, !in.lid.takes(header.dlid));
  }
  if (kind < FlitKind::tail || vl_ >= buffers_.size()) return;
  if (has(dropping_, vl_)) {
    out.dropped = 1U << vl_;
  } else {
    arrival_ = data_of(in.beat);
  }
}

void ReceiverTwin::clock() {
  move_buffers();
  arrival_.reset();
  out.dropped = 0;
  if (in.rst) {
    vl_ = dropping_ = 0;
  } else if (in.valid) {
    sort();
  }
}

void ReceiverTwin::pins(Pins& pins) {
  Streams& streams = out.streams;
  pins.output("valid_o", streams.valid);
  pins.output("data_o", streams.data, {.elements = &streams.valid});
  pins.output("last_o", streams.last, {.element_bits = 1, .elements = &streams.valid});
  pins.output("tail_o", streams.tail, {.element_bits = 2, .elements = &streams.valid});
  pins.output("dropped_o", out.dropped);
}

void CreditsTwin::give() {
  State& s = state_;
  const unsigned vl = s.most_owed;
  if (s.owed[s.scanned] > s.owed[vl]) s.most_owed = s.scanned;
  s.scanned = (s.scanned + 1) % kMaxVls;
  if (!in.start) return;
  const unsigned quarter = s.started++ % 4;
  if (quarter == 0) {
    const CreditMessage message{vl, std::min(s.owed[vl], CreditMessage::kMostCount)};
    s.owed[vl] -= message.count;
    s.sending = message.encode();
  }
  out.bits = s.sending >> 2 * quarter & 3;
}

void CreditsTwin::take() {
  State& s = state_;
  s.receiving = in.bits << 6 | s.receiving >> 2;
  if (++s.accepted % 4 != 0) return;
  const CreditMessage message = CreditMessage::decode(s.receiving);
  s.limits[message.vl] += message.count;
}

void CreditsTwin::clock() {
  give();
  for (unsigned vl = 0; vl < counts_.size(); ++vl) {
    state_.owed[vl] += has(in.read, vl) + has(in.dropped, vl);
    link::TxCreditsTwin& count = counts_[vl];
    count.in = {.clear = in.rst,
                .limit = static_cast<std::uint16_t>(state_.limits[vl] % 4096),
                .waiting = true,
                .blocks = 1,
                .grant = has(in.sent, vl)};
    count.settle();
    count.clock();
    assign(out.may_send, vl, count.out.offer);
  }
  if (in.accept) take();
  if (!in.rst) return;
  state_ = {};
  std::fill_n(state_.owed.begin(), counts_.size(), beats_);
  out.bits = 0;
}

void CreditsTwin::pins(Pins& pins) {
  pins.output("bits_o", out.bits);
  pins.output("may_send_o", out.may_send);
}

}  // namespace lemni::opa
