// A block that has no twin, driven and read by the names of its ports.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "tb/bench/harness/simulator.hpp"

namespace lemni::test {

class ClockedRtl : public tb::Simulator {
 public:
  using Simulator::Simulator;

  void set(const std::string& input, std::uint64_t value) { signal(input).set(value); }
  /// For a port of any width.
  template <class T, std::size_t N>
  void set(const std::string& input, const std::array<T, N>& value) {
    const tb::Signal port = signal(input);
    const auto bytes = std::as_bytes(std::span(value));
    std::memcpy(port.bytes, bytes.data(), port.bits / 8);
    if (const int rest = port.bits % 8; rest != 0) {
      port.set(port.bits - rest, rest, std::to_integer<unsigned>(bytes[port.bits / 8]));
    }
  }
  [[nodiscard]] std::uint64_t get(const std::string& output) {
    eval();
    return signal(output).get();
  }

  void tick() {
    for (const int level : {0, 1}) {
      clock_.set(level);
      eval();
    }
  }
  void reset(int cycles = 4) {
    set("rst_i", 1);
    for (int cycle = 0; cycle < cycles; ++cycle) tick();
    set("rst_i", 0);
  }

 private:
  tb::Signal clock_ = signal("clk_i");
};

}  // namespace lemni::test
