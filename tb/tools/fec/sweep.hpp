// Sends codewords through a channel model and the real decoder, and counts what comes out wrong.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tb/tools/fec/analytic.hpp"
#include "tb/tools/fec/statistics.hpp"

namespace lemni::fec {

struct Experiment {
  channel::ErrorModel model;
  int interleave = 1;
  std::uint64_t most_words = 500'000;
  std::uint64_t enough_failures = 200;
  std::uint64_t seed = 1;
};

struct Tally {
  std::uint64_t words = 0;
  std::uint64_t failures = 0;      // words that were not restored
  std::uint64_t miscorrected = 0;  // of those, the ones that the decoder took for corrected
  std::uint64_t wrong_before = 0;  // bits
  std::uint64_t wrong_after = 0;
  std::vector<double> histogram;  // words with 0 to t wrong symbols, then with more

  Tally& operator+=(const Tally& more);
};

struct Measurement : Tally {
  double ber = 0;           // as asked for
  double measured_ber = 0;  // before FEC
  Estimate word_error_ratio;
  Estimate ber_after;
  Prediction analytic;
  std::optional<TailFit> tail;

  /// False if a channel that followed the prediction would hardly ever give these counts.
  bool agrees() const;
};

Tally count_errors(const ReedSolomon& code, const Experiment& experiment);
Measurement conclude(const ReedSolomon& code, const Experiment& experiment, const Tally& tally);

inline Measurement measure(const ReedSolomon& code, const Experiment& experiment) {
  return conclude(code, experiment, count_errors(code, experiment));
}

}  // namespace lemni::fec
