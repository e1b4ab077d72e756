// Host memory as an adapter sees it.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

namespace lemni::transport {

/// A Dma throws this from an access that it cannot carry out in full. The adapter catches it, and
/// fails the work request or refuses the packet that needed the bytes.
class DmaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Accesses at bus addresses, of any length and alignment. Either may throw DmaError.
class Dma {
 public:
  virtual ~Dma() = default;
  virtual void read(std::uint64_t address, std::span<std::uint8_t> bytes) = 0;
  virtual void write(std::uint64_t address, std::span<const std::uint8_t> bytes) = 0;
};

}  // namespace lemni::transport
