#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace lemni::phy {

/// A queue whose items lie side by side, so that a rule can work on a run of them where they are.
template <class T>
class FlatQueue {
 public:
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  /// The oldest item, with the others after it.
  [[nodiscard]] const T* data() const { return items_.data() + begin_; }

  /// Adds that many items, for the caller to fill.
  T* extend(std::size_t count) {
    if (end_ + count > capacity_) make_room(count);
    end_ += count;
    return items_.data() + end_ - count;
  }
  void push(const T& item) { *extend(1) = item; }
  /// The items that leave stay readable until the queue is next extended.
  const T* take(std::size_t count) {
    begin_ += count;
    return data() - count;
  }
  void clear() { begin_ = end_ = 0; }

 private:
  [[gnu::noinline]] void make_room(std::size_t count) {
    std::copy(items_.begin() + begin_, items_.begin() + end_, items_.begin());
    end_ -= begin_;
    begin_ = 0;
    capacity_ = std::max(capacity_, 4 * (end_ + count));
    items_.resize(capacity_);
  }

  std::vector<T> items_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace lemni::phy
