// Host memory as an adapter sees it.
#pragma once

#include <cstdint>
#include <span>

#include "lemni/common/error.hpp"

namespace lemni::transport {

/// A Dma throws this from an access that it cannot carry out in full. The adapter catches it, and
/// fails the work request or refuses the packet that needed the bytes.
class DmaError : public InputError {
 public:
  using InputError::InputError;
};

/// Accesses at bus addresses, of any length and alignment. Either may throw DmaError.
class Dma {
 public:
  virtual ~Dma() = default;
  virtual void read(std::uint64_t address, std::span<std::uint8_t> bytes) = 0;
  virtual void write(std::uint64_t address, std::span<const std::uint8_t> bytes) = 0;

  /// The writes that follow are for a packet of `stream`, whose messages come one after another.
  /// Nothing completes while `more_follows`, so a memory may then put a write off. If that fails,
  /// the stream's next write must throw.
  virtual void begin_packet(std::uint32_t /*stream*/, bool /*more_follows*/) {}
};

}  // namespace lemni::transport
