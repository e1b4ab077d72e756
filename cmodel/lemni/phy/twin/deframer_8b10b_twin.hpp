#pragma once

#include <algorithm>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/phy/symbol_stream.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"

namespace lemni::phy {

/// Twin of ib_8b10b_deframer.
class Deframer8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Bits<kMaxSlots * 8 * 9> symbols;
  } in;
  struct Outputs {
    bool ready = true;
    FrameWord word;
  } out;

  explicit Deframer8b10bTwin(int bytes)
      : slots_(bytes / 8),
        most_blocks_((2 * slots_ + 1 + (2 * slots_ + 6) / 7) / 2),
        gearbox_(kBlockBits, most_blocks_, slots_) {
    gearbox_.in.ready = true;
  }

  void clock() {
    if (in.rst && cleared_) return;
    cleared_ = in.rst;
    const Blocks& oldest = pipeline_.output();
    gearbox_.in.rst = in.rst;
    gearbox_.in.valid = oldest.valid;
    gearbox_.in.in_count = oldest.count;
    gearbox_.in.data = oldest.bits;
    if (out.ready) pipeline_.shift(in.valid ? deframe() : Blocks{});
    if (in.rst) {
      pipeline_.clear();
      deframer_ = {};
    }
    gearbox_.clock();
    gearbox_.settle();

    out.ready = gearbox_.out.ready;
    out.word.valid = gearbox_.out.valid;
    for (int slot = 0; out.word.valid && slot < slots_; ++slot) {
      out.word.data[slot] = gearbox_.out.data.get(slot * kBlockBits, 64);
      out.word.kinds[slot] =
          static_cast<Kind>(gearbox_.out.data.get(slot * kBlockBits + 64, kKindBits));
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols);
    pins.output("ready_o", out.ready);
    pins.output("valid_o", out.word.valid);
    pins.output("kinds_o", out.word.kinds, {.element_bits = kKindBits, .when = &out.word.valid});
    pins.output("data_o", out.word.data, {.when = &out.word.valid});
    pins.block("u_gearbox", gearbox_);
  }

 private:
  static constexpr int kBlockBits = 64 + kKindBits;
  static constexpr int kCapacity = (kMaxSlots + 3) * kBlockBits;

  struct Blocks {
    bool valid = false;
    int count = 0;
    Bits<kCapacity> bits;
  };

  Blocks deframe() {
    Blocks blocks;
    blocks.valid = true;
    for (int first = 0; first < 8 * slots_; first += 4) {
      Deframer::Quad quad;
      for (int i = 0; i < 4; ++i) quad[i] = in.symbols.get(9 * (first + i), 9);
      const auto block = deframer_.push(quad);
      if (!block || blocks.count == most_blocks_) continue;
      blocks.bits.set(blocks.count * kBlockBits, 64, block->data);
      blocks.bits.set(blocks.count++ * kBlockBits + 64, kKindBits, static_cast<int>(block->kind));
    }
    if (!deframer_.in_frame()) blocks.count = std::max(blocks.count, slots_);
    return blocks;
  }

  int slots_;
  int most_blocks_;
  bool cleared_ = false;  ///< Spares the work of a reset that goes on.
  Deframer deframer_;
  DelayLine<Blocks> pipeline_{6};
  GearboxTwin<kCapacity> gearbox_;
};

}  // namespace lemni::phy
