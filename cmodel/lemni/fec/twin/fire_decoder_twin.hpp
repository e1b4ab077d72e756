#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/fec/fire.hpp"
#include "lemni/fec/twin/word_queue.hpp"

namespace lemni::fec {

/// Twin of ib_fire_decoder.
class FireDecoderTwin {
 public:
  /// Cycles from a word's last beat in to its first block out.
  static constexpr int kLatency = 38;

  struct Inputs {
    bool rst = false;
    bool valid = false;
    fire::Beat line;
  } in;
  struct Outputs {
    bool checked = false;
    bool clean = false;
    bool valid = false;
    bool last = false;
    fire::Beat block;
    bool corrected = false;
    bool failed = false;
  } out;

  void clock() { clock(in.rst, in.valid, in.line); }
  void clock(bool rst, bool valid, const fire::Beat& line) {
    out.checked = out.valid = out.last = false;
    const auto take = [&](fire::Decoded& word, int beat) {
      line_[beat] = line;
      out.checked = beat == fire::kBeats - 1;
      if (out.checked) word = fire::decode(line_);
      out.clean = word.verdict == fire::Verdict::clean;
    };
    words_.clock(rst, valid, take, [this](const fire::Decoded& word, int beat) {
      out.valid = true;
      out.last = beat == fire::kBeats - 1;
      out.block = word.blocks[beat];
      out.corrected = word.verdict == fire::Verdict::corrected;
      out.failed = word.verdict == fire::Verdict::failed;
    });
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("line_i", in.line);
    pins.output("checked_o", out.checked);
    pins.output("clean_o", out.clean, {.when = &out.checked});
    pins.output("valid_o", out.valid);
    pins.output("last_o", out.last);
    pins.output("block_o", out.block, {.when = &out.valid});
    pins.output("corrected_o", out.corrected, {.when = &out.valid});
    pins.output("failed_o", out.failed, {.when = &out.valid});
  }

 private:
  fire::Beats line_;
  WordQueue<fire::Decoded> words_{fire::kBeats, kLatency};
};

}  // namespace lemni::fec
