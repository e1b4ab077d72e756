#pragma once

#include <algorithm>

#include "lemni/common/pins.hpp"
#include "lemni/link/beat.hpp"

namespace lemni::link {

/// Twin of ib_unpack: it holds one input beat, and draws on the next to fill an output beat.
class UnpackTwin {
 public:
  struct Inputs {
    bool rst = false;
    Beat packed;  ///< `last` is not used.
    bool ready = false;
  } in;
  struct Outputs {
    bool packed_ready = true;
    Beat beat;
  } out;

  explicit UnpackTwin(int bytes) : slots_(bytes / 8) {}

  void settle() {
    Beat rest = held_, beat;
    if (has_room()) move_packet(rest, beat);
    out.packed_ready = is_empty(rest);
  }

  void clock() {
    settle();
    Beat next = in.packed;
    if (has_room()) {
      Beat rest = held_, beat;
      move_packet(rest, beat);
      if (!is_empty(beat) && next.valid) move_packet(next, beat);
      beat.valid = is_complete(beat);
      if (beat.valid) held_ = rest;
      out.beat = beat;
    }
    if (next.valid && out.packed_ready) held_ = next;
    if (in.rst) held_ = out.beat = {};
    filled_ = 0;
    for (int slot = 0; out.beat.valid && slot < size(out.beat); ++slot) filled_ |= 1 << slot;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("packed_tvalid_i", in.packed.valid);
    pins.input("packed_tdata_i", in.packed.data);
    pins.input("packed_tkeep_i", in.packed.keep);
    pins.input("tready_i", in.ready);
    pins.output("packed_tready_o", out.packed_ready);
    pins.output("tvalid_o", out.beat.valid);
    pins.output("tdata_o", out.beat.data, {.elements = &filled_});
    pins.output("tkeep_o", out.beat.keep, {.when = &out.beat.valid});
    pins.output("tlast_o", out.beat.last, {.when = &out.beat.valid});
  }

 private:
  static int size(const Beat& beat) { return kMaxSlots - std::ranges::count(beat.keep, 0); }
  static bool is_empty(const Beat& beat) { return size(beat) == 0; }
  [[nodiscard]] bool is_complete(const Beat& beat) const {
    return beat.last || size(beat) == slots_;
  }
  [[nodiscard]] bool has_room() const { return in.ready || !out.beat.valid; }

  void move_packet(Beat& from, Beat& to) const {
    for (int slot = 0; slot < slots_ && !is_complete(to); ++slot) {
      if (from.keep[slot] == 0) continue;
      const int place = size(to);
      to.data[place] = from.data[slot];
      to.keep[place] = std::exchange(from.keep[slot], 0);
      to.last = to.keep[place] != 0xff;
    }
  }

  int slots_;
  Beat held_;
  SlotMask filled_ = 0;
};

}  // namespace lemni::link
