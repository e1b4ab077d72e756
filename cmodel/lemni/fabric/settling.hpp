// Whether the figures of a run of traffic can be trusted, by the method of batch means.
#pragma once

#include <array>

namespace lemni::fabric {

/// One of the equal parts into which the measured time is cut.
struct Batch {
  double bytes = 0;        ///< Delivered in it.
  double packets = 0;      ///< Delivered in it.
  double latency_sum = 0;  ///< Of those packets.
  double backlog = 0;      ///< Packets under way at its end, for each host.
};

inline constexpr int kBatches = 12;

struct Settling {
  /// Half the 95% confidence interval of the mean, as a share of the mean.
  double throughput_spread = 0;
  double latency_spread = 0;
  /// Both intervals are narrow, and the last third of the batches agrees with the first.
  bool settled = false;
};

Settling judge_settling(const std::array<Batch, kBatches>& batches);

}  // namespace lemni::fabric
