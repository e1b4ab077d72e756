#pragma once

#include <cstdint>
#include <optional>

#include "lemni/common/pins.hpp"
#include "lemni/phy/negotiation.hpp"
#include "lemni/phy/twin/lane_survey_twin.hpp"
#include "lemni/phy/twin/set_scanner_twin.hpp"
#include "lemni/phy/twin/set_sender_twin.hpp"

namespace lemni::phy {

/// PortInfo's PortPhysicalState. As commands, only sleep, polling and disabled do anything.
enum class PhysicalState : std::uint8_t {
  no_change,
  sleep,
  polling,
  disabled,
  configuration,
  link_up,
  error_recovery,
};

struct TrainingParameters {
  int lanes = 4;
  int serdes_bits = 160;
  Abilities built = {.widths = mask(Width::x1, Width::x2, Width::x4)};
  int cycles_per_ms = 220'000;
};

/// Twin of ib_training.
class TrainingTwin {
 public:
  struct Inputs {
    bool rst = false;
    Abilities enabled = Abilities::all();
    PhysicalState command = PhysicalState::no_change;
    bool sleep_when_down = false;
    bool lanes_request = false;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};  ///< Read only while !out.pcs_enable.
    bool pcs_locked = false;
    bool pcs_overdue = false;
  } in;
  struct Outputs {
    bool lanes_valid = false;
    LaneWords lanes{};
    LaneSettings settings;
    Mode mode{Speed::sdr, Width::x1, Fec::none};
    bool pcs_enable = false;
    PhysicalState state = PhysicalState::polling;
    bool link_up = false;
    bool recovered = false;
    bool downed = false;
  } out;

  explicit TrainingTwin(const TrainingParameters& parameters);

  /// No output follows an input within a cycle, so there is nothing to settle.
  void clock();
  void pins(Pins& pins);

 private:
  enum class Step : std::uint8_t {
    off,
    sleep_delay,
    sleep_quiet,
    poll_active,
    poll_quiet,
    debounce,
    survey,
    exchange,
    wait_remote,
    hold,
    switch_over,
    wait_lock,
    up,
    recover,
  };

  [[nodiscard]] bool heard(SetKind kind) const;
  [[nodiscard]] bool gave_up() const {
    return cycles_left_ == 0 && in.pcs_overdue && !in.pcs_locked;
  }
  [[nodiscard]] std::optional<Step> commanded_step() const;
  [[nodiscard]] Step next_step() const;
  [[nodiscard]] int timeout(Step step) const;
  void wire_children();
  void trade_offers();
  void fall_back();
  void enter(Step step);

  TrainingParameters parameters_;
  SetSenderTwin sender_;
  SetScannerTwin scanner_;
  LaneSurveyTwin survey_;

  Step step_ = Step::poll_active;
  int cycles_left_ = 0;
  int words_left_ = 0;  ///< To send before the step's time starts.
  int looks_ = 0;
  bool heard_ts2_ = false;
  bool heard_ts3_ = false;
  Offer own_;
  Offer peer_;
  std::optional<Agreement> agreement_;
  bool lock_failed_ = false;
  std::uint32_t failed_speeds_ = 0;
};

}  // namespace lemni::phy
