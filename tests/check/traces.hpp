// Traffic for the protocol checker: written out by hand, or read from the real capture.
#pragma once

#include <string>
#include <vector>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "lemni/check/monitor.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::test {

struct Sighted {
  std::vector<std::uint8_t> bytes;
  unsigned direction = 0;
  bool is_flow_control = false;
};
using Trace = std::vector<Sighted>;

inline Trace read_trace(const std::string& path) {
  Trace trace;
  capture::CaptureReader reader(path);
  while (const auto record = reader.next()) {
    trace.push_back({{record->bytes.begin(), record->bytes.end()},
                     record->direction,
                     record->kind == capture::Kind::flow_control});
  }
  return trace;
}

struct Checked {
  check::Summary summary;
  std::vector<std::string> broken, legal;  // such as "7 msn"
  std::string text;
};

/// Packet n passes at n microseconds. `only` keeps one direction.
inline Checked check_trace(const Trace& trace, std::size_t from = 0, int only = -1,
                           bool lossy_tap = false) {
  Checked checked;
  const auto note = [&](const check::Finding& finding) {
    const std::string what =
        std::to_string(finding.packet) + " " + std::string(name(finding.topic));
    (is_rule(finding.topic) ? checked.broken : checked.legal).push_back(what);
    if (is_rule(finding.topic) || trace.size() < 100)
      checked.text += what + ": " + finding.reason + "\n";
  };
  check::Monitor monitor({note, lossy_tap});
  for (std::size_t i = from; i < trace.size(); ++i) {
    if (only >= 0 && static_cast<int>(trace[i].direction) != only) continue;
    const check::Sighting sighting{i + 1, 1000 * (i + 1), trace[i].direction};
    if (trace[i].is_flow_control) {
      monitor.flow_control(trace[i].bytes, sighting);
    } else {
      monitor.packet(trace[i].bytes, sighting);
    }
  }
  checked.summary = monitor.summary();
  return checked;
}

}  // namespace lemni::test
