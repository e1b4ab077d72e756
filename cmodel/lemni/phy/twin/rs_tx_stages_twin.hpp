// Twins of the stages that only ib_rs_pcs_tx uses.
#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/rs_beat.hpp"
#include "lemni/phy/twin/frame_cutter_twin.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"

namespace lemni::phy {

/// Twin of ib_rs_pacer.
class RsPacerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool beat_sent = false;
  } in;
  struct Outputs {
    bool request = false;
  } out;

  RsPacerTwin(const RsPcsFormat& format, int window);
  void clock();
  void pins(Pins& pins);

 private:
  int word_bits_;
  int requests_per_word_;
  int window_;
  GearboxLevel level_;
  FrameCutterTwin cutter_;
  int beats_owed_ = 0;
  int requests_ = 0;
};

/// Twin of ib_rs_packer.
class RsPackerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    GroupWord word{};
  } in;
  struct Outputs {
    bool valid = false;
    BeatBits beat{};
  } out;

  explicit RsPackerTwin(const RsPcsFormat& format);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  int beat_bits_;
  int pad_position_;
  int pad_bits_;
  GearboxTwin<GroupWord::kSize, BeatBits::kSize> gearbox_;
  FrameCutterTwin cutter_;
};

/// Twin of ib_rs_dealer.
class RsDealerTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    bool valid = false;
    BeatBits symbols{};
    bool lanes_request = false;
  } in;
  struct Outputs {
    bool ready = true;
    bool lanes_valid = false;
    LaneWords lanes{};
  } out;

  explicit RsDealerTwin(const RsPcsFormat& format);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  void send_word();

  RsPcsFormat format_;
  int grain_;
  int marker_words_;
  int period_;
  GearboxTwin<BeatBits::kSize, RoundBits::kSize> gearbox_;
  FrameCutterTwin cutter_;
  int width_ = 0;
  int word_ = 0;
};

}  // namespace lemni::phy
