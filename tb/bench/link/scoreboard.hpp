#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>

#include "tb/bench/link/packet_stream.hpp"

namespace lemni::cosim {

/// Follows one direction of a link: each VL must deliver what it was given, unchanged and in order,
/// though it may lose some.
class Scoreboard {
 public:
  struct Totals {
    std::uint64_t sent = 0;
    std::uint64_t delivered = 0;  ///< Intact.
    std::uint64_t corrupt = 0;    ///< Delivered, but not what was sent, or not in its turn.
    std::uint64_t payload_bytes = 0;
    std::array<std::uint64_t, 16> frame_bytes{};  ///< With delimiters and padding, by VL.
    double least_latency = std::numeric_limits<double>::infinity();
    double most_latency = 0;
    double summed_latency = 0;
  };

  void sent(const PacketBytes& packet, double seconds);
  void delivered(int vl, const PacketBytes& packet, double seconds);

  [[nodiscard]] const Totals& totals() const { return totals_; }
  /// Payload bits a second, from the first packet sent to the last one delivered.
  [[nodiscard]] double goodput() const;
  /// What the goodput would be if these frames filled a line that carries `frame_rate`.
  [[nodiscard]] double goodput_limit(double frame_rate) const;

 private:
  struct InFlight {
    PacketBytes bytes;
    double since;
  };

  std::array<std::deque<InFlight>, 16> in_flight_;
  Totals totals_;
  double first_sent_ = 0;
  double last_delivered_ = 0;
};

}  // namespace lemni::cosim
