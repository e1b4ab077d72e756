// What the harness throws when the RTL is wrong.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace lemni::tb {

class Mismatch : public std::runtime_error {
 public:
  Mismatch(const std::string& message, std::string module, std::uint64_t cycle)
      : std::runtime_error(message), module(std::move(module)), cycle(cycle) {}

  std::string module;  ///< The innermost block that differs, or that holds the assertion.
  std::uint64_t cycle;
};

/// The RTL broke one of its own assertions.
class AssertionFailure : public Mismatch {
 public:
  using Mismatch::Mismatch;
};

}  // namespace lemni::tb
