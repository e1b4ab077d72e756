// Latency and goodput against bit error rate: retry, beside Reed-Solomon on the same line.
#pragma once

#include <cstdint>
#include <vector>

#include "tb/tools/fec/report.hpp"

namespace lemni::opa {

struct Comparison {
  std::vector<double> bers = {1e-8, 1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 2e-4, 3e-4};
  int cable_cycles = 8;
  std::uint64_t packets = 4000;  ///< In each run.
  std::uint64_t seed = 1;
};

/// `agrees` is false if a run lost, repeated or reordered anything.
fec::Report compare_with_fec(const Comparison& comparison);

}  // namespace lemni::opa
