#include <fmt/core.h>

#include "tb/bench/opa/scenario.hpp"
#include "tb/report/report.hpp"

namespace lemni::opa {
namespace {

std::vector<std::pair<std::string, std::uint64_t>> counts_of(const Report& report) {
  return {{"cycles", report.cycles},
          {"cycles_compared", report.cycles_compared},
          {"delivered", report.delivered},
          {"strays", report.strays},
          {"wrong_bits", report.wrong_bits},
          {"bad_ltps", report.bad_ltps},
          {"requests_hit", report.requests_hit},
          {"answers_hit", report.answers_hit},
          {"replayed_ltps", report.replayed_ltps},
          {"preemptions", report.preemptions}};
}

}  // namespace

std::string Report::text() const {
  std::string text;
  for (const auto& [name, count] : counts_of(*this)) text += fmt::format("{:<16}{}\n", name, count);
  for (const auto& [vl, latency, gbps] : flows) {
    text += fmt::format(
        "VL{}: {} packets, {:.2f} Gb/s each way; latency {:.0f} ns least, {:.0f} mean, {:.0f} "
        "most\n",
        vl, latency.count(), gbps, kCycleNs * latency.least(), kCycleNs * latency.mean(),
        kCycleNs * latency.most());
  }
  return text + tb::verdict(failures, "Nothing was lost, repeated or reordered.");
}

std::string Report::json() const {
  tb::Json json;
  for (const auto& [name, count] : counts_of(*this)) json[name] = count;
  for (const auto& [vl, latency, gbps] : flows) {
    json["flows"].push_back({{"vl", vl},
                             {"packets", latency.count()},
                             {"gbps", gbps},
                             {"least_ns", kCycleNs * latency.least()},
                             {"mean_ns", kCycleNs * latency.mean()},
                             {"most_ns", kCycleNs * latency.most()}});
  }
  json["failures"] = failures;
  return tb::json_text(json);
}

}  // namespace lemni::opa
