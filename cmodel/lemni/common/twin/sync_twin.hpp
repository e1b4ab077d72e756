#pragma once

#include <utility>

#include "lemni/common/pins.hpp"

namespace lemni {

/// Twin of ib_sync. It has no reset, so its output means something after two edges.
template <class T>
class SyncTwin {
 public:
  struct Inputs {
    T data{};
  } in;
  struct Outputs {
    T data{};
  } out;

  void clock() { out.data = std::exchange(first_, in.data); }

  void pins(Pins& pins) {
    pins.input("data_i", in.data);
    pins.output("data_o", out.data);
  }

 private:
  T first_{};
};

}  // namespace lemni
