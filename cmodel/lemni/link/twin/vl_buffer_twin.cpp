#include "lemni/link/twin/vl_buffer_twin.hpp"

namespace lemni::link {

VlBufferTwin::VlBufferTwin(int words) : words_(words) { out.free = words; }

void VlBufferTwin::clock() {
  // A word that leaves at this edge makes room only for the next one.
  const std::size_t room_ends = read_ + words_.size();
  out.stored = out.overrun = 0;
  if (in.rst) {
    read_ = closed_ = written_ = shared_ = 0;
    open_ = lost_ = false;
  }
  if (in.rst || in.ready || !out.word.valid) read();
  if (!in.rst && in.word.valid && in.word.keep != 0) write(room_ends);
  out.free = words_.size() - (closed_ - read_);
}

void VlBufferTwin::read() {
  if (read_ + (shared_ != 0) < closed_) {
    out.word = at(read_++);
  } else {
    out.word.valid = false;
    out.word.keep = out.word.last = out.word.six = 0;
  }
}

void VlBufferTwin::write(std::size_t room_ends) {
  const SlotMask ends = in.word.keep & in.word.last;
  if (ends != 0 && (lost_ || (in.bad & lowest(ends)) != 0)) erase_open_packet();
  const bool fits = written_ < room_ends;

  SlotMask keep = 0, head = 0;
  for (SlotMask rest = in.word.keep; rest != 0;) {
    const SlotMask last = lowest(rest & ends);
    const SlotMask packet = rest & (2 * last - 1);
    rest &= ~packet;
    lost_ = lost_ || !fits;
    if (last != 0 && (lost_ || (in.bad & last) != 0)) {
      erase_open_packet();
      out.overrun |= last & ~in.bad;
    } else {
      keep |= packet;
      out.stored |= last;
    }
    open_ = last == 0;
    lost_ = lost_ && open_;
    if (open_) head = packet;
  }
  if (!fits || keep == 0) return;
  at(written_++) = {true, in.word.data, keep, 0, out.stored, in.word.six & out.stored};
  if (out.stored != 0) {
    closed_ = written_;
    shared_ = head;
  }
}

void VlBufferTwin::erase_open_packet() {
  if (!open_) return;
  written_ = closed_;
  at(closed_ - 1).keep &= ~shared_;
  shared_ = 0;
}

void VlBufferTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.word.valid);
  pins.input("data_i", in.word.data);
  pins.input("keep_i", in.word.keep);
  pins.input("last_i", in.word.last);
  pins.input("six_i", in.word.six);
  pins.input("bad_i", in.bad);
  pins.input("ready_i", in.ready);
  pins.output("stored_o", out.stored);
  pins.output("overrun_o", out.overrun);
  pins.output("free_o", out.free);
  pins.output("valid_o", out.word.valid);
  pins.output("data_o", out.word.data, {.elements = &out.word.keep});
  pins.output("keep_o", out.word.keep);
  pins.output("last_o", out.word.last);
  pins.output("six_o", out.word.six);
}

}  // namespace lemni::link
