#pragma once

#include <string>

#include "lemni/common/pin_layout.hpp"
#include "tb/bench/harness/simulator.hpp"

namespace lemni::tb {

/// Joins one pin of a twin to its port in the RTL.
struct Binding : PinLayout {
  Binding(const Pin& pin, Signal port) : PinLayout(pin, port.bits), signal(port) {}

  /// Copies the twin's value to the RTL.
  void drive() const { is_flat&& bits <= 8 ? signal.set(*model) : pack(signal.bytes); }
  [[nodiscard]] std::string describe_difference() const { return difference(signal.bytes, "RTL"); }

  Signal signal;
};

}  // namespace lemni::tb
