// The steps of link training, and what leads from one to the next.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/phy/ordered_set.hpp"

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
  down,  ///< Stands for poll_active, or for sleep_delay if the port sleeps when it is down.
};

enum class Sending : std::uint8_t { nothing, ts1, ts2, ts3, pcs };

/// A port that sends nothing has TS1 ready behind its disabled transmitters.
constexpr SetKind kind_of(Sending sending) {
  if (sending == Sending::ts3) return SetKind::ts3;
  return sending == Sending::ts2 ? SetKind::ts2 : SetKind::ts1;
}

struct StepRule {
  PhysicalState state;
  Sending sends;
  bool listens;
  int milliseconds;
  int least_cycles;
};

/// In the order of Step.
inline constexpr auto kStepRules = [] {
  using enum PhysicalState;
  using enum Sending;
  return std::to_array<StepRule>({
      {disabled, nothing, false, 0, 4},         // off
      {sleep, nothing, false, 400, 1024},       // sleep_delay
      {sleep, nothing, true, 0, 4},             // sleep_quiet
      {polling, ts1, true, 2, 4096},            // poll_active
      {polling, nothing, true, 100, 1024},      // poll_quiet
      {configuration, ts1, true, 100, 64},      // debounce
      {configuration, ts3, true, 150, 131072},  // survey
      {configuration, ts3, true, 2, 65536},     // exchange
      {configuration, ts2, true, 2, 16384},     // wait_remote
      {configuration, ts2, false, 1, 64},       // hold
      {configuration, ts2, false, 0, 4},        // switch_over
      {configuration, pcs, false, 50, 4},       // wait_lock
      {link_up, pcs, false, 0, 4},              // up
      {error_recovery, pcs, false, 2, 4},       // recover
  });
}();

enum class Cause : std::uint8_t {
  time_up,
  time_up_without_ts3,  ///< The peer sent TS2 only, so it knows nothing but SDR.
  time_up_with_a_mode,
  time_up_and_overdue,
  any_set,
  ts2,
  lanes_surveyed,
  offer_confirmed,
  lock,
  no_lock,
};

struct Transition {
  Step from;
  Cause cause;
  Step to;
};

/// The first that applies is taken.
inline constexpr auto kTransitions = [] {
  using enum Step;
  using enum Cause;
  return std::to_array<Transition>({
      {sleep_delay, time_up, sleep_quiet},
      {sleep_quiet, any_set, debounce},
      {poll_active, any_set, debounce},
      {poll_active, time_up, poll_quiet},
      {poll_quiet, any_set, debounce},
      {poll_quiet, time_up, poll_active},
      {debounce, time_up, survey},
      {survey, lanes_surveyed, exchange},
      {survey, time_up_without_ts3, hold},
      {survey, time_up, down},
      {exchange, offer_confirmed, wait_remote},
      {exchange, time_up, down},
      {wait_remote, ts2, hold},
      {wait_remote, time_up, down},
      {hold, time_up_with_a_mode, switch_over},
      {hold, time_up, down},
      {switch_over, time_up, wait_lock},
      {wait_lock, lock, up},
      {wait_lock, time_up_and_overdue, down},
      {up, no_lock, recover},
      {recover, lock, up},
      {recover, time_up_and_overdue, down},
  });
}();

}  // namespace lemni::phy
