#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "lemni/link/port_state.hpp"
#include "lemni/link/receive_credits.hpp"

namespace lemni::link {

/// When a sender owes a flow-control packet, and for which VL. Its time is the bytes of the line.
class FlowSchedule {
 public:
  /// Every VL is refreshed this often, and at each change of the port's state.
  static constexpr int kRefreshBytes = 49152;
  static constexpr int kOverdueBytes = 2048;
  /// A limit that has moved may take the place of data this often.
  static constexpr int kUpdateBytes = 6144;
  static constexpr int kIdleWords = 16;

  [[nodiscard]] bool overdue() const { return stale_ != 0 && since_refresh_ >= kOverdueBytes; }
  [[nodiscard]] bool due() const { return stale_ != 0 || (moved_ != 0 && saved_ >= kUpdateBytes); }
  /// Worth sending if the line has nothing else.
  [[nodiscard]] bool spare() const { return moved_ != 0 && quiet_words_ == kIdleWords; }
  [[nodiscard]] PortState state() const { return state_; }

  /// Returns the VL whose packet goes.
  int send(const PerDataVl<std::uint16_t>& fccl) {
    const unsigned later = moved_ >> next_vl_ << next_vl_;
    const int vl = std::countr_zero(stale_ != 0 ? stale_ : later != 0 ? later : moved_);
    if (stale_ == 0 && saved_ >= kUpdateBytes) saved_ -= kUpdateBytes;
    stale_ &= ~(1U << vl);
    advertised_[vl] = fccl[vl];
    next_vl_ = vl + 1;
    return vl;
  }

  /// Follows send(), in a cycle that has one.
  void clock(PortState state, unsigned operational, const PerDataVl<std::uint16_t>& fccl,
             int line_bytes, bool sent) {
    stale_ &= operational;
    moved_ = 0;
    for (int vl = 0; operational >> vl != 0; ++vl) moved_ |= (fccl[vl] != advertised_[vl]) << vl;
    moved_ &= operational;
    since_refresh_ += line_bytes;
    saved_ = std::min(saved_ + line_bytes, 2 * kUpdateBytes);
    quiet_words_ = sent ? 0 : std::min(quiet_words_ + (line_bytes > 0), kIdleWords);
    if (state == state_ && since_refresh_ != kRefreshBytes) return;
    state_ = state;
    stale_ = operational;
    since_refresh_ = 0;
  }

 private:
  PortState state_ = PortState::down;
  PerDataVl<std::uint16_t> advertised_{};
  unsigned stale_ = 0, moved_ = 0;  // a bit for each VL
  int next_vl_ = 0;
  int since_refresh_ = 0, saved_ = 0, quiet_words_ = 0;
};

}  // namespace lemni::link
