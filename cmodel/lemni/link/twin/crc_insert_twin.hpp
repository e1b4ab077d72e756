#pragma once

#include <cstdint>

#include "lemni/link/beat.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/twin/crc_twin.hpp"

namespace lemni::link {

/// Twin of ib_crc_insert.
class CrcInsertTwin {
 public:
  static constexpr int kLatency = 3;

  struct Inputs {
    bool rst = false;
    SlotWord word;
  } in;
  struct Outputs {
    SlotWord word;
  } out;

  explicit CrcInsertTwin(int bytes, bool relay = false)
      : slots_(bytes / 8),
        relay_(relay),
        icrc_(CrcTwin::Kind::icrc, bytes, CrcTwin::Mode::any_slot),
        vcrc_(CrcTwin::Kind::vcrc, bytes, CrcTwin::Mode::any_slot) {}

  void clock() {
    out.word = waiting_.output().word;
    if (out.word.valid && !relay_) fill_fields(waiting_.output());

    const SlotWord& word = in.word;
    const HalfMask icrc_at = word.valid ? icrc_fields(word) : 0;
    const HalfMask vcrc_at = vcrc_fields(word, slots_);
    waiting_.shift({word, icrc_at, vcrc_at, raw_.take(word, slots_)});
    icrc_.in = {in.rst, word.valid, word.data, word.first, icrc_at};
    vcrc_.in = {in.rst, word.valid, word.data, word.first, vcrc_at};
    icrc_.clock();
    vcrc_.clock();

    if (in.rst) {
      out.word.valid = false;
      waiting_.clear();
      raw_ = {};
      owed_ = icrc_change_ = 0;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    input_pins(pins, in.word);
    pins.block("u_icrc", icrc_);
    pins.block("u_vcrc", vcrc_);
    output_pins(pins, out.word);
  }

 private:
  struct Waiting {
    SlotWord word;
    HalfMask icrc_at = 0, vcrc_at = 0;
    SlotMask raw = 0;
  };

  HalfMask icrc_fields(const SlotWord& word) {
    const SlotMask vcrc_opens_slot = word.last & ~word.six & ~word.first;
    HalfMask fields = 0;
    if ((word.first | word.last) == 0 && owed_ > 2U * slots_) {
      owed_ -= 2 * slots_;
      return fields;
    }
    for (int s = 0; s < slots_; ++s) {
      if (word.first >> s & 1) owed_ = lrh_of(word.data[s]).pkt_len;
      owed_ = (owed_ - 2) % 2048;
      const bool vcrc_is_next = s + 1 == slots_ ? owed_ == 0 : (vcrc_opens_slot >> (s + 1) & 1);
      if (vcrc_is_next && (word.keep & ~word.last) >> s & 1) fields |= high_half(s);
      if ((word.last & word.six) >> s & 1) fields |= low_half(s);
    }
    return fields;
  }

  void fill_fields(const Waiting& waiting) {
    if ((waiting.icrc_at | waiting.vcrc_at | icrc_change_) == 0) return;
    for (int half = 0; half < 2 * slots_; ++half) {
      const int slot = half / 2, group = slot / kGroupSlots;
      std::uint64_t change = 0;
      if (waiting.vcrc_at >> half & 1) {
        change = vcrc_.out.syndrome[group] ^ kVcrcTables.advance<kIcrcBytes>(0, icrc_change_);
      }
      const bool is_icrc = (waiting.icrc_at >> half & ~waiting.raw >> slot & 1) != 0;
      icrc_change_ = is_icrc ? icrc_.out.syndrome[group] : 0;
      out.word.data[slot] ^= (change ^ icrc_change_) << 32 * (half % 2);
    }
  }

  int slots_;
  bool relay_;
  CrcTwin icrc_, vcrc_;
  RawSlots raw_;
  DelayLine<Waiting> waiting_{kLatency - 1};
  std::uint32_t owed_ = 0;         // 4-byte words of the newest packet before its VCRC
  std::uint32_t icrc_change_ = 0;  // made to the half slot just passed
};

}  // namespace lemni::link
