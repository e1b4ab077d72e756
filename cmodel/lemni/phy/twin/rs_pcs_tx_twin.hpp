#pragma once

#include <cstdint>
#include <vector>

#include "lemni/common/twin/fifo_twin.hpp"
#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "lemni/phy/twin/rs_tx_stages_twin.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"

namespace lemni::phy {

/// Twin of ib_rs_pcs_tx.
class RsPcsTxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
    bool lanes_request = false;
  } in;
  struct Outputs {
    bool request = false;
    bool lanes_valid = false;
    LaneWords lanes{};
  } out;

  explicit RsPcsTxTwin(const RsPcsFormat& format, int latency = 10);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  void clock_encoders();
  void clock_transcoder();

  RsPcsFormat format_;
  RsPacerTwin pacer_;
  TranscodeEncoderTwin transcoder_;
  ScramblerTwin scrambler_;
  RsPackerTwin packer_;
  std::vector<fec::RsEncoderTwin> encoders_;
  FifoTwin<BeatBits> queue_;
  RsDealerTwin dealer_;
  int gathered_ = 0;
};

}  // namespace lemni::phy
