#pragma once

#include <bit>
#include <cstdint>

#include "lemni/link/twin/crc_twin.hpp"

namespace lemni::link {

/// Twin of ib_crc_check.
class CrcCheckTwin {
 public:
  static constexpr int kLatency = 2;

  struct Inputs {
    bool rst = false;
    SlotWord word;
  } in;
  struct Outputs {
    SlotMask icrc_bad = 0;
    SlotMask vcrc_bad = 0;
  } out;

  explicit CrcCheckTwin(int bytes)
      : slots_(bytes / 8),
        icrc_(CrcTwin::Kind::icrc, bytes, CrcTwin::Mode::check_only),
        vcrc_(CrcTwin::Kind::vcrc, bytes, CrcTwin::Mode::check_only) {}

  void clock() {
    const SlotWord& word = in.word;
    // An ICRC lies just before each VCRC, and may lie at the end of any word.
    const HalfMask vcrc_at = vcrc_fields(word, slots_);
    const HalfMask icrc_at = vcrc_at >> 1 | high_half(slots_ - 1);
    icrc_.in = {in.rst, word.valid, word.data, word.first, icrc_at};
    vcrc_.in = {in.rst, word.valid, word.data, word.first, vcrc_at};
    icrc_.clock();
    vcrc_.clock();

    const Marks marks = marks_.shift({raw_.take(word, slots_), word.six});
    out = {};
    const auto& icrc_wrong = icrc_.out.syndrome;
    for (SlotMask ends = vcrc_.out.valid; ends != 0; ends ^= lowest(ends)) {
      const int s = std::countr_zero(ends);
      const int icrc_slot = has(marks.six, s) ? s : s - 1;
      out.icrc_bad |= (icrc_slot < 0 ? earlier_wrong_ : icrc_wrong[icrc_slot]) << s & ~marks.raw;
      out.vcrc_bad |= vcrc_.out.syndrome[s] << s;
    }
    if (icrc_.out.valid != 0) earlier_wrong_ = icrc_wrong[slots_ - 1];
    if (in.rst) {
      raw_ = {};
      earlier_wrong_ = 1;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.word.valid);
    pins.input("data_i", in.word.data);
    pins.input("first_i", in.word.first);
    pins.input("last_i", in.word.last);
    pins.input("six_i", in.word.six);
    pins.block("u_icrc", icrc_);
    pins.block("u_vcrc", vcrc_);
    pins.output("icrc_bad_o", out.icrc_bad);
    pins.output("vcrc_bad_o", out.vcrc_bad);
  }

 private:
  struct Marks {
    SlotMask raw, six;
  };

  int slots_;
  CrcTwin icrc_, vcrc_;
  RawSlots raw_;
  DelayLine<Marks> marks_{kLatency};
  std::uint32_t earlier_wrong_ = 1;
};

}  // namespace lemni::link
