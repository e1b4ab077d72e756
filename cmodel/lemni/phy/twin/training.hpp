#pragma once

#include <optional>

#include "lemni/phy/negotiation.hpp"
#include "lemni/phy/phy_shape.hpp"
#include "lemni/phy/set_sender.hpp"
#include "lemni/phy/training_steps.hpp"

namespace lemni::phy {

/// ib_training: walks the steps of training_steps.hpp.
class Training {
 public:
  struct Inputs {
    bool rst = false;
    Abilities enabled = Abilities::all();
    PhysicalState command = PhysicalState::no_change;
    bool sleep_when_down = false;
    bool lanes_request = false;
    LaneMask lanes_valid = 0;
    bool pcs_locked = false;
    bool pcs_overdue = false;
  } in;
  struct Outputs {
    bool lanes_valid = false;
    LaneSettings settings;
    Mode mode{Speed::sdr, Width::x1, Fec::none};
    bool pcs_enable = false;
    PhysicalState state = PhysicalState::polling;
    bool link_up = false;
    bool recovered = false;
    bool downed = false;
    LaneWords lanes{};
  } out;

  explicit Training(const PhyShape& shape) : shape_(shape) { enter(Step::poll_active); }

  void clock(const LaneWords& lanes);

 private:
  [[nodiscard]] bool heard(SetKind kind) const { return found_ && found_->set.kind == kind; }
  [[nodiscard]] bool holds(Cause cause) const;
  [[nodiscard]] Step next_step() const;
  void trade_offers();
  void listen(const LaneWords& lanes);
  void enter(Step step);

  PhyShape shape_;
  Step step_ = Step::poll_active;
  int cycles_left_ = 0;
  int words_left_ = 0;  ///< To send before the step's time starts.
  SetSender sender_{shape_.lanes, shape_.serdes_bits};

  // A look gathers a pair's worth of one lane's bits, and takes some cycles to read them.
  int lane_ = 0;
  int good_lane_ = 0;
  int gathered_bits_ = 0;
  int waited_ = 0;
  Bits<kPairBits> window_;
  bool looked_ = false;
  std::optional<FoundSet> found_;

  LaneSurvey survey_{shape_.lanes};
  int looks_ = 0;
  bool heard_ts2_ = false;
  bool heard_ts3_ = false;
  Offer own_, peer_;
  std::optional<Agreement> agreement_;
  SpeedFallback fallback_;
};

}  // namespace lemni::phy
