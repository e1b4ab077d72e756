#include <algorithm>
#include <span>

#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/fec/twin/rs_encoder_twin.hpp"

namespace lemni::fec {

RsEncoderTwin::RsEncoderTwin(int n, int k, int symbols)
    : code_(n, k),
      symbols_(symbols),
      beats_(beats_in_word(n, symbols)),
      word_(beats_ * symbols),
      beat_(beats_ - 1) {}

void RsEncoderTwin::clock() {
  out.valid = taken_ && !in.rst;
  out.last = out.valid && beat_ == beats_ - 1;
  if (out.valid) std::copy_n(&word_[beat_ * symbols_], symbols_, out.symbols.begin());

  taken_ = in.valid && !in.rst;
  if (taken_) take_beat();
  if (in.rst) beat_ = beats_ - 1;
}

void RsEncoderTwin::take_beat() {
  beat_ = (beat_ + 1) % beats_;
  const int start = beat_ * symbols_;
  const int message_left = code_.k() - start;
  if (message_left <= 0) return;
  std::copy_n(in.symbols.begin(), std::min(symbols_, message_left), &word_[start]);
  if (message_left <= symbols_) code_.encode(std::span(word_).first(code_.n()));
}

void RsEncoderTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.valid);
  pins.input("symbols_i", in.symbols, {.element_bits = gf::kBits});
  pins.output("valid_o", out.valid);
  pins.output("last_o", out.last);
  pins.output("symbols_o", out.symbols, {.element_bits = gf::kBits, .when = &out.valid});
}

RsDecoderTwin::RsDecoderTwin(int n, int k, int symbols, bool compact)
    : code_(n, k),
      symbols_(symbols),
      beats_(beats_in_word(n, symbols)),
      latency_(3 * code_.t() + 10 + (compact ? (code_.t() - 1) % beats_ : 0)),
      words_(beats_, latency_, {std::vector<gf::Symbol>(beats_ * symbols), {}}) {}

void RsDecoderTwin::clock() {
  out.valid = out.last = false;
  words_.clock(
      in.rst, in.valid, [this](Word& word, int beat) { take_beat(word, beat); },
      [this](const Word& word, int beat) { give_beat(word, beat); });
}

void RsDecoderTwin::take_beat(Word& word, int beat) {
  const int start = beat * symbols_;
  std::copy_n(in.symbols.begin(), std::min(symbols_, code_.n() - start), &word.symbols[start]);
  if (beat == beats_ - 1) word.diagnosis = code_.diagnose(std::span(word.symbols).first(code_.n()));
}

void RsDecoderTwin::give_beat(const Word& word, int beat) {
  const ReedSolomon::Diagnosis& diagnosis = word.diagnosis;
  const int start = beat * symbols_;
  std::copy_n(&word.symbols[start], symbols_, out.symbols.begin());
  out.corrected = {};
  for (int root = 0; root < diagnosis.roots; ++root) {
    const int index = diagnosis.indices[root] - start;
    if (index < 0 || index >= symbols_) continue;
    out.symbols[index] ^= diagnosis.values[root];
    out.corrected.set(index, 1, 1);
  }
  out.valid = true;
  out.last = beat == beats_ - 1;
  out.failed = !diagnosis.correctable();
  out.errors = out.failed ? 0 : static_cast<std::uint8_t>(diagnosis.roots);
}

void RsDecoderTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.valid);
  pins.input("symbols_i", in.symbols, {.element_bits = gf::kBits});
  pins.output("valid_o", out.valid);
  pins.output("last_o", out.last);
  pins.output("symbols_o", out.symbols, {.element_bits = gf::kBits, .when = &out.valid});
  pins.output("corrected_o", out.corrected, {.when = &out.valid});
  const bool* const has_verdict = is_prompt() ? &out.valid : &out.last;
  pins.output("failed_o", out.failed, {.when = has_verdict});
  pins.output("errors_o", out.errors, {.when = has_verdict});
}

}  // namespace lemni::fec
