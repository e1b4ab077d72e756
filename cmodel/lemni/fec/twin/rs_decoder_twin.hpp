#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/fec/reed_solomon.hpp"
#include "lemni/fec/rs_beat.hpp"
#include "lemni/fec/twin/word_queue.hpp"

namespace lemni::fec {

/// Twin of ib_rs_decoder.
class RsDecoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Beat symbols{};
  } in;
  struct Outputs {
    bool valid = false;
    bool last = false;
    Beat symbols{};
    Bits<kMaxBeatSymbols> corrected;
    bool failed = false;
    std::uint8_t errors = 0;
  } out;

  RsDecoderTwin(int n, int k, int symbols, bool compact = false)
      : code_(n, k),
        symbols_(symbols),
        latency_(3 * code_.t() + 10 + (compact ? (code_.t() - 1) % beats_ : 0)) {}

  /// Cycles from a word's last beat in to its first beat out.
  [[nodiscard]] int latency() const { return latency_; }
  /// Whether the verdict comes with every beat of a word, and not only with the last.
  [[nodiscard]] bool is_prompt() const { return beats_ <= latency_ - 2 * code_.t() - 4; }
  /// Of the word whose beat is at the outputs.
  [[nodiscard]] const ReedSolomon::Diagnosis& diagnosis() const { return *diagnosis_; }

  void clock() { clock(in.rst, in.valid ? in.symbols.data() : nullptr); }
  /// `beat` is null if none comes.
  void clock(bool rst, const gf::Symbol* beat) {
    out.valid = out.last = false;
    const auto take = [&](Word& word, int index) {
      const auto whole = std::span(word.symbols).first(code_.n());
      std::copy_n(beat, std::min(symbols_, code_.n() - index * symbols_), &whole[index * symbols_]);
      if (index == beats_ - 1) word.diagnosis = code_.diagnose(whole);
    };
    words_.clock(rst, beat != nullptr, take, [this](Word& word, int index) { give(word, index); });
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols, {.element_bits = gf::kBits});
    pins.output("valid_o", out.valid);
    pins.output("last_o", out.last);
    pins.output("symbols_o", out.symbols, {.element_bits = gf::kBits, .when = &out.valid});
    pins.output("corrected_o", out.corrected, {.when = &out.valid});
    pins.output("failed_o", out.failed, {.when = is_prompt() ? &out.valid : &out.last});
    pins.output("errors_o", out.errors, {.when = is_prompt() ? &out.valid : &out.last});
  }

 private:
  struct Word {
    std::vector<gf::Symbol> symbols;  // whole beats
    ReedSolomon::Diagnosis diagnosis;
  };

  void give(const Word& word, int beat) {
    diagnosis_ = &word.diagnosis;
    std::copy_n(&word.symbols[beat * symbols_], symbols_, out.symbols.begin());
    out.corrected = {};
    for (int root = 0; root < diagnosis_->roots; ++root) {
      const int index = diagnosis_->indices[root] - beat * symbols_;
      if (index < 0 || index >= symbols_) continue;
      out.symbols[index] ^= diagnosis_->values[root];
      out.corrected.set(index, 1, 1);
    }
    out.valid = true;
    out.last = beat == beats_ - 1;
    out.failed = !diagnosis_->correctable();
    out.errors = out.failed ? 0 : static_cast<std::uint8_t>(diagnosis_->roots);
  }

  ReedSolomon code_;
  int symbols_;
  int beats_ = beats_in_word(code_.n(), symbols_);
  int latency_;
  WordQueue<Word> words_{beats_, latency_, {std::vector<gf::Symbol>(beats_ * symbols_), {}}};
  const ReedSolomon::Diagnosis* diagnosis_ = nullptr;
};

}  // namespace lemni::fec
