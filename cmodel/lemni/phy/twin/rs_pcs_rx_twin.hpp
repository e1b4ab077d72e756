#pragma once

#include <cstdint>
#include <vector>

#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/phy/twin/deskew_twin.hpp"
#include "lemni/phy/twin/marker_lock_twin.hpp"
#include "lemni/phy/twin/rs_rx_stages_twin.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"

namespace lemni::phy {

/// Twin of ib_rs_pcs_rx.
class RsPcsRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};
  } in;
  struct Outputs {
    LaneMask slip = 0;
    bool locked = false;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
    RsEvents events;
  } out;

  explicit RsPcsRxTwin(const RsPcsFormat& format);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  void clock_blocks(bool flush, bool locked);
  void clock_decoders(bool flush);
  void clock_lanes(bool flush);

  RsPcsFormat format_;
  std::vector<MarkerLockTwin> locks_;
  DeskewTwin deskew_;
  RsCollectorTwin collector_;
  std::vector<fec::RsDecoderTwin> decoders_;
  RsStatisticsTwin statistics_;
  RsUnpackerTwin unpacker_;
  RsLockMonitorTwin monitor_;
  ScramblerTwin descrambler_;
  TranscodeDecoderTwin transcoder_;
  bool damaged_ = false;
  int block_ = 0;
};

}  // namespace lemni::phy
