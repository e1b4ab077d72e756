// A file descriptor that closes itself.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "lemni/common/error.hpp"

namespace lemni::os {

/// Passes on the result of a system call, or throws an InputError that says what could not be done.
inline int checked(long result, const std::string& action) {
  if (result < 0) throw InputError("cannot " + action + ": " + std::strerror(errno));
  return static_cast<int>(result);
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace lemni::os
