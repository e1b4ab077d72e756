#include "tb/bench/link/report.hpp"

#include <fmt/format.h>

#include <map>

#include "tb/report/report.hpp"

namespace lemni::cosim {
namespace {

using mgmt::reg;
using Totals = Scoreboard::Totals;

template <class Rate>
double mean_gbps(const Report& report, Rate rate) {
  double sum = 0;
  int used = 0;
  for (const Scoreboard& direction : report.directions) {
    sum += rate(direction);
    used += direction.totals().sent > 0 ? 1 : 0;
  }
  return used == 0 ? 0 : sum / used / 1e9;
}

struct Latency {
  double least = 0;
  double mean = 0;
  double most = 0;
};

Latency latency_ns(const Report& report) {
  const Totals& a = report.directions[0].totals();
  const Totals& b = report.directions[1].totals();
  if (a.delivered + b.delivered == 0) return {};
  return {1e9 * std::min(a.least_latency, b.least_latency),
          1e9 * (a.summed_latency + b.summed_latency) / (a.delivered + b.delivered),
          1e9 * std::max(a.most_latency, b.most_latency)};
}

/// Of the bytes delivered, for each VL that had any.
std::map<int, double> vl_shares(const Report& report) {
  std::map<int, double> shares;
  double total = 0;
  for (const Scoreboard& direction : report.directions) {
    for (int vl = 0; const std::uint64_t bytes : direction.totals().frame_bytes) {
      if (bytes > 0) shares[vl] += bytes;
      total += bytes;
      ++vl;
    }
  }
  for (auto& entry : shares) entry.second /= total;
  return shares;
}

}  // namespace

double Report::goodput_gbps() const {
  return mean_gbps(*this, [](const Scoreboard& board) { return board.goodput(); });
}

double Report::goodput_limit_gbps() const {
  return mean_gbps(
      *this, [this](const Scoreboard& board) { return board.goodput_limit(frame_rate(mode)); });
}

std::vector<std::string> Report::failures() const {
  if (mismatch) return {mismatch->message};
  std::vector<std::string> failed;
  if (!stuck.empty()) failed.push_back(stuck);
  if (sum(&Totals::corrupt) > 0) failed.emplace_back("packets were delivered with wrong content");
  if (dropped() > 0 && bit_errors == 0 && !lane_lost)
    failed.emplace_back("packets were lost on a clean line");
  if (counter(reg("rcv_overruns")) > 0) failed.emplace_back("a receive buffer overran");
  if (replay && replay->bad_crcs > 0) failed.emplace_back("the capture has packets with a bad CRC");
  if (failed.empty() && sum(&Totals::delivered) == 0)
    failed.emplace_back("no packet was delivered");
  return failed;
}

std::string Report::text() const {
  std::string text = fmt::format(
      "{}, {}-byte datapath at {:.0f} MHz, {} VLs, bit error rate {:g}, seed {}\n\n",
      to_string(mode), shape.phy.bytes, shape.phy.core_hz() / 1e6, shape.vls, ber, seed);
  const auto row = [&text](std::string_view name, const std::string& value) {
    text += fmt::format("{:<16} {}\n", name, value);
  };
  row("cycles compared", fmt::format("{} in each port, {} outputs each; Active after {}", cycles,
                                     outputs, bring_up_cycles));
  row("mismatches", mismatch ? "1" : "0");
  row("packets", fmt::format("{} sent, {} delivered, {} dropped, {} corrupt", sum(&Totals::sent),
                             sum(&Totals::delivered), dropped(), sum(&Totals::corrupt)));
  if (!mismatch) {
    const Latency latency = latency_ns(*this);
    row("goodput",
        fmt::format("{:.2f} Gb/s each way; the line carries {:.4g}, and framing allows {:.2f}",
                    goodput_gbps(), data_rate(mode) / 1e9, goodput_limit_gbps()));
    row("latency", fmt::format("{:.0f} ns least, {:.0f} mean, {:.0f} most, with time in queues",
                               latency.least, latency.mean, latency.most));
    row("errors", fmt::format("{} bits flipped, {} symbols corrected, {} uncorrectable codewords",
                              bit_errors, counter(reg("fec_corrected_symbols")),
                              counter(reg("fec_uncorrectable_codewords"))));
    row("port counters",
        fmt::format("{} receive errors, {} discards, {} recoveries, {} times down",
                    counter(reg("port_rcv_errors")), counter(reg("port_xmit_discards")),
                    counter(reg("link_error_recoveries")), counter(reg("link_downed"))));
    if (lane_lost) row("lane lost", fmt::format("the link ended at {}x", final_lanes));
    row("credits", credits_returned ? "all returned" : "not all returned");
    std::vector<std::string> shares;
    for (const auto& [vl, share] : vl_shares(*this)) {
      shares.push_back(fmt::format("VL{} {:.1f}%", vl, 100 * share));
    }
    row("VL shares", fmt::format("{}", fmt::join(shares, ", ")));
  }
  if (replay) {
    row("replay", fmt::format("{} parsed in RTL; not sent: {} cut or malformed, {} with a bad CRC",
                              replay->parsed, replay->skipped, replay->bad_crcs));
  }
  if (profile) {
    row("speed", fmt::format("{:.0f} cycles a minute; twins and comparison add {:.1f}% to the RTL",
                             60 * cycles / profile->seconds,
                             100 * profile->twin_seconds / profile->rtl_seconds));
  }
  return text + tb::verdict(failures());
}

std::string Report::json() const {
  tb::Json json;
  json["mode"] = to_string(mode);
  json["datapath_bytes"] = shape.phy.bytes;
  json["core_mhz"] = shape.phy.core_hz() / 1e6;
  json["ber"] = ber;
  json["seed"] = seed;
  json["cycles"] = cycles;
  json["bring_up_cycles"] = bring_up_cycles;
  json["outputs_compared"] = outputs;
  json["mismatches"] = mismatch ? 1 : 0;
  if (mismatch) json["mismatch_block"] = mismatch->module;
  json["packets_sent"] = sum(&Totals::sent);
  json["packets_delivered"] = sum(&Totals::delivered);
  json["packets_dropped"] = dropped();
  json["packets_corrupt"] = sum(&Totals::corrupt);
  json["goodput_gbps"] = goodput_gbps();
  json["goodput_limit_gbps"] = goodput_limit_gbps();
  json["line_rate_gbps"] = data_rate(mode) / 1e9;
  const Latency latency = latency_ns(*this);
  json["latency_ns"] = {{"least", latency.least}, {"mean", latency.mean}, {"most", latency.most}};
  json["bit_errors"] = bit_errors;
  json["symbols_corrected"] = counter(reg("fec_corrected_symbols"));
  json["codewords_uncorrectable"] = counter(reg("fec_uncorrectable_codewords"));
  json["final_lanes"] = final_lanes;
  json["credits_returned"] = credits_returned;
  json["vl_shares"] = json.object();
  for (const auto& [vl, share] : vl_shares(*this)) json["vl_shares"][std::to_string(vl)] = share;
  for (const mgmt::Register& each : mgmt::kRegisters) {
    if (each.access != mgmt::Access::counter) continue;
    auto& value = json["counters"][std::string(each.name)];
    for (int index = 0; index < each.count; ++index) {
      (each.count > 1 ? value[index] : value) = counter(each, index);
    }
  }
  if (replay) {
    json["replay"] = {
        {"parsed", replay->parsed}, {"skipped", replay->skipped}, {"bad_crcs", replay->bad_crcs}};
  }
  if (profile) {
    json["profile"] = {{"seconds", profile->seconds},
                       {"rtl_seconds", profile->rtl_seconds},
                       {"twin_seconds", profile->twin_seconds}};
  }
  json["failures"] = failures();
  return tb::json_text(json);
}

}  // namespace lemni::cosim
