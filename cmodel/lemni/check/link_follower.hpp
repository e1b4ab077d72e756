// Follows the credits of each VL, in each direction.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lemni/check/reporter.hpp"
#include "lemni/link/headers.hpp"
#include "lemni/link/receive_credits.hpp"

namespace lemni::check {

inline constexpr unsigned kDirections = 4;

class LinkFollower {
 public:
  void flow_control(std::span<const std::uint8_t> bytes, Reporter& report);
  void data(const link::Lrh& lrh, Reporter& report);
  /// A packet passed whose VL and size are not known.
  void lose_count(unsigned direction);
  /// The sender in this direction may have been given a limit that we did not see.
  void lose_limits(unsigned direction);

 private:
  struct Grant {
    std::uint16_t limit;
    std::uint64_t time_ns;
  };
  struct Lane {
    std::optional<std::uint16_t> sent;   // FCTBS
    std::optional<std::uint16_t> limit;  // the furthest FCCL from the other end
    /// The limit when the latest packet went, then each rise while credit was still short.
    std::vector<Grant> grants;
  };

  static void count_sent(Lane& lane, const link::FlowControl& packet, Reporter& report);
  static void raise_limit(Lane& lane, std::uint16_t fccl, std::uint64_t time_ns);
  static void explain_wait(const Lane& lane, link::Vl vl, unsigned blocks, Reporter& report);

  std::array<std::array<Lane, link::kMaxDataVls>, kDirections> lanes_;
};

}  // namespace lemni::check
