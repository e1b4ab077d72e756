// The timing of ib_frame_meter and ib_frame_store. What a frame becomes is left to the untimed
// rules, which see it whole.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "lemni/roce/stream.hpp"

namespace lemni::roce {

inline constexpr int kMaxBeats = kMaxFrameBytes / kBeatBytes;

/// Gathers the frames of a stream, and cuts off those that are too long.
class Meter {
 public:
  struct Step {
    bool valid = false, first = false, last = false, bad = false;
  };

  Step take(const Beat& beat, bool marked_bad = false);
  /// As far as it has come.
  [[nodiscard]] const Bytes& frame() const { return frame_; }
  [[nodiscard]] int beats() const { return beats_; }

 private:
  Bytes frame_;
  int beats_ = 0;
  bool open_ = false;
};

class StoreTwin {
 public:
  struct Order {
    Bytes leaves;  ///< Empty to drop the frame.
    int stored_beats = 0;
    std::uint8_t priority = 0;
  };

  explicit StoreTwin(int beats = 512) : capacity_(beats) {}

  void clock(bool write, std::optional<Order> order, bool ready,
             std::uint8_t paused_priorities = 0);

  Beat out;
  bool room = false, paused = false;
  int level = 0;

 private:
  struct Waiting {
    Order order;
    std::uint64_t from_cycle;
  };

  void advance();

  int capacity_;
  std::uint64_t cycle_ = 0;
  std::deque<Waiting> orders_;
  Order current_;
  std::size_t offset_ = 0;
  std::uint8_t priority_ = 0;
};

}  // namespace lemni::roce
