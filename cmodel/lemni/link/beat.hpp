// Packets as users of a port see them: AXI4-Stream beats in which a packet may start on any slot.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

struct Beat {
  bool valid = false;
  SlotData data{};
  PerSlot<std::uint8_t> keep{};  ///< ff; 03 or 3f where a packet ends; 00 between packets.
  bool last = false;             ///< No packet is open after this beat.

  void inputs(Pins& pins, const std::string& prefix) {
    pins.input(prefix + "tvalid_i", valid);
    pins.input(prefix + "tdata_i", data);
    pins.input(prefix + "tkeep_i", keep);
    pins.input(prefix + "tlast_i", last);
  }
  void outputs(Pins& pins, const std::string& prefix) {
    pins.output(prefix + "tvalid_o", valid);
    pins.output(prefix + "tdata_o", data, {.when = &valid});
    pins.output(prefix + "tkeep_o", keep, {.when = &valid});
    pins.output(prefix + "tlast_o", last, {.when = &valid});
  }
};

/// The ports of a slot stream.
inline void input_pins(Pins& pins, SlotWord& word) {
  pins.input("valid_i", word.valid);
  pins.input("data_i", word.data);
  pins.input("keep_i", word.keep);
  pins.input("first_i", word.first);
  pins.input("last_i", word.last);
  pins.input("six_i", word.six);
}

inline void output_pins(Pins& pins, SlotWord& word) {
  pins.output("valid_o", word.valid);
  pins.output("data_o", word.data, {.when = &word.valid});
  pins.output("keep_o", word.keep, {.when = &word.valid});
  pins.output("first_o", word.first, {.when = &word.valid});
  pins.output("last_o", word.last, {.when = &word.valid});
  pins.output("six_o", word.six, {.when = &word.valid});
}

constexpr std::uint8_t slot_tkeep(const SlotWord& word, int slot) {
  if (has(word.last, slot)) return has(word.six, slot) ? 0x3f : 0x03;
  return has(word.keep, slot) ? 0xff : 0;
}

/// The streams of all VLs side by side, as on the RTL's ports. The last is VL15's.
class ReceiveStreams {
 public:
  explicit ReceiveStreams(int bytes) : slots_(bytes / 8) {}

  [[nodiscard]] bool valid(int stream) const { return has(valid_, stream); }
  [[nodiscard]] Beat beat(int stream) const {
    Beat beat{.valid = valid(stream), .last = has(last_, stream)};
    std::copy_n(&data_[stream * slots_], slots_, beat.data.begin());
    std::copy_n(&keep_[stream * slots_], slots_, beat.keep.begin());
    return beat;
  }

  void clear(int stream) {
    static constexpr SlotWord kNothing;
    set(stream, kNothing);
  }
  void set(int stream, const SlotWord& word) {
    const bool open = has(word.keep & ~word.last, slots_ - 1);
    set_bits(&valid_, stream, 1, word.valid);
    set_bits(&last_, stream, 1, word.valid && !open);
    kept_.set(stream * slots_, slots_, word.keep);
    std::uint64_t* data = &data_[stream * slots_];
    std::uint8_t* keep = &keep_[stream * slots_];
    const SlotMask full = word.keep & ~word.last;
    for (int slot = 0, slots = slots_; slot < slots; ++slot) {
      data[slot] = word.data[slot];
      keep[slot] = has(full, slot) ? 0xff : 0;
    }
    for (SlotMask rest = word.last; rest != 0; rest &= rest - 1) {
      keep[std::countr_zero(rest)] = slot_tkeep(word, std::countr_zero(rest));
    }
  }

  void pins(Pins& pins, const std::string& prefix = "") {
    pins.output(prefix + "tvalid_o", valid_);
    pins.output(prefix + "tdata_o", data_, {.elements = &kept_});
    pins.output(prefix + "tkeep_o", keep_);
    pins.output(prefix + "tlast_o", last_);
  }

 private:
  static constexpr int kAllSlots = 16 * kMaxSlots;

  int slots_;
  std::uint64_t valid_ = 0;
  std::uint64_t last_ = 0;
  std::array<std::uint64_t, kAllSlots> data_{};
  std::array<std::uint8_t, kAllSlots> keep_{};
  Bits<kAllSlots> kept_;
};

}  // namespace lemni::link
