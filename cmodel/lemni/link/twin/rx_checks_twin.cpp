#include "lemni/link/twin/rx_checks_twin.hpp"

#include <bit>

#include "lemni/link/codec.hpp"

namespace lemni::link {
namespace {

std::array<std::uint8_t, 8> bytes_of(std::uint64_t slot) {
  static_assert(std::endian::native == std::endian::little);
  return std::bit_cast<std::array<std::uint8_t, 8>>(slot);
}

void rule_pins(Pins& pins, ReceiveRules& rules) {
  pins.input("lid_i", rules.lid.value);
  pins.input("lmc_i", rules.lmc);
  pins.input("any_dlid_i", rules.any_dlid);
  pins.input("max_pkt_len_i", rules.max_pkt_len);
  pins.input("open_vls_i", rules.open_vls);
}

void judgement_pins(Pins& pins, Judgement& out, const SlotMask& keep, const SlotMask& last) {
  pins.output("vl_o", out.vl, {.element_bits = 4, .elements = &keep});
  pins.output("verdict_o", out.verdict, {.element_bits = 4, .elements = &last});
  pins.output("pkt_len_o", out.pkt_len, {.element_bits = 11, .elements = &last});
  pins.output("multicast_o", out.multicast, {.element_bits = 1, .elements = &last});
}

}  // namespace

void LrhCheckTwin::clock() {
  out = next_;
  next_.keep = in.word.valid ? in.word.keep : 0;
  next_.last = next_.keep & in.word.last;
  for (SlotMask rest = next_.keep; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    if (has(in.word.first, slot)) {
      lrh_ = lrh_of(in.word.data[slot]);
      rules_ = in.rules;
      bytes_ = 0;
    }
    next_.vl[slot] = lrh_.vl.value;
    if (has(next_.last, slot)) {
      next_.verdict[slot] = check_lrh(lrh_, bytes_ + (has(in.word.six, slot) ? 6 : 2), rules_);
      next_.pkt_len[slot] = lrh_.pkt_len;
      next_.multicast[slot] = lrh_.dlid.is_multicast();
    }
    bytes_ += 8;
  }
}

void LrhCheckTwin::pins(Pins& pins) {
  rule_pins(pins, in.rules);
  pins.input("valid_i", in.word.valid);
  pins.input("data_i", in.word.data);
  pins.input("first_i", in.word.first);
  pins.input("six_i", in.word.six);
  judgement_pins(pins, out, out.keep, out.last);
}

void RxChecksTwin::clock() {
  crc_.in.rst = in.rst;
  crc_.in.word = in.word;
  crc_.clock();
  lrh_.in = {in.rules, in.word};
  lrh_.clock();
  words_.shift(in.word);
  if (in.rst) words_.clear();

  out = {lrh_.out, words_.output(), 0};
  meaningful_ = (out.word.keep & ~out.word.broken) | out.word.flow;
  for (SlotMask rest = out.word.last; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    const Ending ending = has(out.word.broken, slot)   ? Ending::broken
                          : has(out.word.marked, slot) ? Ending::marked_bad
                                                       : Ending::good;
    const CrcVerdict crcs{!has(crc_.out.icrc_bad, slot), !has(crc_.out.vcrc_bad, slot)};
    out.verdict[slot] = first_failure(ending, crcs, out.verdict[slot]);
    if (out.verdict[slot] != Verdict::accepted) out.bad |= lowest(rest);
  }
}

void RxChecksTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  rule_pins(pins, in.rules);
  pins.input("valid_i", in.word.valid);
  pins.input("data_i", in.word.data);
  pins.input("keep_i", in.word.keep);
  pins.input("first_i", in.word.first);
  pins.input("last_i", in.word.last);
  pins.input("six_i", in.word.six);
  pins.input("broken_i", in.word.broken);
  pins.input("marked_i", in.word.marked);
  pins.input("flow_i", in.word.flow);
  pins.input("stray_i", in.word.stray);
  pins.output("data_o", out.word.data, {.elements = &meaningful_});
  pins.output("keep_o", out.word.keep);
  pins.output("last_o", out.word.last);
  pins.output("six_o", out.word.six);
  pins.output("flow_o", out.word.flow);
  pins.output("stray_o", out.word.stray);
  pins.output("bad_o", out.bad);
  judgement_pins(pins, out, out.word.keep, out.word.last);
  pins.block("u_crc", crc_);
  pins.block("u_lrh", lrh_);
}

void FlowCheckTwin::clock() {
  out.good = out.bad = 0;
  for (SlotMask rest = in.rst ? 0 : in.flow; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    const auto bytes = bytes_of(in.packets[slot]);
    const auto fields = accept_flow_control(std::span(bytes).first<6>());
    (fields ? out.good : out.bad) |= lowest(rest);
    if (fields) out.fields[slot] = *fields;
    packed_fields_[slot] = __builtin_bswap32(static_cast<std::uint32_t>(in.packets[slot]));
  }
}

void FlowCheckTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("flow_i", in.flow);
  pins.input("packets_i", in.packets, {.element_bits = 48});
  pins.output("good_o", out.good);
  pins.output("bad_o", out.bad);
  pins.output("fields_o", packed_fields_, {.elements = &out.good});
}

}  // namespace lemni::link
