#pragma once

#include <algorithm>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/fec/reed_solomon.hpp"
#include "lemni/fec/rs_beat.hpp"

namespace lemni::fec {

/// Twin of ib_rs_encoder.
class RsEncoderTwin {
 public:
  static constexpr int kLatency = 2;

  struct Inputs {
    bool rst = false;
    bool valid = false;
    Beat symbols{};
  } in;
  struct Outputs {
    bool valid = false;
    bool last = false;
    Beat symbols{};
  } out;

  RsEncoderTwin(int n, int k, int symbols) : code_(n, k), symbols_(symbols) {}

  void clock() { clock(in.rst, in.valid ? in.symbols.data() : nullptr); }
  /// `beat` is null if none comes.
  void clock(bool rst, const gf::Symbol* beat) {
    out.valid = taken_ && !rst;
    out.last = out.valid && beat_ == beats_ - 1;
    if (out.valid) std::copy_n(&word_[beat_ * symbols_], symbols_, out.symbols.begin());

    taken_ = beat != nullptr && !rst;
    if (rst) beat_ = beats_ - 1;
    if (taken_) beat_ = beat_ == beats_ - 1 ? 0 : beat_ + 1;
    const int message_left = code_.k() - beat_ * symbols_;
    if (!taken_ || message_left <= 0) return;
    std::copy_n(beat, std::min(symbols_, message_left), &word_[beat_ * symbols_]);
    if (message_left <= symbols_) code_.encode(std::span(word_).first(code_.n()));
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols, {.element_bits = gf::kBits});
    pins.output("valid_o", out.valid);
    pins.output("last_o", out.last);
    pins.output("symbols_o", out.symbols, {.element_bits = gf::kBits, .when = &out.valid});
  }

 private:
  ReedSolomon code_;
  int symbols_;
  int beats_ = beats_in_word(code_.n(), symbols_);
  std::vector<gf::Symbol> word_ = std::vector<gf::Symbol>(beats_ * symbols_);
  int beat_ = beats_ - 1;  // the last one taken
  bool taken_ = false;     // at the last edge
};

}  // namespace lemni::fec
