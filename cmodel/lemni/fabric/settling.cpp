#include "lemni/fabric/settling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lemni::fabric {
namespace {

constexpr double kThroughputTolerance = 0.02;
constexpr double kLatencyTolerance = 0.05;
/// Student's t for 95%, with one degree of freedom fewer than there are batches.
constexpr double kStudentT = 2.201;

/// One figure of each batch.
class Series {
 public:
  Series(const std::array<Batch, kBatches>& batches, auto figure) {
    std::ranges::transform(batches, values_.begin(), figure);
  }

  [[nodiscard]] double mean() const { return mean_of(0, kBatches); }
  /// From the first third to the last.
  [[nodiscard]] double drift() const {
    return std::abs(mean_of(kBatches - kThird, kThird) - mean_of(0, kThird));
  }
  [[nodiscard]] double spread() const {
    double squares = 0;
    for (const double value : values_) squares += std::pow(value - mean(), 2);
    return squares == 0 ? 0 : kStudentT * std::sqrt(squares / (kBatches - 1) / kBatches) / mean();
  }
  [[nodiscard]] bool is_within(double tolerance) const {
    // Noise rarely drifts by 2.5 times its spread, and a steady trend drifts by 3.5 times.
    const double harmless_drift = std::max(tolerance / 2, 2.5 * spread());
    return mean() > 0 && spread() <= tolerance && drift() <= harmless_drift * mean();
  }

 private:
  static constexpr int kThird = kBatches / 3;

  [[nodiscard]] double mean_of(int first, int count) const {
    return std::reduce(values_.begin() + first, values_.begin() + first + count) / count;
  }

  std::array<double, kBatches> values_{};
};

}  // namespace

Settling judge_settling(const std::array<Batch, kBatches>& batches) {
  const Series throughput(batches, &Batch::bytes);
  const Series latency(
      batches, [](const Batch& batch) { return batch.latency_sum / std::max(batch.packets, 1.0); });
  // Packets that pile up in a congested corner have not yet shown in any latency.
  const Series backlog(batches, &Batch::backlog);
  const bool piles_up = backlog.drift() > 1 + kLatencyTolerance * backlog.mean();
  return {throughput.spread(), latency.spread(),
          throughput.is_within(kThroughputTolerance) && latency.is_within(kLatencyTolerance) &&
              !piles_up};
}

}  // namespace lemni::fabric
