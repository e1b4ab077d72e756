#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/block_pcs_format.hpp"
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

  void clock() { clock(in.rst, in.valid, in.data); }
  void clock(bool rst, bool valid, const Word& data) {
    out.valid = valid && !rst;
    if (out.valid) scrambler_.run(descramble_, data.words.data(), out.data.words.data(), width_);
    if (rst) scrambler_ = Scrambler();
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

/// A lane's blocks through a scrambler, with their sync headers beside it.
class BlockScrambler {
 public:
  ScramblerTwin payloads;

  BlockScrambler(int blocks, bool descramble) : payloads(64 * blocks, descramble) {}

  [[nodiscard]] bool valid() const { return payloads.out.valid; }
  Block operator[](int block) const { return {headers_[block], payloads.out.data.words[block]}; }

  void clock(bool rst, bool valid, const BlockBeat& beat) {
    headers_ = {beat[0].header, beat[1].header};
    payloads.in.data.words[0] = beat[0].payload;
    payloads.in.data.words[1] = beat[1].payload;
    payloads.clock(rst, valid, payloads.in.data);
  }

 private:
  std::array<std::uint8_t, 2> headers_{};
};

}  // namespace lemni::phy
