#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lemni/common/twin/async_fifo_twin.hpp"
#include "lemni/phy/twin/bit_slip_twin.hpp"
#include "lemni/phy/twin/pam4_twin.hpp"
#include "lemni/phy/twin/prbs31_twin.hpp"

namespace lemni::phy {

struct LanesShape {
  int lanes = 4;
  int serdes_bits = 160;
  bool pam4 = false;
};

/// Twin of ib_lanes_tx.
class LanesTxTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool reverse = false;
    bool pam4 = false;
    bool valid = false;
  } in;
  struct Outputs {
    bool request = true;
    LaneWords words{};
  } out;

  explicit LanesTxTwin(const LanesShape& shape);

  /// `lanes` is lanes_i.
  void clock(const LaneWords& lanes);
  void clock_tx();
  void pins(Pins& pins);

 private:
  /// The words of all lanes, end to end. A copy moves only the part that is in use.
  struct Packed : Bits<kMaxLanes * kMaxSerdesBits> {
    Packed() = default;
    Packed(const Packed&) = default;
    Packed& operator=(const Packed& other) {
      std::copy_n(other.words.begin(), used = other.used, words.begin());
      return *this;
    }
    std::size_t used = 0;
  };

  LanesShape shape_;
  bool rst_ = false;
  bool pam4_ = false;
  bool running_ = false;
  SyncTwin<bool> tx_rst_;
  SyncTwin<bool> tx_pam4_;
  AsyncFifoTwin<Packed> queue_;
  std::vector<Pam4EncoderTwin> encoders_;
};

/// Twin of ib_lanes_rx.
class LanesRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    LaneMask invert = 0;
    bool reverse = false;
    bool pam4 = false;
    LaneMask slip = 0;
  } in;
  struct Outputs {
    LaneMask valid = 0;
    LaneWords lanes{};
  } out;

  explicit LanesRxTwin(const LanesShape& shape);

  void clock();
  /// An edge of rx_clk_i on these lanes, with what rx_words_i then holds.
  void clock_rx(LaneMask lanes, const LaneWords& words);
  void pins(Pins& pins);

 private:
  struct Lane {
    SyncTwin<bool> rst;
    AsyncFifoTwin<LaneWord> queue;
    Pam4DecoderTwin decoder;
    BitSlipTwin slip;
  };

  LanesShape shape_;
  LaneWord ones_;
  bool rst_ = false;
  std::vector<Lane> lanes_;
};

/// Twin of ib_lanes. Every output depends on state only, so it needs no settle().
class LanesTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool pam4 = false;
    bool tx_reverse = false;
    bool tx_valid = false;
    LaneWords tx_lanes{};
    LaneMask rx_invert = 0;
    bool rx_reverse = false;
    LaneMask rx_slip = 0;
    bool prbs = false;
    std::uint8_t prbs_lane = 0;
    LaneWords rx_words{};
  } in;
  /// The children's own, which saves a copy of each word.
  struct Outputs {
    LanesTxTwin::Outputs& tx;
    LanesRxTwin::Outputs& rx;
    Prbs31CheckerTwin::Outputs& prbs;
  };

  explicit LanesTwin(const LanesShape& shape);
  LanesTwin(const LanesTwin&) = delete;

  void clock() { clock(in.tx_lanes); }
  /// With these words in place of in.tx_lanes.
  void clock(const LaneWords& tx_lanes);
  void clock_tx() { tx_.clock_tx(); }
  void clock_rx(LaneMask lanes, const LaneWords& words) { rx_.clock_rx(lanes, words); }
  void pins(Pins& pins);

 private:
  LanesShape shape_;
  LanesTxTwin tx_;
  LanesRxTwin rx_;
  Prbs31GeneratorTwin generator_;
  Prbs31CheckerTwin checker_;
  LaneWords pattern_{};
  std::uint8_t checked_lane_ = 0;
  bool checking_ = false;

 public:
  Outputs out{tx_.out, rx_.out, checker_.out};
};

}  // namespace lemni::phy
