#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/block.hpp"

namespace lemni::phy {

/// Twin of ib_block_encoder.
class BlockEncoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Kinds kinds{};
    SlotData data{};
  } in;
  BlockWord out;

  explicit BlockEncoderTwin(int slots) : slots_(slots) {}

  void clock() { clock(in.rst, {in.valid, in.kinds, in.data}); }
  void clock(bool rst, const FrameWord& word) {
    out.valid = word.valid && !rst;
    for (int slot = 0, slots = out.valid ? slots_ : 0; slot < slots; ++slot) {
      out.set(slot, encode_block({word.kinds[slot], word.data[slot]}));
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("kinds_i", in.kinds, {.element_bits = kKindBits});
    pins.input("data_i", in.data);
    pins.output("valid_o", out.valid);
    pins.output("headers_o", out.headers, {.element_bits = kSyncBits, .when = &out.valid});
    pins.output("payloads_o", out.payloads, {.when = &out.valid});
  }

 private:
  int slots_;
};

/// Twin of ib_block_decoder.
class BlockDecoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
  } in;
  FrameWord out;

  explicit BlockDecoderTwin(int slots) : slots_(slots) {}

  void clock() { clock(in.rst, {in.valid, in.headers, in.payloads}); }
  void clock(bool rst, const BlockWord& word) {
    out.valid = word.valid && !rst;
    for (int slot = 0, slots = out.valid ? slots_ : 0; slot < slots; ++slot) {
      const FrameBlock frame = decode_block(word[slot]);
      out.kinds[slot] = frame.kind;
      out.data[slot] = frame.data;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
    pins.input("payloads_i", in.payloads);
    pins.output("valid_o", out.valid);
    pins.output("kinds_o", out.kinds, {.element_bits = kKindBits, .when = &out.valid});
    pins.output("data_o", out.data, {.when = &out.valid});
  }

 private:
  int slots_;
};

}  // namespace lemni::phy
