#include "lemni/link/twin/deframer_twin.hpp"

namespace lemni::link {
namespace {

using phy::Kind;

bool is_end(Kind kind) { return kind >= Kind::end4 && kind <= Kind::bad8; }
bool may_begin(Kind kind) {
  return kind == Kind::idle || kind == Kind::link || kind == Kind::start;
}
bool completes(Kind kind) { return kind == Kind::idle || kind == Kind::link || is_end(kind); }

}  // namespace

void DeframerTwin::clock() {
  DeframedWord& word = out.word;
  word.keep = word.first = word.last = word.six = 0;
  word.broken = word.marked = word.flow = word.stray = 0;
  word.valid = !in.rst && (in.word.valid || !in.enable);
  if (in.rst) {
    held_kind_ = Kind::idle;
    in_packet_ = false;
  }
  for (int slot = 0; word.valid && slot < slots_; ++slot) {
    take(slot, in.enable ? in.word.kinds[slot] : Kind::idle, in.word.data[slot]);
  }
  meaningful_ = in.word.valid ? word.keep | word.flow : 0;
}

void DeframerTwin::take(int slot, Kind kind, std::uint64_t data) {
  DeframedWord& word = out.word;
  const SlotMask bit = SlotMask{1} << slot;
  word.data[slot] = held_data_ >> 8 | data << 56;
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
  if (completes(held_kind_) && !may_begin(kind)) word.stray |= bit;
  in_packet_ = goes_on || kind == Kind::start;
  held_kind_ = kind;
  held_data_ = data;
}

void DeframerTwin::pins(Pins& pins) {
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

}  // namespace lemni::link
