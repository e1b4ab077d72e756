// Charts with a logarithmic y axis, as SVG.
#pragma once

#include <string>
#include <vector>

#include "tb/tools/fec/statistics.hpp"

namespace lemni::fec {

enum class Style { line, dashes, dots, rings, upper_bounds };

struct Series {
  struct Point {
    double x;
    Estimate y;  // dots and rings show the interval as a bar
  };
  std::string name;
  int colour;
  Style style;
  std::vector<Point> points;
};

struct Axis {
  std::string label;
  double low;
  double high;
  bool logarithmic = true;
};

struct Panel {
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// The panels stand side by side above one legend.
std::string draw_svg(const std::string& title, const std::vector<Panel>& panels);

}  // namespace lemni::fec
