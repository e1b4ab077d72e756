#pragma once

#include <algorithm>
#include <cstdint>

#include "lemni/common/pins.hpp"

namespace lemni::phy {

/// Twin of ib_frame_cutter.
class FrameCutterTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool next = false;
  } in;
  struct Outputs {
    std::uint32_t count = 0;
    bool last = false;
  } out;

  FrameCutterTwin(int total, int each, int beats) : total_(total), each_(each), beats_(beats) {
    out.count = each;
  }

  void clock() {
    if (in.next) beat_ = out.last ? 0 : beat_ + 1;
    if (in.rst) beat_ = 0;
    out.count = std::clamp(total_ - beat_ * each_, 0, each_);
    out.last = beat_ == beats_ - 1;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("next_i", in.next);
    pins.output("count_o", out.count);
    pins.output("last_o", out.last);
  }

 private:
  int total_;
  int each_;
  int beats_;
  int beat_ = 0;
};

}  // namespace lemni::phy
