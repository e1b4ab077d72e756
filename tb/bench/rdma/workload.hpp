// Random work on many queue pairs, judged only by what a program can see: its completions and its
// memory. Every reliable message must arrive whole, once and in order, and no other byte may
// change.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tb/bench/rdma/network.hpp"

namespace lemni::rdma {

struct WorkloadSpec {
  std::uint64_t seed = 1;
  std::uint64_t messages = 1000;  ///< Of all sides together.
  /// Connections of each kind. Every third RC one receives through a shared queue.
  std::uint32_t rc = 6, uc = 1, ud = 1, xrc = 2, loopback = 1;
  /// Each service does those that it has. Empty for all.
  std::vector<host::SendOpcode> operations;
  std::uint32_t min_bytes = 0, max_bytes = 5000;
  std::uint32_t mtu = 0;           ///< 0 gives each connection a random one.
  std::uint32_t outstanding = 32;  ///< Messages, from each side.
  std::uint32_t sges = 5;          ///< The longest list.
  bool both_ways = true;
  double late_receives = 0.02;  ///< The chance that a reliable message has to wait for its buffer.
  std::uint8_t timeout = 5;
  bool lossy = false;  ///< UC and UD messages may be lost, repeated and reordered.
  /// DC initiators and RD queue pairs on each side. Each sends to all other sides; the connections
  /// above join only sides 0 and 1.
  std::uint32_t dc = 0, rd = 0;
  std::uint32_t pool = 4;  ///< Of each side's DC target.
  /// A WRITE may be acknowledged before it is in memory, and a UC WRITE is not acknowledged at all.
  std::uint64_t settle_ns = 20'000;

  /// The queue pairs that an adapter must have room for.
  [[nodiscard]] std::uint32_t contexts(std::uint32_t sides = 2) const {
    return 2 + rc + uc + ud + xrc + 2 * loopback + (dc == 0 ? 0 : dc + 2 * pool) +
           (rd == 0 ? 0 : rd + sides);
  }
};

struct WorkloadResult {
  std::uint64_t messages = 0, bytes = 0, ns = 0;
  bool any_arrived = false;  ///< An unreliable message completes even if it is lost.
  std::string failure;       ///< The first, which ends the run.
  std::map<std::string, std::uint64_t> coverage;
};

/// Throws InputError if the adapters are too small for it.
WorkloadResult run_workload(Network& network, const WorkloadSpec& spec);

}  // namespace lemni::rdma
