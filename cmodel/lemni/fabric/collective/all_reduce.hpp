// All-reduce of real data on a fabric: in its switches, or by either of two algorithms on the
// hosts.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lemni/fabric/collective/reduction_tree.hpp"
#include "lemni/fabric/traffic.hpp"
#include "lemni/switch/reducer.hpp"

namespace lemni::fabric {

enum class Algorithm : std::uint8_t { in_network, recursive_doubling, ring };
inline constexpr std::array<std::string_view, 3> kAlgorithmNames{"in-network", "recursive-doubling",
                                                                 "ring"};
/// Of all hosts' vectors together.
inline constexpr std::uint64_t kMostAllReduceBytes = std::uint64_t{1} << 30;

/// What an all-reduce needs beyond a Workload's hosts, message, payload (the MTU), SLs and seed.
struct AllReduce {
  link::ReductionOperation operation = link::ReductionOperation::sum;
  link::Element element = link::Element::fp32;
  int slots = 64;
  Time timeout = 25 * kMicrosecond;
  int retries = 100;
  int repeats = 1;  ///< Each has new data, and starts on all hosts at once on a quiet fabric.
  /// May give a reducer to stand in for the model's.
  std::function<std::unique_ptr<Interceptor>(const TreeSwitch&, const switching::ReducerShape&)>
      reducer;
};

struct AllReduceOutcome {
  Algorithm algorithm{};
  std::vector<Time> times;  ///< Of each repeat, until the last host has the whole result.
  std::uint64_t sent = 0;   ///< By the hosts, with acknowledgements.
  std::uint64_t resent = 0;
  std::uint32_t digest = 0;  ///< A CRC of all results.
  TreePlan tree;             ///< Empty on the hosts.
  std::vector<PortLoad> loads;
  std::string failure;  ///< Empty if every host got every bit of every result right.

  [[nodiscard]] double mean_time() const;
};

/// Throws InputError for sizes that do not go together. `workload.hosts` must be filled in.
void check(const Workload& workload, const AllReduce& job, Algorithm algorithm);

/// Takes the hosts' ports from their cores. Hosts spend no time, on packets or on arithmetic.
AllReduceOutcome run_all_reduce(Fabric& fabric, const Workload& workload, const AllReduce& job,
                                Algorithm algorithm);

}  // namespace lemni::fabric
