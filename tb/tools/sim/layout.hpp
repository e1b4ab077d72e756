// Where a drawing puts the nodes of a topology.
#pragma once

#include <vector>

#include "lemni/fabric/topology/topology.hpp"

namespace lemni::sim {

struct Point {
  double x = 0;
  double y = 0;
};

struct Layout {
  std::vector<Point> nodes;  ///< In the unit square, with y downwards.
  bool round = false;
  int widest_row = 1;  ///< Of switches.
};

/// A tree gets a row for each level, with its hosts at the foot. Anything else gets rings.
Layout lay_out(const fabric::Topology& topology);

}  // namespace lemni::sim
