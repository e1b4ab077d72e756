#pragma once

#include <cstdint>
#include <memory>

#include "lemni/common/pins.hpp"
#include "lemni/phy/coding_events.hpp"
#include "lemni/phy/frame.hpp"
#include "lemni/phy/phy_shape.hpp"
#include "lemni/phy/serdes.hpp"

namespace lemni::phy {

/// Twin of ib_phy. Every output depends on state only.
class PhyTwin {
 public:
  struct Inputs {
    bool rst = false;
    Abilities enabled = Abilities::all();
    std::uint8_t command = 0;
    bool sleep_when_down = false;
    bool prbs = false;
    std::uint8_t prbs_lane = 0;
    bool prbs_invert = false;
    FrameWord tx;
    LaneWords rx_words{};
  } in;
  struct Outputs {
    std::uint8_t state = 0;
    bool link_up = false;
    Width width = Width::x1;
    Fec fec = Fec::none;
    bool tx_request = false;
    FrameWord rx;
    SerdesOutputs serdes;
    bool recovered = false;
    bool downed = false;
    CodingEvents events;
    bool prbs_locked = false;
    std::uint16_t prbs_errors = 0;
  } out;

  explicit PhyTwin(const PhyShape& shape);
  ~PhyTwin();

  /// Each edge reads `in` and brings `out` up to date, so there is nothing to settle.
  void clock();
  void clock_tx();
  /// An edge of rx_clk_i on these lanes.
  void clock_rx(LaneMask lanes);
  void settle() {}
  void pins(Pins& pins);

  [[nodiscard]] Mode mode() const { return {out.serdes.speed, out.width, out.fec}; }

 private:
  struct Blocks;
  std::unique_ptr<Blocks> blocks_;
};

}  // namespace lemni::phy
