// Twins of the stages that only ib_rs_pcs_rx uses.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/common/twin/fifo_twin.hpp"
#include "lemni/phy/rs_beat.hpp"
#include "lemni/phy/twin/frame_cutter_twin.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"

namespace lemni::phy {

/// Twin of ib_rs_collector.
class RsCollectorTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    bool valid = false;
    LaneWords lanes{};
  } in;
  struct Outputs {
    bool ready = true;
    bool valid = false;
    BeatBits symbols{};
  } out;

  explicit RsCollectorTwin(const RsPcsFormat& format);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  RsPcsFormat format_;
  int grain_;
  GearboxTwin<RoundBits::kSize, BeatBits::kSize> gearbox_;
  FrameCutterTwin cutter_;
};

/// Twin of ib_rs_unpacker.
class RsUnpackerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    bool last = false;
    bool failed = false;
    BeatBits beat{};
  } in;
  struct Outputs {
    bool valid = false;
    bool damaged = false;
    GroupWord word{};
    bool overflow = false;
  } out;

  /// `prompt`: the verdict comes with every beat.
  RsUnpackerTwin(const RsPcsFormat& format, bool prompt);
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  int word_bits_;
  int pace_;
  bool direct_;  ///< No beat need wait.
  bool whole_words_;
  int spare_bits_;
  FifoTwin<BeatBits> beats_;
  FifoTwin<bool> verdicts_;
  FrameCutterTwin beat_cutter_;
  FrameCutterTwin word_cutter_;
  GearboxTwin<BeatBits::kSize, GroupWord::kSize> gearbox_;
  int rest_ = 0;
  bool newest_failed_ = false;
  bool damaged_ = true;
};

/// Twin of ib_rs_lock_monitor.
class RsLockMonitorTwin {
 public:
  static constexpr int kFailedFrames = 64;
  static constexpr int kSilentCycles = 256;

  struct Inputs {
    bool rst = false;
    bool aligned = false;
    bool lanes_word = false;
    bool frame = false;
    bool failed = false;
    bool overflow = false;
    bool clean_word = false;
  } in;
  struct Outputs {
    bool restart = false;
    bool locked = false;
  } out;

  void clock();
  void pins(Pins& pins);

 private:
  bool started_ = false;
  int failures_ = 0;
  int silence_ = 0;
};

/// What the decoders found in one frame. Bit or element 1 is for the second codeword of a pair.
struct RsEvents {
  std::uint8_t codeword = 0;
  std::uint8_t corrected = 0;
  std::uint8_t uncorrectable = 0;
  std::array<std::uint8_t, kMaxInterleave> errors{};
  std::array<std::uint8_t, kMaxLanes> lane_errors{};

  void pins(Pins& pins);
};

/// Twin of ib_rs_statistics.
class RsStatisticsTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    bool valid = false;
    bool last = false;
    Bits<kMaxBeatSymbols> changed{};
    std::uint8_t failed = 0;
    std::array<std::uint8_t, kMaxInterleave> errors{};
  } in;
  RsEvents out;

  explicit RsStatisticsTwin(const RsPcsFormat& format) : format_(format) {}
  void clock();
  void pins(Pins& pins);

 private:
  /// Dealing repeats after this many symbols at every width.
  static constexpr int kDealingCycle = 48;

  void charge_lanes();
  void finish_frame();

  RsPcsFormat format_;
  int frame_start_ = 0;
  int symbols_seen_ = 0;
  std::array<std::array<std::uint8_t, kMaxLanes>, kMaxInterleave> charged_{};
  RsEvents finished_;
};

}  // namespace lemni::phy
