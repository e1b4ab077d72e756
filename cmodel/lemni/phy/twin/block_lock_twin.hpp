#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/block_locks.hpp"

namespace lemni::phy {

/// Twin of ib_block_lock.
class BlockLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    std::array<std::uint8_t, 2> headers{};
  } in;
  BlockLock::Verdict out;

  /// After a slip, `settle` beats go untested.
  BlockLockTwin(int blocks, int settle) : blocks_(blocks), settle_(settle) {}

  void clock() {
    out = {.locked = out.locked && !in.rst};
    if (in.rst) {
      lock_ = {};
      settling_ = 0;
    } else if (in.valid && settling_ > 0) {
      --settling_;
    } else if (in.valid) {
      out = lock_.test(std::span(in.headers).first(blocks_));
      if (out.slip) settling_ = settle_;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
    pins.output("slip_o", out.slip);
    pins.output("locked_o", out.locked);
    pins.output("error_o", out.error);
  }

 private:
  int blocks_;
  int settle_;
  int settling_ = 0;
  BlockLock lock_;
};

}  // namespace lemni::phy
