#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "lemni/roce/stream.hpp"

namespace lemni::roce {

/// The timing of ib_frame_store. What a frame becomes is left to the untimed rules.
class StoreTwin {
 public:
  struct Order {
    Bytes leaves;  ///< Empty to drop the frame.
    int stored_beats = 0;
    std::uint8_t priority = 0;
  };

  explicit StoreTwin(int beats = 512) : capacity_(beats) {}

  void clock(bool write, std::optional<Order> order, bool ready,
             std::uint8_t paused_priorities = 0) {
    constexpr int kBlockRamCycles = 2;
    room = level < capacity_ - kMaxBeats;
    if (ready || !out.valid) advance();
    paused = (paused_priorities >> priority_ & 1) != 0;
    level += write;
    if (order) orders_.push_back({std::move(*order), cycle_ + kBlockRamCycles});
    ++cycle_;
  }

  Beat out;
  bool room = false, paused = false;
  int level = 0;

 private:
  struct Waiting {
    Order order;
    std::uint64_t from_cycle;
  };

  void advance() {
    out = offset_ < current_.leaves.size() ? Beat::of(current_.leaves, offset_) : Beat{};
    priority_ = current_.priority;
    offset_ += kBeatBytes;
    if (current_.stored_beats == 0 && offset_ >= current_.leaves.size()) {
      if (orders_.empty() || orders_.front().from_cycle > cycle_) return;
      current_ = std::move(orders_.front().order);
      orders_.pop_front();
      offset_ = 0;
    }
    if (current_.stored_beats == 0) return;
    --current_.stored_beats;
    --level;
  }

  int capacity_;
  std::uint64_t cycle_ = 0;
  std::deque<Waiting> orders_;
  Order current_;
  std::size_t offset_ = 0;
  std::uint8_t priority_ = 0;
};

}  // namespace lemni::roce
