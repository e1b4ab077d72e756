#include "lemni/phy/twin/training.hpp"

#include <algorithm>

namespace lemni::phy {
namespace {

constexpr int kSurveyRounds = 8;
constexpr int kReadCycles = 35;
constexpr int kSilenceCycles = 128;

const StepRule& rule_of(Step step) { return kStepRules[static_cast<int>(step)]; }

std::optional<Step> commanded_step(const Training::Inputs& in) {
  if (in.rst || in.command == PhysicalState::polling) return Step::poll_active;
  if (in.command == PhysicalState::sleep) return Step::sleep_delay;
  if (in.command == PhysicalState::disabled) return Step::off;
  return std::nullopt;
}

}  // namespace

bool Training::holds(Cause cause) const {
  const bool time_up = cycles_left_ == 0;
  switch (cause) {
    case Cause::time_up:
      return time_up;
    case Cause::time_up_without_ts3:
      return time_up && heard_ts2_ && !heard_ts3_;
    case Cause::time_up_with_a_mode:
      return time_up && agreement_;
    case Cause::time_up_and_overdue:
      return time_up && in.pcs_overdue && !in.pcs_locked;
    case Cause::any_set:
      return found_.has_value();
    case Cause::ts2:
      return heard(SetKind::ts2);
    case Cause::lanes_surveyed:
      return heard_ts3_ && (survey_.complete() || looks_ == kSurveyRounds * shape_.lanes);
    case Cause::offer_confirmed:
      return heard(SetKind::ts3) ? Offer::unpack(found_->set.offer).agreed
                                 : heard(SetKind::ts2) && own_.agreed;
    default:
      return in.pcs_locked == (cause == Cause::lock);
  }
}

Step Training::next_step() const {
  for (const auto& [from, cause, to] : kTransitions) {
    if (from != step_ || !holds(cause)) continue;
    return to != Step::down ? to : in.sleep_when_down ? Step::sleep_delay : Step::poll_active;
  }
  return step_;
}

void Training::clock(const LaneWords& lanes) {
  const std::optional<Step> commanded = commanded_step(in);
  out.recovered = step_ == Step::recover && in.pcs_locked && !commanded;
  if (step_ == Step::up && in.pcs_locked && !commanded) return;
  const Step next = commanded ? *commanded : next_step();

  out.lanes_valid = in.lanes_request && !in.rst && !out.pcs_enable;
  if (out.lanes_valid)
    sender_.send({.kind = kind_of(rule_of(step_).sends), .offer = own_.pack()}, out.lanes);
  if (in.rst || out.pcs_enable) sender_.reset();
  trade_offers();
  if (step_ == Step::wait_lock && in.pcs_locked) fallback_.locked();
  if (step_ == Step::wait_lock && holds(Cause::time_up_and_overdue))
    fallback_.failed(out.mode.speed);
  // Speeds come back when nothing else is left, or the link that was made instead goes down.
  const bool no_mode = step_ == Step::hold && cycles_left_ == 0 && !agreement_;
  if (commanded || out.downed || no_mode) fallback_ = {};
  listen(lanes);

  out.downed = step_ == Step::recover && holds(Cause::time_up_and_overdue) && !in.rst;
  if (cycles_left_ > 0 && words_left_ == 0) --cycles_left_;
  if (words_left_ > 0 && in.lanes_request) --words_left_;
  if (commanded || next != step_) enter(next);
  if (in.rst) out.mode = {Speed::sdr, Width::x1, Fec::none};
}

// The survey looks at each lane in turn, and later steps at the last one that had a set.
void Training::listen(const LaneWords& lanes) {
  looked_ = false;
  found_.reset();
  if (in.rst || !rule_of(step_).listens) {
    lane_ = good_lane_ = gathered_bits_ = waited_ = 0;
  } else if (gathered_bits_ < kPairBits && (in.lanes_valid >> lane_ & 1)) {
    window_.copy(gathered_bits_, lanes[lane_], 0, shape_.serdes_bits);
    gathered_bits_ += shape_.serdes_bits;
    waited_ = 0;
  } else if (++waited_ == (gathered_bits_ == kPairBits ? kReadCycles : kSilenceCycles)) {
    looked_ = true;
    if (gathered_bits_ == kPairBits) found_ = find_set(window_);
    if (found_) good_lane_ = lane_;
    lane_ = step_ > Step::survey ? good_lane_ : (lane_ + 1) % shape_.lanes;
    gathered_bits_ = waited_ = 0;
  }
}

void Training::trade_offers() {
  if (in.rst || step_ < Step::survey) {
    own_ = {};
    survey_.clear();
    heard_ts2_ = heard_ts3_ = false;
    looks_ = 0;
  } else if (step_ == Step::survey) {
    own_ = survey_.offer(in.enabled & shape_.abilities);
    own_.speeds &= ~fallback_.left_out();
    peer_ = kSdrOnlyPeer;
    if (found_) survey_.record(good_lane_, found_->set.lane, found_->inverted);
    // What came before the first TS3 may have come from a PCS, on only some of the lanes.
    if (heard(SetKind::ts3) && !heard_ts3_) survey_.clear();
    looks_ += looked_ && heard_ts3_;
    heard_ts2_ |= heard(SetKind::ts2);
    heard_ts3_ |= heard(SetKind::ts3);
  } else if (step_ == Step::exchange) {
    own_.surveyed = true;
    if (!heard(SetKind::ts3)) return;
    peer_ = Offer::unpack(found_->set.offer);
    own_.agreed = peer_.surveyed;
  } else if (step_ == Step::hold && cycles_left_ == 1) {
    agreement_ = negotiate(own_, peer_, survey_);
  }
}

void Training::enter(Step step) {
  const StepRule& rule = rule_of(step);
  step_ = step;
  cycles_left_ = std::max(rule.milliseconds * shape_.cycles_per_ms, rule.least_cycles) - 1;
  // These outlast the transmit queue, the skew and one look of the peer's.
  words_left_ = step == Step::hold ? 16 + 4096 / shape_.serdes_bits : 0;
  out.state = rule.state;
  out.pcs_enable = rule.sends == Sending::pcs;
  out.link_up = step >= Step::up;
  if (step == Step::switch_over) {
    out.mode = agreement_->mode;
    out.settings = agreement_->lanes;
  } else if (!out.pcs_enable) {
    out.mode.speed = Speed::sdr;
    out.settings = {.tx_enable =
                        LaneMask(low_mask(rule.sends == Sending::nothing ? 0 : shape_.lanes))};
  }
}

}  // namespace lemni::phy
