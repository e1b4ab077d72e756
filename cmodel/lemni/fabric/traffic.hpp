// Synthetic traffic between the adapters of a fabric that a subnet manager has brought up.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "lemni/fabric/fabric.hpp"
#include "lemni/fabric/latencies.hpp"
#include "lemni/fabric/settling.hpp"

namespace lemni::fabric {

/// The first three run for a given time, and the collectives until they are done.
enum class Pattern : std::uint8_t { uniform, permutation, incast, all_to_all, all_reduce };
inline constexpr std::array<std::string_view, 5> kPatternNames{"uniform", "permutation", "incast",
                                                               "all-to-all", "all-reduce"};
constexpr bool is_collective(Pattern pattern) { return pattern >= Pattern::all_to_all; }

inline constexpr std::int64_t kLargestMessage = std::int64_t{1} << 31;
inline constexpr std::int64_t kLongestMicroseconds = 10'000'000;

struct Workload {
  Pattern pattern = Pattern::uniform;
  /// Those that take part; by default, default_hosts(). An incast goes to the first.
  std::vector<Endpoint> hosts;
  int payload = 4096;
  /// The share of its link that a host offers, in Poisson arrivals. At 1 it sends all that it can.
  double load = 1;
  /// The first quarter is not measured. Without one, the run lasts 200 microseconds and is made
  /// four times as long until its figures settle.
  std::optional<Time> duration;
  std::uint64_t message = 65536;  ///< For each peer in all-to-all; the vector in all-reduce.
  std::uint64_t seed = 1;
  /// The SL of the path between two hosts, by their places in `hosts`. By default 0.
  std::function<int(int from, int to)> sl;
  /// Called now and then with the share of the run, as long as it is planned so far, that is over.
  std::function<void(double)> progress;
};

/// The adapters' ports that have a cable, but for the aggregation nodes that are inside switches.
std::vector<Endpoint> default_hosts(const Topology& topology);

/// Throws InputError for a size or a rate that is out of range.
void check(const Workload& workload);
/// Throws InputError unless `workload.hosts` are Active adapters that can send its payload.
void check_hosts(Fabric& fabric, const Workload& workload);

struct PortLoad {
  Endpoint port;
  double load = 0;  ///< The share of the time in which it sent.
};

/// Counts are of the whole run, and rates and latencies of its measured part.
struct Outcome {
  std::uint64_t sent = 0;
  std::uint64_t delivered = 0;
  std::uint64_t hops = 0;
  Time measured = 0;
  std::vector<double> received_rates;  ///< Payload bits a second, for each host that is sent to.
  Latencies latencies;                 ///< From a packet's entry into its first port.
  std::vector<PortLoad> loads;         ///< Both ends of each cable, in the topology's order.
  std::optional<Settling> settling;    ///< Unless it was a collective.
  bool finished = true;                ///< False if a collective could not end.
  std::vector<Lane> deadlock;
};

/// Takes the hosts' ports from their cores, and returns once nothing more can move. Throws
/// InputError for a workload that cannot run.
Outcome run_traffic(Fabric& fabric, const Workload& workload);

}  // namespace lemni::fabric
