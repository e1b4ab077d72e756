// Twins of the blocks between beats and the line's words.
#pragma once

#include <cstdint>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/opa/ltp.hpp"

namespace lemni::opa {

struct LineWord {
  bool first = false;  ///< Of an LTP.
  Word word;
};

struct PhasedBeat {
  std::uint8_t phase = 0;
  Beat beat;
  std::uint8_t credit = 0;
};

/// Twin of ib_opa_encoder.
class EncoderTwin {
 public:
  PhasedBeat in;
  LineWord out;

  void clock();
  void pins(Pins& pins);

 private:
  Ltp ltp_;
  std::uint8_t phase_ = 0;
  std::uint8_t credit_ = 0;
};

/// Twin of ib_opa_decoder.
class DecoderTwin {
 public:
  /// How much later a beat leaves because it waits for its LTP's verdict.
  static constexpr int kHoldCycles = 5;

  struct Inputs {
    bool rst = false;
    LineWord line;
  } in;
  struct Outputs {
    bool good = false;
    bool bad = false;
    Beat beat;
    std::uint8_t credit = 0;
  } out;

  void clock();
  void pins(Pins& pins);

 private:
  enum class Verdict { none, good, bad };

  Ltp ltp_;
  int words_ = 0;
  bool marked_ = false;
  DelayLine<Beat> beats_{1 + kHoldCycles};
  DelayLine<Verdict> verdicts_{3};
};

}  // namespace lemni::opa
