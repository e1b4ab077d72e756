#pragma once

#include <utility>

namespace lemni {

/// A value from another clock is seen two edges late.
template <class T>
struct Synchronizer {
  T first{}, seen{};

  /// Returns what was seen before the edge.
  T clock(T value) { return std::exchange(seen, std::exchange(first, value)); }
};

/// The places of a queue between two clocks. Each side sees the other's count two edges late.
class ClockCrossing {
 public:
  /// `depth` is a power of two.
  explicit ClockCrossing(unsigned depth) : last_(depth - 1) {}

  [[nodiscard]] unsigned write_level() const { return wrap(written_ - late_read_.seen); }
  [[nodiscard]] unsigned read_level() const { return wrap(late_written_.seen - read_); }
  [[nodiscard]] int oldest() const { return static_cast<int>(read_ & last_); }

  /// An edge of either clock. Returns the place that a word enters or leaves, or -1.
  int write(bool rst, bool valid) {
    const int place = valid && write_level() <= last_ ? static_cast<int>(written_++ & last_) : -1;
    if (rst) written_ = 0;
    late_read_.clock(read_);
    return place;
  }
  int read(bool rst, bool ready) {
    const int place = ready && read_level() > 0 ? static_cast<int>(read_++ & last_) : -1;
    if (rst) read_ = 0;
    late_written_.clock(written_);
    return place;
  }

 private:
  [[nodiscard]] unsigned wrap(unsigned count) const { return count & (2 * last_ + 1); }

  unsigned last_;
  unsigned written_ = 0;
  unsigned read_ = 0;
  Synchronizer<unsigned> late_written_, late_read_;
};

}  // namespace lemni
