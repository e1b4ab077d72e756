// Host memory as the transport's rules use it: each access says whether it moved its bytes.
#pragma once

#include "lemni/transport/dma.hpp"

namespace lemni::transport {

class CheckedDma {
 public:
  explicit CheckedDma(Dma& memory) : memory_(memory) {}

  [[nodiscard]] bool read(std::uint64_t address, std::span<std::uint8_t> bytes) {
    return attempt([&] { memory_.read(address, bytes); });
  }
  [[nodiscard]] bool write(std::uint64_t address, std::span<const std::uint8_t> bytes) {
    return attempt([&] { memory_.write(address, bytes); });
  }
  void begin_packet(std::uint32_t stream, bool more_follows) {
    memory_.begin_packet(stream, more_follows);
  }

  bool gave_an_error = false;

 private:
  bool attempt(auto access) {
    try {
      access();
      return true;
    } catch (const DmaError&) {
      gave_an_error = true;
      return false;
    }
  }

  Dma& memory_;
};

}  // namespace lemni::transport
