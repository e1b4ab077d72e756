// What the switch, the router and the reducer share: words of plain streams, and arbitration.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "lemni/common/round_robin.hpp"

namespace lemni::switching {

/// A beat of a stream in which each packet starts at byte 0.
struct Word {
  std::array<std::uint8_t, 128> data{};
  int size = 0;  ///< The bytes in use.
  bool last = false;

  /// A packet is whole four-byte places and its VCRC, so the first byte of a place stands for it.
  static Word from_pins(const std::uint64_t* data, const std::uint8_t* keep, bool last, int bytes) {
    Word word{.last = last};
    std::copy_n(reinterpret_cast<const std::uint8_t*>(data), bytes, word.data.begin());
    while (word.size < bytes && (keep[word.size / 8] >> word.size % 8 & 1) != 0) word.size += 4;
    if (last) word.size = std::max(word.size - 2, 0);
    return word;
  }
  void to_pins(std::uint64_t* to_data, std::uint8_t* keep, int bytes) const {
    std::copy_n(data.begin(), bytes, reinterpret_cast<std::uint8_t*>(to_data));
    for (int slot = 0; slot < bytes / 8; ++slot) {
      keep[slot] = static_cast<std::uint8_t>((1 << std::clamp(size - 8 * slot, 0, 8)) - 1);
    }
  }
};

constexpr std::uint64_t bit(int index) { return std::uint64_t{1} << index; }

/// Round robin by whole packets.
class PacketArbiter {
 public:
  [[nodiscard]] bool between_packets() const { return !open_; }
  [[nodiscard]] std::optional<int> next(std::uint64_t may_start, std::uint64_t has_word) const {
    if (!open_) return turns_.next(may_start);
    return (has_word & bit(*open_)) != 0 ? open_ : std::nullopt;
  }
  void take(int granted, bool last) {
    turns_.take(granted);
    open_ = last ? std::nullopt : std::optional(granted);
  }

 private:
  RoundRobin turns_;
  std::optional<int> open_;
};

}  // namespace lemni::switching
