#pragma once

#include <optional>

#include "lemni/common/pins.hpp"
#include "lemni/phy/xgmii.hpp"

namespace lemni::phy {

/// Twin of ib_64b66b_encoder.
class XgmiiEncoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    XgmiiWord word;
  } in;
  struct Outputs {
    bool valid = false;
    Block block;
    bool error = false;
  } out;

  void clock() {
    out.valid = in.valid && !in.rst;
    if (in.rst) order_ = {};
    if (!out.valid) return;
    const auto [block, kind] = encode_xgmii(in.word);
    out.error = !order_.accept(kind);
    out.block = out.error ? kErrorBlock : block;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("control_i", in.word.control);
    pins.input("data_i", in.word.data);
    pins.output("valid_o", out.valid);
    pins.output("header_o", out.block.header, {.when = &out.valid});
    pins.output("payload_o", out.block.payload, {.when = &out.valid});
    pins.output("error_o", out.error, {.when = &out.valid});
  }

 private:
  BlockOrder order_;
};

/// Twin of ib_64b66b_decoder.
class XgmiiDecoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Block block;
  } in;
  struct Outputs {
    bool valid = false;
    XgmiiWord word;
    bool error = false;
  } out;

  void clock() {
    if (in.rst) {
      order_ = {};
      held_.reset();
    }
    out.valid = in.valid && held_;
    if (!in.valid || in.rst) return;
    const Coded<XgmiiWord> next = decode_xgmii(in.block);
    if (held_) {
      const bool opens = next.kind == BlockClass::control || next.kind == BlockClass::start;
      const bool false_end = held_->kind == BlockClass::terminate && !opens;
      out.error = !order_.accept(false_end ? BlockClass::error : held_->kind);
      out.word = out.error ? kXgmiiError : held_->word;
    }
    held_ = next;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("header_i", in.block.header);
    pins.input("payload_i", in.block.payload);
    pins.output("valid_o", out.valid);
    pins.output("control_o", out.word.control, {.when = &out.valid});
    pins.output("data_o", out.word.data, {.when = &out.valid});
    pins.output("error_o", out.error, {.when = &out.valid});
  }

 private:
  BlockOrder order_;
  std::optional<Coded<XgmiiWord>> held_;
};

}  // namespace lemni::phy
