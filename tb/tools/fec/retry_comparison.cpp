#include "tb/tools/fec/retry_comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "tb/bench/opa/scenario.hpp"
#include "tb/tools/fec/analytic.hpp"
#include "tb/tools/fec/plot.hpp"
#include "tb/tools/fec/table.hpp"

namespace lemni::opa {
namespace {

constexpr int kLongBytes = 4096;
constexpr Flow kProbes{.min_bytes = 32, .max_bytes = 32, .load = 0.02};
constexpr Flow kStream{.min_bytes = kLongBytes, .max_bytes = kLongBytes};

struct RetryPoint {
  double mean_ns;
  double p99_ns;
  double gbps;
};

RetryPoint measure_retry(const Comparison& comparison, double ber, fec::Report& verdict) {
  const auto run = [&](const Flow& flow) {
    const Report report = run_scenario({.flows = {flow},
                                        .messages = comparison.packets,
                                        .seed = comparison.seed,
                                        .rtl = false,
                                        .cable_cycles = comparison.cable_cycles,
                                        .errors = {.ber = ber}});
    for (const std::string& failure : report.failures) {
      verdict.failures.push_back(failure);
      verdict.as_text += fmt::format("FAILED at {}: {}\n", ber, failure);
    }
    return report.flows.front();
  };
  const fabric::Latencies latency = run(kProbes).latency;
  return {kCycleNs * latency.mean(), kCycleNs * latency.percentile(0.99), run(kStream).gbps};
}

/// The same link with the Reed-Solomon cores in the place of the wait for an LTP's CRC. A codeword
/// carries 5120 bits of data, and a packet that lies in a failed one is lost for good.
class FecLink {
 public:
  FecLink(int n, const RetryPoint& clean) : code_(n, kMessageSymbols), clean_(clean) {}

  [[nodiscard]] double latency_ns() const {
    const int symbols_in_cycle = (kWordBits + 9) / 10;
    const int cycles = fec::RsEncoderTwin::kLatency + codeword_bits() / kWordBits +
                       fec::RsDecoderTwin(code_.n(), code_.k(), symbols_in_cycle).latency();
    return clean_.mean_ns + kCycleNs * (cycles - LinkTwin::kHoldCycles);
  }

  [[nodiscard]] double packet_loss(double ber) const {
    const double codewords = 8 * kLongBytes / kDataBits + 1;
    const double failed = fec::predict(code_, {.ber = ber}).word_error_ratio();
    return -std::expm1(codewords * std::log1p(-failed));
  }

  [[nodiscard]] double gbps(double ber) const {
    const double rate = kDataBits / codeword_bits() / (64.0 * kBeatFlits / kWordBits);
    return clean_.gbps * rate * (1 - packet_loss(ber));
  }

 private:
  static constexpr int kMessageSymbols = 514;
  static constexpr double kDataBits = 5120;

  [[nodiscard]] int codeword_bits() const { return 10 * code_.n(); }

  fec::ReedSolomon code_;
  RetryPoint clean_;
};

/// One column of the table against the first.
fec::Series series(const fec::Table& table, std::string_view column, const char* name, int colour,
                   fec::Style style) {
  fec::Series result{name, colour, style, {}};
  for (const fec::Cells& row : table) {
    const auto cell = std::ranges::find(row, column, [](const auto& c) { return c.first; });
    result.points.push_back({row.front().second.value_or(0), {cell->second.value_or(0)}});
  }
  return result;
}

std::string draw(const fec::Table& table, const Comparison& comparison) {
  using enum fec::Style;
  const auto [least, most] = std::ranges::minmax(comparison.bers);
  const fec::Axis x{"bit error rate", least / 2, most * 2};
  fec::Panel latency{x,
                     {"latency of a 32-byte packet, ns", 0, 0, false},
                     {series(table, "retry_mean_ns", "retry", 0, line),
                      series(table, "retry_mean_ns", "retry, simulated points", 0, dots),
                      series(table, "retry_p99_ns", "retry, 99th percentile", 0, rings),
                      series(table, "rs528_ns", "RS(528,514), computed", 1, dashes),
                      series(table, "rs544_ns", "RS(544,514), computed", 2, dashes)}};
  for (const fec::Series& each : latency.series) {
    for (const auto& point : each.points)
      latency.y.high = std::max(latency.y.high, 1.05 * point.y.value);
  }
  const fec::Panel goodput{x,
                           {"goodput of 4096-byte packets, Gb/s", 0, 105, false},
                           {series(table, "retry_gbps", "retry", 0, line),
                            series(table, "retry_gbps", "retry, simulated points", 0, dots),
                            series(table, "rs528_gbps", "RS(528,514), computed", 1, dashes),
                            series(table, "rs544_gbps", "RS(544,514), computed", 2, dashes)}};
  return fec::draw_svg(fmt::format("Retry and Reed-Solomon at 103.125 Gb/s, {:.0f} ns each way",
                                   kCycleNs * comparison.cable_cycles),
                       {latency, goodput});
}

}  // namespace

fec::Report compare_with_fec(const Comparison& comparison) {
  fec::Report report;
  const RetryPoint clean = measure_retry(comparison, 0, report);
  const FecLink rs528(528, clean), rs544(544, clean);
  std::vector<double> bers = comparison.bers;
  std::ranges::sort(bers);
  fec::Table table;
  std::string text = fmt::format("{:>9}{:>30}{:>22}{:>22}\n", "BER", "retry: ns, 99%, Gb/s",
                                 "RS(528): ns, Gb/s", "RS(544): ns, Gb/s");
  for (const double ber : bers) {
    const RetryPoint retry = measure_retry(comparison, ber, report);
    table.push_back({{"ber", ber},
                     {"retry_mean_ns", retry.mean_ns},
                     {"retry_p99_ns", retry.p99_ns},
                     {"retry_gbps", retry.gbps},
                     {"rs528_ns", rs528.latency_ns()},
                     {"rs528_gbps", rs528.gbps(ber)},
                     {"rs528_packet_loss", rs528.packet_loss(ber)},
                     {"rs544_ns", rs544.latency_ns()},
                     {"rs544_gbps", rs544.gbps(ber)},
                     {"rs544_packet_loss", rs544.packet_loss(ber)}});
    text += fmt::format("{:>9.1e}{:>16.0f}{:>7.0f}{:>7.1f}{:>15.0f}{:>7.1f}{:>15.0f}{:>7.1f}\n",
                        ber, retry.mean_ns, retry.p99_ns, retry.gbps, rs528.latency_ns(),
                        rs528.gbps(ber), rs544.latency_ns(), rs544.gbps(ber));
  }
  report.as_text = text + report.as_text;
  report.csv = fec::to_csv(table);
  report.as_json = fec::to_json({{"cable_cycles", comparison.cable_cycles}}, {{"points", table}});
  report.svg = draw(table, comparison);
  return report;
}

}  // namespace lemni::opa
