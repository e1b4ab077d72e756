#include "lemni/phy/twin/training_twin.hpp"

#include <algorithm>

namespace lemni::phy {
namespace {

constexpr int kSurveyRounds = 8;

}  // namespace

TrainingTwin::TrainingTwin(const TrainingParameters& parameters)
    : parameters_(parameters),
      sender_(parameters.lanes, parameters.serdes_bits),
      scanner_(parameters.lanes, parameters.serdes_bits),
      survey_(parameters.lanes) {
  enter(Step::poll_active);
}

int TrainingTwin::timeout(Step step) const {
  const auto at_least = [this](int ms, int floor) {
    return std::max(ms * parameters_.cycles_per_ms, floor);
  };
  switch (step) {
    case Step::sleep_delay:
      return at_least(400, 1024);
    case Step::poll_active:
      return at_least(2, 4096);
    case Step::poll_quiet:
      return at_least(100, 1024);
    case Step::debounce:
      return at_least(100, 64);
    case Step::survey:
      return at_least(150, 131072);
    case Step::exchange:
      return at_least(2, 65536);
    case Step::wait_remote:
      return at_least(2, 16384);
    case Step::hold:
      return at_least(1, 64);
    case Step::wait_lock:
      return at_least(50, 4);
    case Step::recover:
      return at_least(2, 4);
    default:
      return 4;
  }
}

bool TrainingTwin::heard(SetKind kind) const {
  return scanner_.out.found && scanner_.out.set.kind == kind;
}

std::optional<TrainingTwin::Step> TrainingTwin::commanded_step() const {
  if (in.rst || in.command == PhysicalState::polling) return Step::poll_active;
  if (in.command == PhysicalState::sleep) return Step::sleep_delay;
  if (in.command == PhysicalState::disabled) return Step::off;
  return std::nullopt;
}

TrainingTwin::Step TrainingTwin::next_step() const {
  const Step down = in.sleep_when_down ? Step::sleep_delay : Step::poll_active;
  const auto on_timeout = [this](Step step) { return cycles_left_ == 0 ? step : step_; };
  const bool woken = scanner_.out.found;
  switch (step_) {
    case Step::sleep_delay:
      return on_timeout(Step::sleep_quiet);
    case Step::sleep_quiet:
      return woken ? Step::debounce : step_;
    case Step::poll_active:
      return woken ? Step::debounce : on_timeout(Step::poll_quiet);
    case Step::poll_quiet:
      return woken ? Step::debounce : on_timeout(Step::poll_active);
    case Step::debounce:
      return on_timeout(Step::survey);
    case Step::survey:
      if (!heard_ts3_) return on_timeout(heard_ts2_ ? Step::hold : down);
      return survey_.out.complete || looks_ == kSurveyRounds * parameters_.lanes ? Step::exchange
                                                                                 : on_timeout(down);
    case Step::exchange:
      if (heard(SetKind::ts3) && Offer::unpack(scanner_.out.set.offer).agreed) {
        return Step::wait_remote;
      }
      return heard(SetKind::ts2) && own_.agreed ? Step::wait_remote : on_timeout(down);
    case Step::wait_remote:
      return heard(SetKind::ts2) ? Step::hold : on_timeout(down);
    case Step::hold:
      return on_timeout(agreement_ ? Step::switch_over : down);
    case Step::switch_over:
      return on_timeout(Step::wait_lock);
    case Step::wait_lock:
    case Step::recover:
      return in.pcs_locked ? Step::up : gave_up() ? down : step_;
    case Step::up:
      return in.pcs_locked ? Step::up : Step::recover;
    default:
      return step_;
  }
}

void TrainingTwin::wire_children() {
  const SetKind kind = step_ < Step::survey        ? SetKind::ts1
                       : step_ < Step::wait_remote ? SetKind::ts3
                                                   : SetKind::ts2;
  sender_.in = {in.rst || out.pcs_enable, in.lanes_request && !out.pcs_enable, kind, own_.pack()};

  scanner_.in.rst = in.rst || step_ < Step::sleep_quiet || step_ > Step::wait_remote;
  scanner_.in.valid = in.lanes_valid;
  scanner_.in.stay = step_ > Step::survey;
  if (!scanner_.in.rst && in.lanes_valid != 0) {
    copy_lanes(scanner_.in.lanes, in.lanes, parameters_.lanes);
  }

  // What came before the first TS3 may have come from a PCS, on only some of the lanes.
  const bool surveying = step_ == Step::survey;
  survey_.in = {
      .clear = in.rst || step_ < Step::survey || (surveying && heard(SetKind::ts3) && !heard_ts3_),
      .found = surveying && scanner_.out.found,
      .lane = scanner_.out.lane,
      .number = scanner_.out.set.lane,
      .inverted = scanner_.out.inverted};
}

void TrainingTwin::trade_offers() {
  if (in.rst || step_ < Step::survey) {
    own_ = {};
    heard_ts2_ = heard_ts3_ = false;
    looks_ = 0;
  } else if (step_ == Step::survey) {
    looks_ += scanner_.out.done && heard_ts3_;
    heard_ts2_ |= heard(SetKind::ts2);
    heard_ts3_ |= heard(SetKind::ts3);
    own_ = survey_.survey().offer(in.enabled & parameters_.built);
    own_.speeds &= ~failed_speeds_;
    peer_ = kSdrOnlyPeer;
  } else if (step_ == Step::exchange) {
    own_.surveyed = true;
    if (heard(SetKind::ts3)) {
      peer_ = Offer::unpack(scanner_.out.set.offer);
      own_.agreed = peer_.surveyed;
    }
  } else if (step_ == Step::hold && cycles_left_ == 1) {
    agreement_ = negotiate(own_, peer_, survey_.survey());
  }
}

// A speed that fails to lock twice in a row is left out until nothing else is left, or the link
// that was made instead goes down.
void TrainingTwin::fall_back() {
  if (step_ == Step::wait_lock && in.pcs_locked) {
    lock_failed_ = false;
  } else if (step_ == Step::wait_lock && gave_up()) {
    if (lock_failed_) failed_speeds_ |= mask(out.mode.speed);
    lock_failed_ = !lock_failed_;
  }
  if (commanded_step() || out.downed || (step_ == Step::hold && cycles_left_ == 0 && !agreement_)) {
    lock_failed_ = false;
    failed_speeds_ = 0;
  }
}

void TrainingTwin::enter(Step step) {
  step_ = step;
  cycles_left_ = timeout(step) - 1;
  words_left_ = step == Step::hold ? 16 + 4096 / parameters_.serdes_bits : 0;
  out.pcs_enable = step >= Step::wait_lock;
  out.link_up = step >= Step::up;
  out.state = step == Step::off          ? PhysicalState::disabled
              : step < Step::poll_active ? PhysicalState::sleep
              : step < Step::debounce    ? PhysicalState::polling
              : step < Step::up          ? PhysicalState::configuration
              : step == Step::up         ? PhysicalState::link_up
                                         : PhysicalState::error_recovery;
  if (step == Step::switch_over) {
    out.mode = agreement_->mode;
    out.settings = agreement_->lanes;
  } else if (step < Step::switch_over) {
    const bool sending = step == Step::poll_active || step >= Step::debounce;
    out.mode.speed = Speed::sdr;
    out.settings = {.tx_enable = static_cast<LaneMask>(sending ? low_mask(parameters_.lanes) : 0)};
  }
}

void TrainingTwin::clock() {
  const std::optional<Step> commanded = commanded_step();
  const Step next = commanded.value_or(next_step());
  wire_children();
  trade_offers();
  fall_back();
  out.recovered = step_ == Step::recover && next == Step::up;
  out.downed = step_ == Step::recover && gave_up() && !in.rst;
  if (cycles_left_ > 0 && words_left_ == 0) --cycles_left_;
  if (words_left_ > 0 && in.lanes_request) --words_left_;
  if (commanded || next != step_) enter(next);
  if (in.rst) out.mode = Outputs{}.mode;

  sender_.clock();
  scanner_.clock();
  survey_.clock();
  out.lanes_valid = sender_.out.valid;
  if (out.lanes_valid) copy_lanes(out.lanes, sender_.out.lanes, parameters_.lanes);
}

void TrainingTwin::pins(Pins& pins) {
  const int bits = parameters_.serdes_bits;
  pins.input("rst_i", in.rst);
  pins.input("speeds_i", in.enabled.speeds);
  pins.input("widths_i", in.enabled.widths);
  pins.input("fecs_i", in.enabled.fecs);
  pins.input("command_i", in.command);
  pins.input("sleep_when_down_i", in.sleep_when_down);
  pins.input("lanes_request_i", in.lanes_request);
  pins.input("lanes_valid_i", in.lanes_valid);
  pins.input("lanes_i", in.lanes, {.element_bits = bits});
  pins.input("pcs_locked_i", in.pcs_locked);
  pins.input("pcs_overdue_i", in.pcs_overdue);
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes, {.element_bits = bits, .when = &out.lanes_valid});
  pins.output("tx_enable_o", out.settings.tx_enable);
  pins.output("rx_invert_o", out.settings.rx_invert);
  pins.output("tx_reverse_o", out.settings.tx_reverse);
  pins.output("rx_reverse_o", out.settings.rx_reverse);
  pins.output("speed_o", out.mode.speed);
  pins.output("width_o", out.mode.width);
  pins.output("fec_o", out.mode.fec);
  pins.output("pcs_enable_o", out.pcs_enable);
  pins.output("state_o", out.state);
  pins.output("link_up_o", out.link_up);
  pins.output("recovered_o", out.recovered);
  pins.output("downed_o", out.downed);
  pins.block("u_sender", sender_);
  pins.block("u_scanner", scanner_);
  pins.block("u_survey", survey_);
}

}  // namespace lemni::phy
