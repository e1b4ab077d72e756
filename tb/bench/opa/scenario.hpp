// Two ends of an Omni-Path link on a noisy cable, with the same traffic both ways.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lemni/fabric/latencies.hpp"
#include "lemni/opa/twin/link_twin.hpp"
#include "tb/bench/channel/errors.hpp"
#include "tb/bench/scenario/scenario_table.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::opa {

/// Four lanes of 25.78125 Gb/s.
inline constexpr double kCycleNs = 2.56;
/// Beyond it, a run of ordinary length meets errors that a 14-bit CRC misses.
inline constexpr double kHighestBer = 1e-3;
/// Packet sizes include the header, and are rounded down to flits.
inline constexpr int kLeastBytes = 16;
inline constexpr int kMostBytes = 2047 * 8;

struct Flow {
  int vl = 0;
  bool high = false;
  int min_bytes = kLeastBytes;
  int max_bytes = 4096;
  double load = 1;  ///< The share of the line that it asks for. At 1 a packet is always waiting.
};

struct Scenario {
  std::vector<Flow> flows = {Flow{}};  ///< At most one on a VL.
  std::uint64_t messages = 1000;       ///< Packets, of both directions together.
  std::uint64_t seed = 1;
  bool rtl = true;  ///< Run the RTL in lockstep with the model.
  LinkShape shape = {};
  int cable_cycles = 8;
  channel::ErrorModel errors = {};
  double null_hits = 0;  ///< The share of null LTPs that are spoilt besides.
  double stalls = 0;     ///< The share of cycles that a reader pauses; a writer's is a quarter.
  double strays = 0;     ///< The share of packets that are addressed to another port.

  /// Sees each word that an end sends, with the cycles since traffic began, and may change it.
  std::function<void(int end, std::uint64_t cycle, LineWord&)> meddle = {};
  std::vector<tb::Fault> faults = {};
  std::optional<int> planted = {};
};

struct FlowReport {
  int vl = 0;
  fabric::Latencies latency =
      {};           ///< In cycles, from a packet's making to its last beat's arrival.
  double gbps = 0;  ///< Each way, while packets were being made.
};

struct Report {
  std::uint64_t cycles = 0;
  std::uint64_t cycles_compared = 0;
  std::uint64_t delivered = 0;
  std::uint64_t strays = 0;
  std::uint64_t wrong_bits = 0;
  std::uint64_t bad_ltps = 0;
  std::uint64_t requests_hit = 0;  ///< Null LTPs that asked for a replay, and were spoilt.
  std::uint64_t answers_hit = 0;   ///< Other null LTPs that were spoilt.
  std::uint64_t replayed_ltps = 0;
  std::uint64_t preemptions = 0;
  std::vector<FlowReport> flows;
  std::vector<std::string> failures;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

/// Whether this is a file with a `link` key.
bool is_scenario(const std::string& path);
Scenario load_scenario(const std::string& path, const tb::Overrides& overrides = {});

Report run_scenario(const Scenario& scenario);

}  // namespace lemni::opa
