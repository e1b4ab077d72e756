#include "lemni/link/twin/crc_twin.hpp"

#include <bit>

#include "lemni/link/codec.hpp"

namespace lemni::link {

HalfMask vcrc_fields(const SlotWord& word, int slots) {
  HalfMask fields = 0;
  for (SlotMask ends = word.last & low_mask(slots); ends != 0; ends ^= lowest(ends)) {
    const int s = std::countr_zero(ends);
    fields |= has(word.six, s) ? high_half(s) : low_half(s);
  }
  return fields;
}

SlotMask RawSlots::take(const SlotWord& word, int slots) {
  if (word.first == 0) return open_is_raw_ ? low_mask(slots) : 0;
  SlotMask raw = 0;
  for (int s = 0; word.valid && s < slots; ++s) {
    if (word.first >> s & 1) open_is_raw_ = is_raw(lrh_of(word.data[s]).lnh);
    raw |= SlotMask{open_is_raw_} << s;
  }
  return raw;
}

CrcTwin::CrcTwin(Kind kind, int bytes, Mode mode)
    : kind_(kind),
      mode_(mode),
      slots_(bytes / 8),
      code_(kind == Kind::icrc ? kIcrcCode : kVcrcCode),
      tables_(kind == Kind::icrc ? &kIcrcTables : &kVcrcTables),
      delay_(2 + (mode == Mode::aligned ? std::countr_zero(bytes / 4u) : 0)) {}

void CrcTwin::clock() {
  out = delay_.shift(in.valid ? take_word() : Outputs{});
  if (in.rst) {
    state_ = 0;
    mask_left_ = {};
    delay_.clear();
    out = {};
  }
}

std::uint64_t CrcTwin::masked(std::uint64_t slot, bool starts) {
  if (starts && kind_ == Kind::icrc) mask_left_ = icrc_mask(lrh_of(slot).lnh);
  if (mask_left_.empty()) return slot;
  slot |= load_crc<std::uint64_t>(mask_left_);
  mask_left_ = mask_left_.subspan(8);
  return slot;
}

CrcTwin::Outputs CrcTwin::take_word() {
  const bool aligned = mode_ == Mode::aligned;
  Outputs results;
  for (int s = 0; s < slots_; ++s) {
    // What follows a field counts as zero: in its slot, or if aligned in its word.
    const bool cleared = aligned && results.valid != 0;
    const bool starts = (in.first >> s & 1) != 0 && (s == 0 || !aligned);
    const std::uint64_t slot = masked(in.data[s], starts);
    if (starts) state_ = code_.ones();
    if (cleared || (in.field >> 2 * s & 3) == 0) {
      state_ = tables_->advance<8>(state_, cleared ? 0 : slot);
      continue;
    }

    const bool low = (in.field & low_half(s)) != 0;
    if (!low) state_ = tables_->advance<4>(state_, slot);
    const auto field = static_cast<std::uint32_t>(low ? slot : slot >> 32) & code_.ones();
    const std::uint32_t syndrome = state_ ^ code_.ones() ^ field;
    state_ = low ? tables_->advance<8>(state_, field) : tables_->advance<4>(state_, field);

    const int result = aligned ? 0 : mode_ == Mode::any_slot ? s / kGroupSlots : s;
    if (results.valid >> result & 1) continue;
    results.valid |= 1u << result;
    results.syndrome[result] = mode_ == Mode::check_only ? syndrome != 0 : syndrome;
  }
  return results;
}

void CrcTwin::pins(Pins& pins) {
  const int result_bits = mode_ == Mode::check_only ? 1 : static_cast<int>(code_.width);
  pins.input("rst_i", in.rst);
  pins.input("valid_i", in.valid);
  pins.input("data_i", in.data);
  pins.input("first_i", in.first);
  pins.input("field_i", in.field);
  pins.output("valid_o", out.valid);
  pins.output("syndrome_o", out.syndrome, {.element_bits = result_bits, .elements = &out.valid});
}

}  // namespace lemni::link
