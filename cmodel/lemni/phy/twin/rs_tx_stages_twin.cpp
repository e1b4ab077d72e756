#include "lemni/phy/twin/rs_tx_stages_twin.hpp"

#include <algorithm>

namespace lemni::phy {

RsPacerTwin::RsPacerTwin(const RsPcsFormat& format, int window)
    : word_bits_(format.word_bits()),
      requests_per_word_(format.pace()),
      window_(window),
      level_(format.beat_bits()),
      cutter_(format.message_bits(), format.beat_bits(), format.beats()) {}

void RsPacerTwin::clock() {
  const int beat_bits = static_cast<int>(cutter_.out.count);
  const bool beat_made = level_.filled();
  const bool completes_word = requests_ == requests_per_word_ - 1;
  out.request = beats_owed_ <= window_ && (!completes_word || level_.has_room(beat_bits));

  if (out.request) requests_ = completes_word ? 0 : requests_ + 1;
  if (out.request && completes_word) level_.change(word_bits_);
  if (beat_made) level_.change(-beat_bits);
  beats_owed_ += beat_made - in.beat_sent;
  cutter_.in = {in.rst, beat_made};
  cutter_.clock();
  if (in.rst) {
    level_.clear();
    out.request = false;
    beats_owed_ = requests_ = 0;
  }
}

void RsPacerTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("beat_sent_i", in.beat_sent);
  pins.output("request_o", out.request);
  pins.block("u_cutter", cutter_);
}

RsPackerTwin::RsPackerTwin(const RsPcsFormat& format)
    : beat_bits_(format.beat_bits()),
      pad_position_(format.message_bits() % format.beat_bits()),
      pad_bits_(format.k * format.interleave * kSymbolBits - format.message_bits()),
      gearbox_(1, format.word_bits(), format.beat_bits()),
      cutter_(format.message_bits(), format.beat_bits(), format.beats()) {
  gearbox_.in.ready = true;
}

void RsPackerTwin::settle() {
  gearbox_.in.out_count = cutter_.out.count;
  gearbox_.settle();
}

void RsPackerTwin::clock() {
  out.valid = gearbox_.out.valid && !in.rst;
  out.beat = gearbox_.out.data;
  if (static_cast<int>(cutter_.out.count) < beat_bits_) out.beat.set(pad_position_, pad_bits_, 0);
  settle();
  cutter_.in = {in.rst, gearbox_.out.valid};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = in.valid;
  gearbox_.in.data = in.word;
  cutter_.clock();
  gearbox_.clock();
}

void RsPackerTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.valid);
  pins.input("word_i", in.word);
  pins.block("u_cutter", cutter_);
  pins.block("u_gearbox", gearbox_);
  pins.output("valid_o", out.valid);
  pins.output("beat_o", out.beat, {.when = &out.valid});
}

RsDealerTwin::RsDealerTwin(const RsPcsFormat& format)
    : format_(format),
      grain_(lane_grain(format)),
      marker_words_(format.marker_words()),
      period_(format.marker_words() + format.data_words()),
      gearbox_(grain_ * kSymbolBits, format.symbols / grain_,
               widest(format.widths) * format.rounds() / grain_),
      cutter_(format.frame_symbols() / grain_, format.symbols / grain_, format.beats()) {}

void RsDealerTwin::settle() {
  if (const int width = width_in_use(format_.widths, in.width); width != width_) {
    width_ = width;
    gearbox_.in.out_count = width * format_.rounds() / grain_;
  }
  gearbox_.in.ready = in.lanes_request && word_ >= marker_words_;
  gearbox_.settle();
  out.ready = gearbox_.out.ready;
}

void RsDealerTwin::clock() {
  settle();
  out.lanes_valid = in.lanes_request && gearbox_.out.valid && !in.rst;
  if (out.lanes_valid) send_word();
  if (in.rst) {
    word_ = 0;
    out.lanes = {};
  }

  cutter_.in = {in.rst, in.valid && out.ready};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = in.valid;
  gearbox_.in.in_count = cutter_.out.count;
  gearbox_.in.data = in.symbols;
  cutter_.clock();
  gearbox_.clock();
}

void RsDealerTwin::send_word() {
  if (word_ < marker_words_) {
    LaneWord marker;
    marker.copy(0, kMarkerSequence, word_ * format_.serdes_bits, format_.serdes_bits);
    std::fill_n(out.lanes.begin(), width_, marker);
  } else {
    deal(format_, width_, gearbox_.out.data, out.lanes);
  }
  if (++word_ == period_) word_ = 0;
}

void RsDealerTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("valid_i", in.valid);
  pins.input("symbols_i", in.symbols);
  pins.input("lanes_request_i", in.lanes_request);
  pins.block("u_cutter", cutter_);
  pins.block("u_gearbox", gearbox_);
  pins.output("ready_o", out.ready);
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes,
              {.element_bits = format_.serdes_bits, .when = &out.lanes_valid});
}

}  // namespace lemni::phy
