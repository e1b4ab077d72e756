// Confidence intervals, and extrapolation from a histogram of errors per codeword.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace lemni::fec {

struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

/// With the exact (Clopper-Pearson) interval, which misses the truth at most `risk` of the time.
Estimate estimate_ratio(std::uint64_t events, std::uint64_t trials, double risk = 0.05);

/// A straight line through the logarithms of a histogram's last well-filled bins.
struct TailFit {
  int first_bin;
  int last_bin;
  double centre;      // a bin at which the line's height and slope are uncorrelated
  double log_share;   // of all words, at the centre
  double step;        // the share of each bin over that of the one before
  Estimate beyond_t;  // the line's sum over the uncorrectable bins; 95% for counting noise alone

  double share(int bin) const;
};

/// words[i] had i wrong symbols, and an entry at t + 1 counts all uncorrectable ones. Empty unless
/// two bins from 1 to t are well filled and the histogram falls there.
inline constexpr double kWellFilled = 10;
std::optional<TailFit> fit_tail(std::span<const double> words, int t);

}  // namespace lemni::fec
