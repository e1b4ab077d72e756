#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/fec/fire.hpp"

namespace lemni::fec {

/// Twin of ib_fire_encoder.
class FireEncoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    fire::Beat block;
  } in;
  struct Outputs {
    bool valid = false;
    bool last = false;
    fire::Beat line;
  } out;

  void clock() { clock(in.rst, in.valid, in.block); }
  void clock(bool rst, bool valid, const fire::Beat& block) {
    out.valid = out.last = !rst && blocks_ == fire::kBeats;
    if (out.last) out.line = builder_.line_beat(fire::kBeats - 1);
    if (out.last || rst) blocks_ = 0;
    if (rst || !valid) return;

    builder_.put_block(blocks_, block);
    if (blocks_ > 0) {
      out.valid = true;
      out.line = builder_.line_beat(blocks_ - 1);
    }
    ++blocks_;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("block_i", in.block);
    pins.output("valid_o", out.valid);
    pins.output("last_o", out.last);
    pins.output("line_o", out.line, {.when = &out.valid});
  }

 private:
  fire::Builder builder_;
  int blocks_ = 0;
};

}  // namespace lemni::fec
