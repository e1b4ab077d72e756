#include "lemni/link/twin/tx_stream_twin.hpp"

#include <bit>
#include <utility>

#include "lemni/link/codec.hpp"
#include "lemni/link/receive_credits.hpp"

namespace lemni::link {

using phy::Kind;

void TxAdmitTwin::begin_packet(std::uint64_t& lrh_slot) {
  lrh_ = lrh_of(lrh_slot);
  good_ = in.rules.admits(lrh_) && !in.flush;
  bytes_left_ = static_cast<int>(packet_bytes(lrh_.pkt_len));
  lrh_.vl = in.rules.vl_of(lrh_);
  std::array<std::uint8_t, 8> bytes{};
  encode(lrh_, bytes);
  lrh_slot = std::bit_cast<std::uint64_t>(bytes);
}

void TxAdmitTwin::take_beat() {
  SlotWord& word = out.word;
  word.data = in.beat.data;
  out.blocks = blocks_of(lrh_.pkt_len);
  SlotMask packet = 0;  // the open packet's slots in this word
  for (int slot = 0; slot < slots_; ++slot) {
    const std::uint8_t tkeep = in.beat.keep[slot];
    const SlotMask bit = 1u << slot;
    if (!open_ && tkeep == 0) continue;
    if (!open_) {
      begin_packet(word.data[slot]);
      word.first |= bit;
    }
    packet |= bit;
    out.vls[slot] = lrh_.vl.value;
    open_ = tkeep == 0xff && !(in.beat.last && slot == slots_ - 1);
    good_ = good_ && (bytes_left_ > 8 ? open_ : tkeep == low_mask(bytes_left_));
    if (good_) bytes_left_ -= std::popcount(tkeep);
    if (open_) continue;
    if (good_) word.keep |= packet;
    (good_ ? word.last : out.dropped) |= bit;
    if (good_ && tkeep == 0x3f) word.six |= bit;
    packet = 0;
  }
  if (good_) word.keep |= packet;
  word.first &= word.keep;
  for (int slot = 0; slot < slots_; ++slot) {
    const std::uint8_t tkeep = in.beat.keep[slot];
    if ((tkeep & 0x3c) == 0) word.data[slot] &= ~(low_mask(32) << 16);
    if ((tkeep & 0xc0) == 0) word.data[slot] &= low_mask(48);
  }
}

void TxAdmitTwin::clock() {
  SlotWord& word = out.word;
  word.valid = in.beat.valid && !in.rst;
  word.keep = word.first = word.last = word.six = out.dropped = 0;
  if (in.flush) good_ = false;
  if (in.rst) open_ = false;
  if (word.valid) take_beat();
  carried_ = has(word.keep & ~word.first, 0);
}

void TxAdmitTwin::pins(Pins& pins) {
  pins.output("valid_o", out.word.valid);
  pins.output("data_o", out.word.data, {.when = &out.word.valid});
  pins.output("keep_o", out.word.keep);
  pins.output("first_o", out.word.first);
  pins.output("last_o", out.word.last);
  pins.output("six_o", out.word.six);
  pins.output("vls_o", out.vls, {.element_bits = 4, .elements = &out.word.keep});
  pins.output("blocks_o", out.blocks, {.when = &carried_});
  pins.output("dropped_o", out.dropped);
}

void FramerTwin::settle() {
  const SlotWord& word = in.word;
  out.valid = word.valid;
  framed_ = word.valid ? word.keep : 0;
  for (SlotMask rest = framed_; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    const std::uint64_t before = slot > 0 ? word.data[slot - 1] : previous_slot_;
    Kind kind = has(word.first, slot) ? Kind::start : Kind::data;
    std::uint64_t block = word.data[slot] << 8 | (kind == Kind::start ? 0 : before >> 56);
    if (has(word.last, slot)) {
      kind = has(word.six, slot) ? Kind::end8 : Kind::end4;
      block &= low_mask(8 * (kind == Kind::end8 ? 7 : 3));
    }
    out.kinds[slot] = kind;
    out.data[slot] = block;
  }
}

void FramerTwin::clock() {
  if (in.word.valid) previous_slot_ = in.word.data[slots_ - 1];
}

void FramerTwin::pins(Pins& pins) {
  pins.output("kinds_o", out.kinds, {.element_bits = phy::kKindBits, .elements = &framed_});
  pins.output("data_o", out.data, {.elements = &framed_});
}

void BlockPackerTwin::push(Kind kind, std::uint64_t data) {
  kinds_[written_ % kCapacity] = kind;
  data_[written_++ % kCapacity] = data;
}

void BlockPackerTwin::pad_to(int level) {
  while (this->level() < level) push(Kind::idle, 0);
}

void BlockPackerTwin::clock() {
  const Run& run = in.run;
  if (in.request && run.open) pad_to(slots_ - run.count);
  for (int slot = run.start; slot < run.start + run.count; ++slot) {
    has(run.keep, slot) ? push(run.kinds[slot], run.data[slot]) : push(Kind::idle, 0);
  }
  out.word.valid = in.request && !in.rst;
  if (in.request) {
    pad_to(slots_);
    for (int slot = 0; slot < slots_; ++slot, ++read_) {
      out.word.kinds[slot] = kinds_[read_ % kCapacity];
      out.word.data[slot] = data_[read_ % kCapacity];
    }
  }
  if (in.rst || in.flush) read_ = written_;
  out.advance = level() <= (kWords - 2) * slots_;
}

void BlockPackerTwin::pins(Pins& pins) {
  pins.output("advance_o", out.advance);
  pins.output("valid_o", out.word.valid);
  pins.output("kinds_o", out.word.kinds, {.element_bits = phy::kKindBits, .when = &out.word.valid});
  pins.output("data_o", out.word.data, {.when = &out.word.valid});
}

void TxEvents::pins(Pins& pins, const std::string& prefix) {
  pins.output(prefix + "packets_o", packets);
  pins.output(prefix + "unicast_o", unicast);
  pins.output(prefix + "multicast_o", multicast);
  pins.output(prefix + "words_o", words);
  pins.output(prefix + "discards_o", discards);
  pins.output(prefix + "wait_o", wait);
}

TxEvents TxEventsTwin::count_word() const {
  TxEvents events{.wait = in.blocked};
  for (int slot = 0; slot < slots_; ++slot) {
    const Kind kind = in.word.kinds[slot];
    if (kind == Kind::idle || kind == Kind::link) continue;
    events.wait = false;
    events.words += kind == Kind::end4 ? 0 : kind == Kind::end8 ? 1 : 2;
    if (kind != Kind::start) continue;
    const Lrh lrh = lrh_of(in.word.data[slot] >> 8);
    ++events.packets;
    ++(lrh.dlid.is_multicast() ? events.multicast : events.unicast);
  }
  return events;
}

void TxEventsTwin::clock() {
  out = counted_;
  counted_ = in.word.valid ? count_word() : TxEvents{};
  inside_ += std::popcount(in.admitted) - counted_.packets;
  counted_.discards = std::popcount(in.dropped) + (flushed_ ? std::exchange(inside_, 0) : 0);
  flushed_ = in.flush && !in.rst;
  if (in.rst) {
    out = counted_ = {};
    inside_ = 0;
  }
}

}  // namespace lemni::link
