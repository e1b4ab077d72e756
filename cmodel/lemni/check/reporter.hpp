// Where the monitor's parts send their findings.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "lemni/check/monitor.hpp"

namespace lemni::check {

struct Reporter {
  Monitor::Options options;
  Summary summary;
  Sighting now;

  template <class... Args>
  void operator()(Topic topic, fmt::format_string<Args...> reason, Args&&... args) {
    add(topic, reason, fmt::make_format_args(args...));
  }

  [[gnu::cold]] void add(Topic topic, fmt::string_view reason, fmt::format_args args) {
    ++summary.findings[static_cast<int>(topic)];
    if (options.report) options.report({topic, now.number, fmt::vformat(reason, args)});
  }

  /// Of an earlier packet, which could not be judged when it passed.
  void late(const Finding& finding) {
    ++summary.findings[static_cast<int>(finding.topic)];
    if (options.report) options.report(finding);
  }

  /// The clocks of a tap's two directions may disagree a little.
  [[nodiscard]] std::uint64_t ns_since(std::uint64_t time_ns) const {
    return now.time_ns > time_ns ? now.time_ns - time_ns : 0;
  }
};

}  // namespace lemni::check
