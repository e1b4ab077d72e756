#pragma once

#include <algorithm>

#include "lemni/common/pins.hpp"
#include "lemni/phy/scrambler.hpp"

namespace lemni::phy {

/// Twin of ib_scrambler.
class ScramblerTwin {
 public:
  using Word = Bits<1028>;

  struct Inputs {
    bool rst = false;
    bool valid = false;
    Word data{};
  } in;
  struct Outputs {
    bool valid = false;
    Word data{};
  } out;

  ScramblerTwin(int width, bool descramble) : width_(width), descramble_(descramble) {}

  void clock() {
    out.valid = in.valid && !in.rst;
    for (int done = 0; in.valid && done < width_; done += 64) {
      const int bits = std::min(64, width_ - done);
      const std::uint64_t word = in.data.words[done / 64];
      out.data.words[done / 64] =
          descramble_ ? scrambler_.descramble(word, bits) : scrambler_.scramble(word, bits);
    }
    if (in.rst) scrambler_ = Scrambler();
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("data_i", in.data);
    pins.output("valid_o", out.valid);
    pins.output("data_o", out.data, {.when = &out.valid});
  }

 private:
  int width_;
  bool descramble_;
  Scrambler scrambler_;
};

}  // namespace lemni::phy
