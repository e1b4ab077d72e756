// Twins of ib_pcs_8b10b and its two halves.
#pragma once

#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "lemni/phy/twin/comma_lock_twin.hpp"
#include "lemni/phy/twin/deframer_8b10b_twin.hpp"
#include "lemni/phy/twin/deskew_twin.hpp"
#include "lemni/phy/twin/framer_8b10b_twin.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"
#include "lemni/phy/twin/set_detector_twin.hpp"
#include "lemni/phy/twin/set_sender_twin.hpp"
#include "lemni/phy/twin/striper_8b10b_twin.hpp"

namespace lemni::phy {

struct Pcs8b10bParameters {
  int bytes = 64;
  int lanes = 4;
  int serdes_bits = 160;

  [[nodiscard]] int symbols() const { return serdes_bits / 10; }
  /// The symbols that the gearboxes move as one.
  [[nodiscard]] int grain() const { return symbols() < bytes ? symbols() : bytes; }
};

class Pcs8b10bTxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;
    bool train = true;
    bool aligned = false;
    FrameWord word;
    bool lanes_request = false;
  } in;
  struct Outputs {
    bool request = false;
    bool lanes_valid = false;
    LaneWords lanes{};
  } out;

  explicit Pcs8b10bTxTwin(const Pcs8b10bParameters& parameters);

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] bool training() const { return hold_words_ > 0 || !sender_.out.between_pairs; }
  void clock_lanes(bool rst, bool valid);

  Pcs8b10bParameters parameters_;
  SetSenderTwin sender_;
  Framer8b10bTwin framer_;
  GearboxTwin<kMaxSlots * 8 * 9, kMaxStripedSymbols * 9> gearbox_;
  Striper8b10bTwin striper_;
  std::vector<Encoder8b10bTwin> encoders_;
  int hold_words_;
  int symbols_since_skip_ = 0;
};

class Pcs8b10bRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};
  } in;
  struct Outputs {
    LaneMask slip = 0;
    bool aligned = false;
    bool ts1 = false;
    bool ts2 = false;
    LaneMask symbol_errors = 0;
    FrameWord word;
  } out;

  explicit Pcs8b10bRxTwin(const Pcs8b10bParameters& parameters);

  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] int skip_on(int lane) const;
  void wire_lanes();
  void wire_columns();
  void watch_alignment();

  Pcs8b10bParameters parameters_;
  std::vector<Decoder8b10bTwin> decoders_;
  std::vector<CommaLockTwin> locks_;
  SetDetectorTwin detector_;
  DeskewTwin deskew_;
  GearboxTwin<kMaxStripedSymbols * 9, kMaxSlots * 8 * 9> gearbox_;
  Deframer8b10bTwin deframer_;
  bool place_ = false;
  bool placed_ = false;
  int out_of_step_ = 0;
  int silent_cycles_ = 0;
};

class Pcs8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;  ///< The number of lanes in use.
    FrameWord tx;
    bool lanes_request = false;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};
  } in;
  struct Outputs {
    bool tx_request = false;
    FrameWord rx;
    bool lanes_valid = false;
    LaneWords lanes{};
    LaneMask slip = 0;
    bool locked = false;
    LaneMask symbol_errors = 0;
  } out;

  explicit Pcs8b10bTwin(const Pcs8b10bParameters& parameters)
      : serdes_bits_(parameters.serdes_bits), tx_(parameters), rx_(parameters) {}

  /// Only a wire inside follows an input within a cycle; `out` changes in clock() alone.
  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  int serdes_bits_;
  Pcs8b10bTxTwin tx_;
  Pcs8b10bRxTwin rx_;
};

}  // namespace lemni::phy
