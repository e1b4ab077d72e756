// Every process sends one message to every process of every other node, on model adapters. It shows
// what each reliable service has to keep on a node for that.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tb/bench/rdma/faulty_wire.hpp"

namespace lemni::rdma {

enum class Reach : std::uint8_t { dc, rd, xrc, rc };
inline constexpr std::string_view kReachNames[] = {"dc", "rd", "xrc", "rc"};

struct AllToAll {
  Reach service = Reach::dc;
  std::uint32_t nodes = 16;
  std::uint32_t processes = 1;             ///< On each node.
  std::uint32_t bytes = 64;                ///< Of each message.
  std::uint32_t initiators = 4, pool = 8;  ///< DC, for each process.
  WireFaults faults;
  std::uint64_t seed = 1;
};

/// Memory is that of the node which needs the most.
struct AllToAllResult {
  AllToAll run;
  std::uint32_t contexts = 0;
  std::uint64_t context_bytes = 0;  ///< In the model.
  std::uint64_t queue_bytes = 0;    ///< Of the send queues, in host memory.
  std::uint64_t messages = 0, packets = 0, ns = 0;
  std::string failure;  ///< Empty if every message came once, with the right bytes.
};

/// Throws InputError if it is too large.
void check_size(const AllToAll& run);
AllToAllResult run_all_to_all(const AllToAll& run);

std::string all_to_all_heading();
std::string all_to_all_row(const AllToAllResult& result);
std::string all_to_all_json(const std::vector<AllToAllResult>& results);

}  // namespace lemni::rdma
