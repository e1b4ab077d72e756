// Measures the points of a sweep on many cores or machines, with the same result on any number.
#pragma once

#include <string>
#include <vector>

#include "tb/tools/farm/farm.hpp"
#include "tb/tools/fec/sweep.hpp"

namespace lemni::fec {

struct SweepPoint {
  ReedSolomon code;
  Experiment experiment;
};

/// The work of the farm that measure_all() takes.
std::string count_batch(const std::string& task);

/// Each point runs in batches with seeds of their own, in rounds of 1, 2, 4 and so on batches,
/// until it has enough words or failures.
std::vector<Measurement> measure_all(const std::vector<SweepPoint>& points, tb::Farm& farm);

}  // namespace lemni::fec
