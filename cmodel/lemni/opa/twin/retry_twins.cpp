#include "lemni/opa/twin/retry_twins.hpp"

#include <algorithm>
#include <utility>

namespace lemni::opa {

void SequencerTwin::settle() {
  out.accept = in.good && in.flit.kind() != FlitKind::null && !out.news.lost &&
               arriving_ == out.news.expected;
  out.valid = out.accept || beats_left_ > 0;
}

void SequencerTwin::clock() {
  ReceiverNews& news = out.news;
  beats_left_ = out.accept ? kLtpCycles - 1 : std::max(beats_left_ - 1, 0);
  news.heard = news.request = false;
  if (in.bad) {
    news.lost = true;
  } else if (in.good && in.flit.kind() == FlitKind::null) {
    const Notice notice = in.flit.notice();
    arriving_ = notice.next;
    news.lost = static_cast<std::int16_t>(news.expected - arriving_) < 0;
    news.heard = true;
    news.request = notice.request;
    news.wanted = notice.expected;
  } else if (in.good && !news.lost) {
    news.heard = true;
    if (arriving_++ == news.expected) ++news.expected;
  }
  if (in.rst) {
    news = {};
    beats_left_ = 0;
  }
}

void SequencerTwin::pins(Pins& pins) {
  pins.output("accept_o", out.accept);
  pins.output("valid_o", out.valid);
  pins.output("lost_o", out.news.lost);
  pins.output("expected_o", out.news.expected);
  pins.output("heard_o", out.news.heard);
  pins.output("request_o", out.news.request);
  pins.output("wanted_o", out.news.wanted, {.when = &out.news.request});
}

void ReplayTwin::send(const Place& place) {
  PhasedBeat& kept = kept_[place.number % kept_.size()][place.phase];
  if (place.source == Source::fresh) kept = {place.phase, in.beat, in.credit};
  out.sent = place.source == Source::null ? PhasedBeat{.phase = place.phase, .beat = {}} : kept;
  if (place.source == Source::null && place.phase == 0) {
    out.sent.beat = control_beat(Flit::null({in.news.lost, in.news.expected, place.number}));
  }
}

ReplayTwin::Place ReplayTwin::choose_ltp() {
  if (std::exchange(owes_null_, false) || out.failed) return {Source::null, cursor_};
  if (cursor_ == newest_ && allowance_ == 0) return {Source::null, cursor_};
  allowance_ = std::max(allowance_ - 1, 0);
  if (cursor_ != newest_) return {Source::kept, cursor_++};
  ++newest_;
  return {Source::fresh, cursor_++};
}

void ReplayTwin::take_news(std::uint16_t newest) {
  if (in.news.heard) allowance_ = kept_.size() / 4;
  if (in.bad || in.news.request) owes_null_ = true;
  if (!in.news.request) return;
  if (static_cast<std::uint16_t>(newest - in.news.wanted) < kept_.size()) {
    cursor_ = in.news.wanted;
  } else {
    out.failed = true;
  }
}

void ReplayTwin::clock() {
  send(std::exchange(late_, now_));
  const std::uint16_t newest_before = newest_;
  if (++now_.phase == kLtpCycles) now_ = choose_ltp();
  take_news(newest_before);
  if (in.rst) {
    now_ = {};
    cursor_ = newest_ = allowance_ = 0;
    owes_null_ = out.failed = false;
  }
  out.take = now_.source == Source::fresh;
  out.start = out.take && now_.phase == 0;
  out.replayed = now_.source == Source::kept && now_.phase == 0;
}

void ReplayTwin::pins(Pins& pins) {
  pins.output("take_o", out.take);
  pins.output("start_o", out.start);
  pins.output("phase_o", out.sent.phase);
  pins.output("beat_o", out.sent.beat);
  pins.output("credit_o", out.sent.credit);
  pins.output("replayed_o", out.replayed);
  pins.output("failed_o", out.failed);
}

}  // namespace lemni::opa
