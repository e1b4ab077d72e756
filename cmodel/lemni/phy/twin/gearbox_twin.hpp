#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"

namespace lemni::phy {

/// The handshake rule of ib_gearbox, in grains.
class GearboxLevel {
 public:
  explicit GearboxLevel(int out_grains) : out_grains_(out_grains) {}

  [[nodiscard]] int held() const { return held_; }
  [[nodiscard]] bool filled() const { return held_ >= out_grains_; }
  /// Whether a word may enter in a cycle in which the reader would take `wanted` grains.
  [[nodiscard]] bool has_room(int wanted) const {
    return !filled() || held_ - wanted < out_grains_;
  }

  void change(int grains) { held_ += grains; }
  void clear() { held_ = 0; }

 private:
  int out_grains_;
  int held_ = 0;
};

/// Twin of ib_gearbox, for words of up to kInBits and kOutBits.
template <std::size_t kInBits = 3840, std::size_t kOutBits = kInBits>
class GearboxTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    std::uint32_t in_count = 0;
    Bits<kInBits> data{};
    bool ready = false;
    std::uint32_t out_count = 0;
  } in;
  struct Outputs {
    bool ready = true;
    bool valid = false;
    Bits<kOutBits> data{};
  } out;

  /// The counts start as whole words.
  GearboxTwin(int grain, int in_grains, int out_grains)
      : grain_(grain),
        out_bits_(out_grains * grain),
        level_(out_grains),
        queue_(kSlack / 64 + (in_grains + out_grains) * grain / 32 + 4) {
    in.in_count = in_grains;
    in.out_count = out_grains;
  }

  void settle() { out.ready = level_.has_room(in.ready ? static_cast<int>(in.out_count) : 0); }

  void clock() {
    settle();
    const bool takes = out.valid && in.ready;
    const bool appends = in.valid && out.ready;
    if (appends) append(static_cast<int>(in.in_count));
    if (takes) remove(static_cast<int>(in.out_count));
    if (in.rst) level_.clear();
    out.valid = level_.filled();
    if (out.valid && (takes || appends)) show_oldest();
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("in_count_i", in.in_count);
    pins.input("data_i", in.data);
    pins.input("ready_i", in.ready);
    pins.input("out_count_i", in.out_count);
    pins.output("ready_o", out.ready);
    pins.output("valid_o", out.valid);
    pins.output("data_o", out.data, {.when = &out.valid});
  }

 private:
  /// Bits that may pass before the queue is moved back to the start of its storage.
  static constexpr std::size_t kSlack = 4096;

  // These two move whole words, since nothing past the end of the queue matters.
  void append(int grains) {
    const std::size_t end = oldest_ + level_.held() * grain_;
    const std::size_t shift = end % 64;
    const int words = (grains * grain_ + 63) / 64;
    std::uint64_t* const to = &queue_[end / 64];
    std::uint64_t carry = to[0] & low_mask(shift);
    for (int i = 0; i < words; ++i) {
      const std::uint64_t turned = std::rotl(in.data.words[i], static_cast<int>(shift));
      to[i] = carry | (turned & ~low_mask(shift));
      carry = turned & low_mask(shift);
    }
    to[words] = carry;
    level_.change(grains);
  }

  void show_oldest() {
    const std::size_t shift = oldest_ % 64;
    const int words = (out_bits_ + 63) / 64;
    const std::uint64_t* const from = &queue_[oldest_ / 64];
    for (int i = 0; i < words; ++i) {
      out.data.words[i] = from[i] >> shift | from[i + 1] << 1 << (63 - shift);
    }
    out.data.words[words - 1] &= low_mask(out_bits_ - 64 * (words - 1));
  }

  void remove(int grains) {
    level_.change(-grains);
    oldest_ += grains * grain_;
    if (oldest_ < kSlack) return;
    std::copy(queue_.begin() + oldest_ / 64, queue_.end(), queue_.begin());
    oldest_ %= 64;
  }

  int grain_;
  int out_bits_;
  GearboxLevel level_;
  std::vector<std::uint64_t> queue_;
  std::size_t oldest_ = 0;
};

}  // namespace lemni::phy
