#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace lemni {

/// A queue whose elements are numbered in the order that they came. It grows as needed and then
/// reuses its places, from the first whenever it is empty, so that they stay in the cache.
template <class T>
class RingQueue {
 public:
  [[nodiscard]] std::size_t front_number() const { return front_; }
  [[nodiscard]] std::size_t next_number() const { return next_; }
  [[nodiscard]] std::size_t size() const { return next_ - front_; }

  T& operator[](std::size_t number) { return places_[(number - origin_) & mask_]; }
  T& front() { return (*this)[front_]; }
  T& back() { return (*this)[next_ - 1]; }

  /// The new element still holds whatever was last in its place.
  T& push() {
    if (size() == 0) origin_ = next_;
    if (size() > mask_) grow();
    return (*this)[next_++];
  }
  void pop() { ++front_; }
  /// Takes back the elements from this number on.
  void cut(std::size_t number) { next_ = number; }
  void clear() { front_ = next_; }

 private:
  void grow() {
    std::vector<T> larger(2 * places_.size());
    for (std::size_t number = front_; number != next_; ++number) {
      larger[number - front_] = std::move((*this)[number]);
    }
    places_ = std::move(larger);
    mask_ = places_.size() - 1;
    origin_ = front_;
  }

  std::vector<T> places_ = std::vector<T>(1);
  std::size_t mask_ = 0;
  std::size_t front_ = 0, next_ = 0;
  std::size_t origin_ = 0;  // a number that has the first place
};

}  // namespace lemni
