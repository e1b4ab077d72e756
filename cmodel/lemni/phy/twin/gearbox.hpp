// The timing of a stream that changes its width. The data itself waits in a queue beside these.
#pragma once

#include <algorithm>

namespace lemni::phy {

/// The handshake rule of ib_gearbox: a reader sees a window of items once it is full, and a word
/// enters in each cycle that would otherwise leave the window short.
class Gearbox {
 public:
  explicit Gearbox(int window) : window_(window) {}

  [[nodiscard]] bool filled() const { return held_ >= window_; }
  [[nodiscard]] bool has_room(int taken) const { return held_ - taken < window_; }

  /// The reader takes `taken` items. Returns whether the word of `size` items, if offered, entered.
  bool clock(int taken, bool offered, int size) {
    const bool enters = offered && has_room(taken);
    held_ += (enters ? size : 0) - taken;
    return enters;
  }
  void clear() { held_ = 0; }

 private:
  int window_;
  int held_ = 0;
};

/// Counts off frames of `beats` beats, which carry `each` items until `total` have gone.
struct BeatCounter {
  int total, each, beats;
  int beat = 0;

  [[nodiscard]] int items() const { return std::clamp(total - beat * each, 0, each); }
  [[nodiscard]] bool last() const { return beat == beats - 1; }
  void advance(bool passes) { beat = passes && last() ? 0 : beat + passes; }
};

}  // namespace lemni::phy
