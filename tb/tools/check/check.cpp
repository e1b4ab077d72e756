#include "tb/tools/check/check.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/capture/other_traffic.hpp"
#include "lemni/check/monitor.hpp"
#include "lemni/common/error.hpp"
#include "tb/tools/check/roce_check.hpp"

namespace lemni::decode {
namespace {

using check::Topic;

/// The records that the monitor did not get, or did not get whole.
struct Unchecked {
  std::uint64_t other = 0;
  std::uint64_t cut = 0;
  capture::OtherTraffic traffic;
};

std::string summary_text(const check::Summary& summary, const Unchecked& unchecked) {
  std::string text = fmt::format(
      "{} packets, {} flow-control packets, {} connected queue pairs\n"
      "{} responses checked against their requests, {} on their own\n",
      summary.packets, summary.flow_control, summary.queue_pairs, summary.paired, summary.unpaired);
  if (unchecked.other != 0) {
    text += fmt::format("{} records of other traffic skipped\n", unchecked.other);
  }
  if (unchecked.cut != 0) {
    text +=
        fmt::format("{} packets are cut, so their CRCs are not checked; {} too short to follow\n",
                    unchecked.cut, summary.too_short);
  }
  for (int i = 0; i < check::kTopics; ++i) {
    const auto topic = static_cast<Topic>(i);
    if (summary.count(topic) == 0) continue;
    text += fmt::format("{:>10}  {:<6}  {}", summary.count(topic),
                        check::is_rule(topic) ? "BROKEN" : "legal", check::name(topic));
    if (topic == Topic::retransmission) text += fmt::format(": {} packets", summary.resent_packets);
    if (topic == Topic::rnr_nak) text += fmt::format(": {} ns", summary.rnr_wait_ns);
    if (topic == Topic::out_of_credit) text += fmt::format(": {} ns", summary.out_of_credit_ns);
    text += "\n";
  }
  return text + fmt::format("broken rules: {}\n", summary.broken_rules());
}

/// The members that follow the list of findings, and the closing brace.
std::string summary_json(const check::Summary& summary, const Unchecked& unchecked,
                         const std::string& error) {
  nlohmann::ordered_json json{{"packets", summary.packets},
                              {"flow_control", summary.flow_control},
                              {"other", unchecked.other},
                              {"cut", unchecked.cut},
                              {"too_short", summary.too_short},
                              {"queue_pairs", summary.queue_pairs},
                              {"paired_responses", summary.paired},
                              {"unpaired_responses", summary.unpaired},
                              {"resent_packets", summary.resent_packets},
                              {"rnr_wait_ns", summary.rnr_wait_ns},
                              {"out_of_credit_ns", summary.out_of_credit_ns},
                              {"broken_rules", summary.broken_rules()}};
  for (int i = 0; i < check::kTopics; ++i) {
    json["counts"][std::string(check::name(static_cast<Topic>(i)))] = summary.findings[i];
  }
  if (!error.empty()) json["error"] = error;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).substr(1) + "\n";
}

class FindingList {
 public:
  FindingList(const CheckOptions& options, std::FILE* out) : options_(options), out_(out) {
    if (options_.json) std::fputs("{\"findings\":[", out_);
  }

  void add(const check::Finding& finding) {
    const bool broken = check::is_rule(finding.topic);
    if (options_.broken_only && !broken) return;
    if (options_.json) {
      fmt::print(out_, "{}\n{{\"packet\":{},\"broken\":{},\"topic\":\"{}\",\"reason\":{}}}",
                 listed_any_ ? "," : "", finding.packet, broken, check::name(finding.topic),
                 nlohmann::json(finding.reason).dump());
    } else {
      fmt::print(out_, "{:>10}  {:<6}  {}: {}\n", finding.packet, broken ? "BROKEN" : "legal",
                 check::name(finding.topic), finding.reason);
    }
    listed_any_ = true;
  }

  void finish(const check::Summary& summary, const Unchecked& unchecked, const std::string& error) {
    const std::string text = options_.json
                                 ? "\n],\n" + summary_json(summary, unchecked, error)
                                 : (listed_any_ ? "\n" : "") + summary_text(summary, unchecked);
    if (std::fputs(text.c_str(), out_) >= 0 && std::fflush(out_) == 0) return;
    throw InputError(std::string("cannot write the report: ") + std::strerror(errno));
  }

 private:
  const CheckOptions options_;
  std::FILE* const out_;
  bool listed_any_ = false;
};

void follow_records(capture::CaptureReader& reader, check::Monitor& monitor, Unchecked& unchecked) {
  RoceCheck roce;
  capture::Unwrapped found;
  const auto skip = [&](std::string_view what) {
    ++unchecked.other;
    if (monitor.summary().checked() == 0) unchecked.traffic.add(what);
  };
  for (std::uint64_t number = 1; const auto record = reader.next(); ++number) {
    const check::Sighting sighting{number, record->time_ns, record->direction};
    if (record->kind == capture::Kind::packet) {
      unchecked.cut += !record->is_whole();
      monitor.packet(record->bytes, sighting, record->wire_length);
    } else if (record->kind == capture::Kind::flow_control) {
      monitor.flow_control(record->bytes, sighting, record->wire_length);
    } else if (record->kind == capture::Kind::other) {
      skip("");
    } else if (capture::unwrap(*record, found); found.frame.is_roce()) {
      unchecked.cut += found.is_cut();
      roce.frame(found, sighting, monitor);
    } else {
      if (found.is_cut_too_short()) monitor.unreadable();
      skip(found.other);
    }
  }
  if (monitor.summary().checked() != 0) return;
  reader.fail(unchecked.traffic.why_nothing_was_checked(monitor.summary().too_short));
}

}  // namespace

check::Summary check_capture(const std::string& path, const CheckOptions& options, std::FILE* out) {
  capture::CaptureReader reader(path);
  FindingList list(options, out);
  check::Monitor::Options watching{.tap_loses_packets = options.lossy_tap};
  if (!options.summary) watching.report = [&](const check::Finding& found) { list.add(found); };
  check::Monitor monitor(watching);
  Unchecked unchecked;
  try {
    follow_records(reader, monitor, unchecked);
  } catch (const InputError& error) {
    list.finish(monitor.summary(), unchecked, error.what());
    throw;
  }
  list.finish(monitor.summary(), unchecked, "");
  return monitor.summary();
}

}  // namespace lemni::decode
