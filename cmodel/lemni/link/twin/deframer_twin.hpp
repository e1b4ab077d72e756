#pragma once

#include <cstdint>
#include <utility>

#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

/// A slot word with what the delimiters said. Every mask is zero in a word that is not valid.
struct DeframedWord : SlotWord {
  SlotMask broken = 0;  ///< A last slot with no end delimiter.
  SlotMask marked = 0;  ///< A last slot ended by EBP.
  SlotMask flow = 0;    ///< Bytes 0 to 5 are a flow-control packet.
  SlotMask stray = 0;   ///< The next block begins a frame that has no start.
};

/// Twin of ib_deframer: each block that arrives completes the slot of the block before it.
class DeframerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool enable = false;
    phy::FrameWord word;
  } in;
  struct Outputs {
    DeframedWord word;
  } out;

  explicit DeframerTwin(int bytes) : slots_(bytes / 8) {}

  void clock() { clock(in.rst, in.enable, in.word); }
  void clock(bool rst, bool enable, const phy::FrameWord& blocks) {
    DeframedWord& word = out.word;
    word.keep = word.first = word.last = word.six = 0;
    word.broken = word.marked = word.flow = word.stray = 0;
    word.valid = !rst && (blocks.valid || !enable);
    if (rst) {
      held_kind_ = Kind::idle;
      in_packet_ = false;
    }
    for (int slot = 0; word.valid && slot < slots_; ++slot) {
      take(slot, enable ? blocks.kinds[slot] : Kind::idle, blocks.data[slot]);
    }
    meaningful_ = blocks.valid ? word.keep | word.flow : 0;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("enable_i", in.enable);
    pins.input("valid_i", in.word.valid);
    pins.input("kinds_i", in.word.kinds, {.element_bits = phy::kKindBits});
    pins.input("data_i", in.word.data);
    pins.output("valid_o", out.word.valid);
    pins.output("data_o", out.word.data, {.elements = &meaningful_});
    pins.output("keep_o", out.word.keep);
    pins.output("first_o", out.word.first);
    pins.output("last_o", out.word.last);
    pins.output("six_o", out.word.six);
    pins.output("broken_o", out.word.broken);
    pins.output("marked_o", out.word.marked);
    pins.output("flow_o", out.word.flow);
    pins.output("stray_o", out.word.stray);
  }

 private:
  using Kind = phy::Kind;

  static bool is_end(Kind kind) { return kind >= Kind::end4 && kind <= Kind::bad8; }
  static bool is_between_packets(Kind kind) { return kind == Kind::idle || kind == Kind::link; }

  void take(int slot, Kind kind, std::uint64_t data) {
    DeframedWord& word = out.word;
    const SlotMask bit = SlotMask{1} << slot;
    word.data[slot] = std::exchange(held_data_, data) >> 8 | data << 56;
    if (kind == Kind::data && held_kind_ == Kind::data) {
      if (in_packet_) word.keep |= bit;
      return;
    }
    const bool six = held_kind_ == Kind::end8 || held_kind_ == Kind::bad8;
    const bool may_go_on = !is_end(held_kind_) && (kind == Kind::data || is_end(kind));
    if (!may_go_on && held_kind_ != Kind::link) word.data[slot] &= low_mask(six ? 48 : 16);
    const bool goes_on = in_packet_ && may_go_on;
    if (in_packet_) {
      word.keep |= bit;
      if (held_kind_ == Kind::start) word.first |= bit;
      if (six) word.six |= bit;
      if (held_kind_ == Kind::bad4 || held_kind_ == Kind::bad8) word.marked |= bit;
      if (!goes_on) word.last |= bit;
      if (!goes_on && !is_end(held_kind_)) word.broken |= bit;
    }
    if (held_kind_ == Kind::link) word.flow |= bit;
    const bool frame_is_over = is_between_packets(held_kind_) || is_end(held_kind_);
    if (frame_is_over && !is_between_packets(kind) && kind != Kind::start) word.stray |= bit;
    in_packet_ = goes_on || kind == Kind::start;
    held_kind_ = kind;
  }

  int slots_;
  Kind held_kind_ = Kind::idle;
  std::uint64_t held_data_ = 0;
  bool in_packet_ = false;  ///< The held block belongs to a packet.
  SlotMask meaningful_ = 0;
};

}  // namespace lemni::link
