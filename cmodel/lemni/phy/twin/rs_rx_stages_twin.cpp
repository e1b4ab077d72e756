#include "lemni/phy/twin/rs_rx_stages_twin.hpp"

#include <bit>
#include <utility>

namespace lemni::phy {

RsCollectorTwin::RsCollectorTwin(const RsPcsFormat& format)
    : format_(format),
      grain_(lane_grain(format)),
      gearbox_(grain_ * kSymbolBits, widest(format.widths) * format.rounds() / grain_,
               format.symbols / grain_),
      cutter_(format.frame_symbols() / grain_, format.symbols / grain_, format.beats()) {
  gearbox_.in.ready = true;
}

void RsCollectorTwin::settle() {
  gearbox_.in.out_count = cutter_.out.count;
  gearbox_.settle();
  out.ready = gearbox_.out.ready;
}

void RsCollectorTwin::clock() {
  settle();
  out.valid = gearbox_.out.valid && !in.rst;
  if (out.valid) out.symbols = gearbox_.out.data;

  cutter_.in = {in.rst, gearbox_.out.valid};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = in.valid;
  if (in.valid && out.ready) {
    const int width = width_in_use(format_.widths, in.width);
    gearbox_.in.in_count = width * format_.rounds() / grain_;
    collect(format_, width, in.lanes, gearbox_.in.data);
  }
  cutter_.clock();
  gearbox_.clock();
}

void RsCollectorTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("valid_i", in.valid);
  pins.input("lanes_i", in.lanes, {.element_bits = format_.serdes_bits});
  pins.block("u_cutter", cutter_);
  pins.block("u_gearbox", gearbox_);
  pins.output("ready_o", out.ready);
  pins.output("valid_o", out.valid);
  pins.output("symbols_o", out.symbols, {.when = &out.valid});
}

RsUnpackerTwin::RsUnpackerTwin(const RsPcsFormat& format, bool prompt)
    : word_bits_(format.word_bits()),
      pace_(format.pace()),
      direct_(prompt && pace_ == 1 && format.beat_bits() <= word_bits_),
      whole_words_(format.message_bits() % word_bits_ == 0),
      spare_bits_(format.beat_bits() - 1 - (format.message_bits() - 1) % format.beat_bits()),
      beats_(std::bit_ceil<std::size_t>(2 * format.beats() + 4)),
      verdicts_(4),
      beat_cutter_(format.message_bits(), format.beat_bits(), format.beats()),
      word_cutter_(format.message_bits(), word_bits_,
                   RsPcsFormat::ceil_divide(format.message_bits(), word_bits_)),
      gearbox_(1, format.beat_bits(), word_bits_) {}

void RsUnpackerTwin::settle() {
  gearbox_.in.ready = rest_ == 0;
  gearbox_.in.out_count = word_bits_ + (whole_words_ && word_cutter_.out.last ? spare_bits_ : 0);
  gearbox_.settle();
}

void RsUnpackerTwin::clock() {
  settle();
  const bool released = direct_ ? in.valid : beats_.out.valid && verdicts_.out.valid;
  const bool has_message = beat_cutter_.out.count != 0;
  const bool next_beat = released && (gearbox_.out.ready || !has_message);
  const bool send = gearbox_.out.valid && rest_ == 0;

  out.valid = send && !in.rst;
  const bool refused = !direct_ && (!beats_.out.ready || (in.last && !verdicts_.out.ready));
  out.overflow = in.valid && refused && !in.rst;
  rest_ = in.rst ? 0 : send ? pace_ - 1 : std::max(rest_ - 1, 0);
  if (send) {
    out.word = gearbox_.out.data;
    out.damaged = std::exchange(damaged_, newest_failed_);
  }
  if (next_beat && has_message) {
    newest_failed_ = direct_ ? in.failed : verdicts_.out.data;
    damaged_ |= newest_failed_;
  }
  damaged_ |= in.rst;

  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = released && has_message;
  if (gearbox_.in.valid) gearbox_.in.data = direct_ ? in.beat : beats_.out.data;
  if (!whole_words_) gearbox_.in.in_count = beat_cutter_.out.count;
  if (!direct_) {
    beats_.in = {in.rst, in.valid, in.beat, next_beat};
    verdicts_.in = {in.rst, in.valid && in.last, in.failed, next_beat && beat_cutter_.out.last};
    beats_.clock();
    verdicts_.clock();
  }
  beat_cutter_.in = {in.rst, next_beat};
  word_cutter_.in = {in.rst, send};
  gearbox_.clock();
  beat_cutter_.clock();
  word_cutter_.clock();
}

void RsUnpackerTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.valid);
  pins.input("last_i", in.last);
  pins.input("failed_i", in.failed);
  pins.input("beat_i", in.beat);
  if (!direct_) {
    pins.block("g_held.u_beats", beats_);
    pins.block("g_held.u_verdicts", verdicts_);
  }
  pins.block("u_beat_cutter", beat_cutter_);
  pins.block("u_word_cutter", word_cutter_);
  pins.block("u_gearbox", gearbox_);
  pins.output("valid_o", out.valid);
  pins.output("damaged_o", out.damaged, {.when = &out.valid});
  pins.output("word_o", out.word, {.when = &out.valid});
  pins.output("overflow_o", out.overflow);
}

void RsLockMonitorTwin::clock() {
  if (in.rst || out.restart) {
    out = {};
    started_ = false;
    failures_ = silence_ = 0;
    return;
  }
  out.restart = (started_ && !in.aligned) || in.overflow || failures_ >= kFailedFrames ||
                silence_ >= kSilentCycles;
  out.locked |= in.clean_word;
  if (in.frame) failures_ = in.failed ? failures_ + 1 : 0;
  silence_ = in.lanes_word || !started_ ? 0 : silence_ + 1;
  started_ |= in.aligned;
}

void RsLockMonitorTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("aligned_i", in.aligned);
  pins.input("lanes_word_i", in.lanes_word);
  pins.input("frame_i", in.frame);
  pins.input("failed_i", in.failed);
  pins.input("overflow_i", in.overflow);
  pins.input("clean_word_i", in.clean_word);
  pins.output("restart_o", out.restart);
  pins.output("locked_o", out.locked);
}

void RsEvents::pins(Pins& pins) {
  pins.output("codeword_o", codeword);
  pins.output("corrected_o", corrected);
  pins.output("uncorrectable_o", uncorrectable);
  pins.output("errors_o", errors, {.element_bits = 4});
  pins.output("lane_errors_o", lane_errors, {.element_bits = 5});
}

void RsStatisticsTwin::clock() {
  out = std::exchange(finished_, {});
  if (in.rst) {
    out = {};
    charged_ = {};
    frame_start_ = symbols_seen_ = 0;
  } else if (in.valid) {
    charge_lanes();
    symbols_seen_ += format_.symbols;
    if (in.last) finish_frame();
  }
}

void RsStatisticsTwin::charge_lanes() {
  for (std::size_t word = 0; word < in.changed.words.size(); ++word) {
    for (std::uint64_t rest = in.changed.words[word]; rest != 0; rest &= rest - 1) {
      const int symbol =
          frame_start_ + symbols_seen_ + static_cast<int>(64 * word) + std::countr_zero(rest);
      const int lane = format_.lane_of(symbol, width_in_use(format_.widths, in.width));
      ++charged_[symbol % format_.interleave][lane];
    }
  }
}

void RsStatisticsTwin::finish_frame() {
  finished_.uncorrectable = in.failed;
  finished_.errors = in.errors;
  for (int way = 0; way < format_.interleave; ++way) {
    finished_.codeword |= 1 << way;
    finished_.corrected |= (in.errors[way] != 0) << way;
    if (in.failed >> way & 1) continue;
    for (int lane = 0; lane < format_.lanes; ++lane) {
      finished_.lane_errors[lane] += charged_[way][lane];
    }
  }
  charged_ = {};
  frame_start_ = (frame_start_ + format_.frame_symbols()) % kDealingCycle;
  symbols_seen_ = 0;
}

void RsStatisticsTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("valid_i", in.valid);
  pins.input("last_i", in.last);
  pins.input("changed_i", in.changed);
  pins.input("failed_i", in.failed);
  pins.input("errors_i", in.errors, {.element_bits = 4});
  out.pins(pins);
}

}  // namespace lemni::phy
