#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/mgmt/registers.hpp"

namespace lemni::mgmt {

/// What each counter gains in one cycle. A step fits the bits that the register map gives it.
using Steps = std::array<std::uint16_t, kCounters>;

/// Twin of ib_counters: plain 64-bit counters, of which an access sees one a cycle, in turn.
class CountersTwin {
 public:
  struct Inputs {
    bool rst = false;
    Steps steps{};
    bool request = false;
    bool clear = false;
    std::uint8_t index = 0;
  } in;
  struct Outputs {
    bool done = false;
    std::uint64_t value = 0;
  } out;

  void clock() {
    if (in.rst) {
      totals_ = {};
      seen_ = 0;
      turn_ = kCounters - 1;
      out = {};
      return;
    }
    out.done = in.request && in.index == turn_;
    if (out.done && in.clear) totals_[turn_] -= seen_;
    if (out.done && !in.clear) out.value = seen_;
    turn_ = (turn_ + 1) % kCounters;
    seen_ = totals_[turn_];
    for (int i = 0; i < kCounters; ++i) totals_[i] += in.steps[i];
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("steps_i", in.steps);
    pins.input("request_i", in.request);
    pins.input("clear_i", in.clear);
    pins.input("index_i", in.index);
    pins.output("done_o", out.done);
    pins.output("value_o", out.value);
  }

 private:
  std::array<std::uint64_t, kCounters> totals_{};
  std::uint64_t seen_ = 0;
  int turn_ = kCounters - 1;
};

}  // namespace lemni::mgmt
