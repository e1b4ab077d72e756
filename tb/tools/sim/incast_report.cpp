#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tb/report/report.hpp"
#include "tb/tools/sim/incast.hpp"

namespace lemni::sim {
namespace {

double kept_share(const IncastReport& report, const IncastRates& rates) {
  return report.bystander_alone > 0 ? rates.bystander / report.bystander_alone : 0;
}

}  // namespace

double IncastRates::total() const { return std::reduce(senders.begin(), senders.end()); }

double IncastRates::spread() const {
  const double mean = total() / static_cast<double>(senders.size());
  const auto [least, most] = std::ranges::minmax(senders);
  return mean > 0 ? std::max(mean - least, most - mean) / mean : 0;
}

std::vector<std::string> IncastReport::failures() const {
  std::vector<std::string> found = errors;
  if (bystander_alone == 0 || uncontrolled.total() == 0 || controlled.total() == 0) {
    found.emplace_back("nothing was measured: no data arrived after the first quarter of a run");
  }
  if (kept_share(*this, controlled) < incast.least_kept) {
    found.push_back(fmt::format("the bystander keeps less than {:g}%", 100 * incast.least_kept));
  }
  if (controlled.spread() > incast.most_spread) {
    found.push_back(
        fmt::format("a sender is more than {:g}% from the mean", 100 * incast.most_spread));
  }
  return found;
}

std::string IncastReport::text() const {
  std::string text = fmt::format(
      "{} senders write to {}, in messages of {} bytes with an MTU of {}, for {} us; seed {}\n"
      "the bystander, {} to {}, has {:.2f} Gb/s alone\n\n{:32}{:>16}{:>16}\n",
      incast.senders.size(), incast.receiver, incast.message, incast.mtu,
      incast.duration / fabric::kMicrosecond, incast.seed, incast.bystander[0], incast.bystander[1],
      bystander_alone / 1e9, "", "without control", "with control");
  const auto row = [&](const char* name, int digits, auto of) {
    text += fmt::format("{0:32}{1:16.{3}f}{2:16.{3}f}\n", name, of(uncontrolled), of(controlled),
                        digits);
  };
  row("bystander, Gb/s", 2, [](const IncastRates& rates) { return rates.bystander / 1e9; });
  row("  of its rate alone, %", 1,
      [&](const IncastRates& rates) { return 100 * kept_share(*this, rates); });
  row("all senders, Gb/s", 2, [](const IncastRates& rates) { return rates.total() / 1e9; });
  row("  the slowest", 2,
      [](const IncastRates& rates) { return std::ranges::min(rates.senders) / 1e9; });
  row("  the fastest", 2,
      [](const IncastRates& rates) { return std::ranges::max(rates.senders) / 1e9; });
  row("  farthest from the mean, %", 1,
      [](const IncastRates& rates) { return 100 * rates.spread(); });
  row("CNPs", 0, [](const IncastRates& rates) { return static_cast<double>(rates.cnps); });
  if (incast.roce) {
    row("pause frames", 0,
        [](const IncastRates& rates) { return static_cast<double>(rates.pause_frames); });
  }
  return text + tb::verdict(failures());
}

std::string IncastReport::json() const {
  const auto of = [&](const IncastRates& rates) {
    std::vector<double> senders = rates.senders;
    for (double& rate : senders) rate /= 1e9;
    return tb::Json{{"bystander_gbps", rates.bystander / 1e9},
                    {"bystander_kept", kept_share(*this, rates)},
                    {"total_gbps", rates.total() / 1e9},
                    {"spread", rates.spread()},
                    {"senders_gbps", senders},
                    {"cnps", rates.cnps},
                    {"pause_frames", rates.pause_frames}};
  };
  const tb::Json report{{"workload", "incast"},
                        {"seed", incast.seed},
                        {"bystander_alone_gbps", bystander_alone / 1e9},
                        {"without_control", of(uncontrolled)},
                        {"with_control", of(controlled)},
                        {"failures", failures()}};
  return tb::json_text(report);
}

}  // namespace lemni::sim
