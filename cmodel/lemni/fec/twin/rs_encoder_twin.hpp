#pragma once

#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/fec/reed_solomon.hpp"
#include "lemni/fec/rs_beat.hpp"

namespace lemni::fec {

/// Twin of ib_rs_encoder.
class RsEncoderTwin {
 public:
  static constexpr int kLatency = 2;

  struct Inputs {
    bool rst = false;
    bool valid = false;
    Beat symbols{};
  } in;
  struct Outputs {
    bool valid = false;
    bool last = false;
    Beat symbols{};
  } out;

  RsEncoderTwin(int n, int k, int symbols);

  void clock();
  void pins(Pins& pins);

 private:
  void take_beat();

  ReedSolomon code_;
  int symbols_;
  int beats_;
  std::vector<gf::Symbol> word_;  // whole beats
  int beat_ = 0;                  // the last one taken
  bool taken_ = false;            // at the last edge
};

}  // namespace lemni::fec
