#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/common/twin/fifo_twin.hpp"
#include "lemni/phy/ordered_set.hpp"
#include "lemni/phy/symbol_stream.hpp"

namespace lemni::phy {

/// Twin of ib_8b10b_framer.
class Framer8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;
    bool skip = false;
    FrameWord word;
    bool ready = false;
  } in;
  struct Outputs {
    bool request = false;
    bool valid = false;
    Bits<kMaxSlots * 8 * 9> symbols;
  } out;

  explicit Framer8b10bTwin(int bytes) : slots_(bytes / 8) {}

  void clock() {
    out.request = owed_ < kMostOwed;
    out.valid &= !in.ready;
    queue_.in.ready = queue_.out.valid && !out.valid && send_from_oldest();
    owed_ += out.request - queue_.in.ready;
    skip_due_ |= in.skip;

    queue_.in.rst = in.rst;
    queue_.in.valid = in.word.valid;
    for (int slot = 0; in.word.valid && slot < slots_; ++slot) {
      queue_.in.data.words[slot] = in.word.data[slot];
      queue_.in.data.set(kind_position(slot), kKindBits, static_cast<int>(in.word.kinds[slot]));
    }
    queue_.clock();
    if (!in.rst) return;
    out.request = out.valid = skip_due_ = split_ = false;
    owed_ = room_slots_ = next_slot_ = 0;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("width_i", in.width);
    pins.input("skip_i", in.skip);
    pins.input("valid_i", in.word.valid);
    pins.input("kinds_i", in.word.kinds, {.element_bits = kKindBits});
    pins.input("data_i", in.word.data);
    pins.input("ready_i", in.ready);
    pins.output("request_o", out.request);
    pins.output("valid_o", out.valid);
    pins.output("symbols_o", out.symbols, {.when = &out.valid});
    pins.block("u_queue", queue_);
  }

 private:
  static constexpr int kMostOwed = 12;

  [[nodiscard]] int kind_position(int slot) const { return 64 * slots_ + kKindBits * slot; }

  /// On twelve lanes the room may begin a block before a column does.
  [[nodiscard]] int slots_for_a_skip_set() const {
    const int symbols = static_cast<int>(kSkipSet.size()) * in.width + (in.width == 12 ? 8 : 0);
    return (symbols + 8 * slots_ - 1) / (8 * slots_) * slots_;
  }

  /// Makes one word, and returns whether that used up the oldest in the queue.
  bool send_from_oldest() {
    for (int slot = 0; slot < slots_; ++slot) {
      const FrameBlock block{
          static_cast<Kind>(queue_.out.data.get(kind_position(next_slot_), kKindBits)),
          queue_.out.data.words[next_slot_]};
      const bool between =
          block.kind == Kind::idle || block.kind == Kind::start || block.kind == Kind::link;
      if (!split_ && skip_due_ && between) {
        skip_due_ = false;
        room_slots_ = slots_for_a_skip_set();
      }
      auto symbols = symbols_of(block);
      if (room_slots_ > 0) {
        symbols.fill(kSkipRoom);
        --room_slots_;
      } else {
        ++next_slot_;
      }
      for (int i = 0; i < 8; ++i) out.symbols.set(9 * (8 * slot + i), 9, symbols[i]);
    }
    out.valid = true;
    split_ = next_slot_ < slots_;
    if (!split_) next_slot_ = 0;
    return !split_;
  }

  int slots_;
  FifoTwin<Bits<kMaxSlots*(64 + kKindBits)>> queue_{16};
  int owed_ = 0;
  bool skip_due_ = false;
  bool split_ = false;  ///< Part of the oldest word is still to be sent.
  int room_slots_ = 0;
  int next_slot_ = 0;
};

}  // namespace lemni::phy
