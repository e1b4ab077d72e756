#include "tb/tools/fec/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace lemni::fec {
namespace {

double chance_of_at_most(std::uint64_t events, std::uint64_t trials, double ratio) {
  double log_term = trials * std::log1p(-ratio);
  double sum = 0;
  for (std::uint64_t i = 0; i <= events; ++i) {
    sum += std::exp(log_term);
    log_term += std::log((trials - i) / (i + 1.0) * ratio / (1 - ratio));
  }
  return sum;
}

// The ratio at which at most this many events have the given chance.
double ratio_with_chance(std::uint64_t events, std::uint64_t trials, double chance) {
  double low = 1e-30;
  double high = 1;
  while (high > low * (1 + 1e-7)) {
    const double middle = std::sqrt(low * high);
    (chance_of_at_most(events, trials, middle) > chance ? low : high) = middle;
  }
  return high;
}

}  // namespace

Estimate estimate_ratio(std::uint64_t events, std::uint64_t trials, double risk) {
  return {static_cast<double>(events) / trials,
          events == 0 ? 0 : ratio_with_chance(events - 1, trials, 1 - risk / 2),
          events == trials ? 1 : ratio_with_chance(events, trials, risk / 2)};
}

double TailFit::share(int bin) const { return std::exp(log_share) * std::pow(step, bin - centre); }

std::optional<TailFit> fit_tail(std::span<const double> words, int t) {
  constexpr std::size_t kMostBins = 3;
  std::vector<int> bins;
  for (int bin = std::min<int>(t, words.size() - 1); bin > 0 && bins.size() < kMostBins; --bin) {
    if (words[bin] >= kWellFilled) bins.push_back(bin);
  }
  if (bins.size() < 2) return std::nullopt;

  // The logarithm of a count has a variance of 1 / count, so the counts are the weights.
  const auto weighted_sum = [&](auto value) {
    double sum = 0;
    for (const int bin : bins) sum += words[bin] * value(bin);
    return sum;
  };
  const double total = std::reduce(words.begin(), words.end());
  const auto log_share = [&](int bin) { return std::log(words[bin] / total); };
  const double weight = weighted_sum([](int) { return 1; });
  const double centre = weighted_sum([](int bin) { return bin; }) / weight;
  const double height = weighted_sum(log_share) / weight;
  const double spread = weighted_sum([&](int bin) { return (bin - centre) * (bin - centre); });
  const double slope =
      weighted_sum([&](int bin) { return (bin - centre) * (log_share(bin) - height); }) / spread;
  if (slope >= 0) return std::nullopt;

  TailFit fit{bins.back(), bins.front(), centre, height, std::exp(slope), {}};
  const double beyond_t = fit.share(t + 1) / (1 - fit.step);
  const double lever = t + 1 - centre + fit.step / (1 - fit.step);  // of the slope on that sum
  const double margin = std::exp(1.96 * std::sqrt(1 / weight + lever * lever / spread));
  fit.beyond_t = {std::min(1.0, beyond_t), std::min(1.0, beyond_t / margin),
                  std::min(1.0, beyond_t * margin)};
  return fit;
}

}  // namespace lemni::fec
