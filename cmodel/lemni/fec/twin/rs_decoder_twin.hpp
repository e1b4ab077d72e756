#pragma once

#include <cstdint>
#include <vector>

#include "lemni/common/bits.hpp"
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

  RsDecoderTwin(int n, int k, int symbols, bool compact = false);

  /// Cycles from a word's last beat in to its first beat out.
  [[nodiscard]] int latency() const { return latency_; }
  /// Whether the verdict comes with every beat of a word, and not only with the last.
  [[nodiscard]] bool is_prompt() const { return beats_ <= latency_ - 2 * code_.t() - 4; }

  void clock();
  void pins(Pins& pins);

 private:
  struct Word {
    std::vector<gf::Symbol> symbols;  // whole beats
    ReedSolomon::Diagnosis diagnosis;
  };

  void take_beat(Word& word, int beat);
  void give_beat(const Word& word, int beat);

  ReedSolomon code_;
  int symbols_;
  int beats_;
  int latency_;
  WordQueue<Word> words_;
};

}  // namespace lemni::fec
