#include "lemni/opa/twin/line_twins.hpp"

namespace lemni::opa {

void EncoderTwin::clock() {
  if (phase_ == kLtpCycles - 1) {
    ltp_.seal(credit_);
  } else {
    ltp_.set_beat(phase_ + 1, in.beat);
  }
  out = {phase_ == 0, ltp_.word(phase_)};
  if (in.phase == 0) ltp_.set_beat(0, in.beat);
  phase_ = in.phase;
  credit_ = in.credit;
}

void EncoderTwin::pins(Pins& pins) {
  pins.input("phase_i", in.phase);
  pins.input("beat_i", in.beat);
  pins.input("credit_i", in.credit);
  pins.output("first_o", out.first);
  pins.output("word_o", out.word);
}

void DecoderTwin::clock() {
  Verdict verdict = in.line.first && words_ != 0 ? Verdict::bad : Verdict::none;
  if (in.line.first) words_ = 0;
  if (words_ == 0) marked_ = in.line.first;
  ltp_.set_word(words_, in.line.word);
  out.beat = beats_.shift(ltp_.beat(words_));
  if (++words_ == kLtpCycles) {
    verdict = marked_ && ltp_.is_sound() ? Verdict::good : Verdict::bad;
    out.credit = ltp_.credit();
    words_ = 0;
  }
  verdicts_.shift(verdict);
  if (in.rst) {
    verdicts_.clear();
    words_ = 0;
  }
  out.good = verdicts_.output() == Verdict::good;
  out.bad = verdicts_.output() == Verdict::bad;
}

void DecoderTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("first_i", in.line.first);
  pins.input("word_i", in.line.word);
  pins.output("good_o", out.good);
  pins.output("bad_o", out.bad);
  pins.output("beat_o", out.beat);
  pins.output("credit_o", out.credit, {.when = &out.good});
}

}  // namespace lemni::opa
