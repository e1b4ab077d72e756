#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "lemni/roce/registers.hpp"

namespace lemni::roce {

/// Twin of ib_pfc.
class PfcTwin {
 public:
  explicit PfcTwin(const PortShape& shape)
      : step_(1'000'000LL * shape.line_gbps * (kWhole / 512) / shape.cycles_per_ms) {}

  void clock(const Settings& settings, const std::optional<Pause>& heard, int level, bool goes) {
    paused = 0;
    for (int priority = 0; priority < kPriorities; ++priority) {
      std::uint16_t& left = left_[priority];
      paused |= (left != 0) << priority;
      if (tick_ && left != 0) --left;
      if (heard && ((heard->priorities & settings.lossless) >> priority & 1) != 0) {
        left = heard->quanta[priority];
      }
    }
    due = !goes && settings.lossless != 0 && (congested != told_ || (congested && renewal_ == 0));
    if (tick_ && renewal_ != 0) --renewal_;
    if (goes) {
      told_ = congested;
      renewal_ = settings.pause_quanta / 2;
    }
    congested = std::cmp_greater(level, congested ? settings.resume_level : settings.pause_level);
    tick_ = phase_ + step_ >= kWhole;
    phase_ = (phase_ + step_) % kWhole;
  }

  std::uint8_t paused = 0;
  bool due = false;  ///< A pause frame, which tells of `congested`.
  bool congested = false;

 private:
  static constexpr std::int64_t kWhole = 65536;  // a quantum

  std::int64_t step_, phase_ = 0;
  std::array<std::uint16_t, kPriorities> left_{};
  std::uint16_t renewal_ = 0;
  bool tick_ = false, told_ = false;
};

}  // namespace lemni::roce
