#pragma once

#include <cstdint>

#include "tb/bench/harness/simulator.hpp"

namespace lemni::test {

/// A small block that has no twin, with its ports by name.
class BareRtl {
 public:
  explicit BareRtl(const tb::Design& design) : rtl_(design) {}

  void set(const char* input, std::uint64_t value) { rtl_.signal(input).set(value); }
  std::uint64_t operator[](const char* output) {
    rtl_.eval();
    return rtl_.signal(output).get();
  }

  void cycle() {
    for (const int level : {0, 1}) {
      set("clk_i", level);
      rtl_.eval();
    }
  }
  void reset() {
    set("rst_i", 1);
    cycle();
    set("rst_i", 0);
  }

 private:
  tb::Simulator rtl_;
};

}  // namespace lemni::test
