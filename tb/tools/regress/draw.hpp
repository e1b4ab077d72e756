// RDMA scenarios drawn at random from all their keys.
#pragma once

#include <cstdint>
#include <string>

#include "tb/bench/rdma/scenario.hpp"

namespace lemni::regress {

/// The text of a short scenario that sound adapters pass, one key to a line. The same medium and
/// seed give the same text.
std::string draw_scenario(rdma::Medium medium, std::uint64_t seed);

}  // namespace lemni::regress
