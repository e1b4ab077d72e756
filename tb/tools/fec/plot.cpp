#include "tb/tools/fec/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace lemni::fec {
namespace {

using fmt::format;

constexpr int kWidth = 960;
constexpr int kLeftMargin = 76;
constexpr int kRightMargin = 24;
constexpr int kTop = 48;
constexpr int kBottom = 448;
constexpr int kLegendTop = kBottom + 70;
constexpr int kLegendRow = 20;
constexpr int kLegendColumns = 4;

// Okabe and Ito's colours, which the colour-blind can tell apart.
const char* colour_of(const Series& series) {
  constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"};
  return kColours[series.colour % std::size(kColours)];
}

// An axis laid between two pixels.
struct Scale {
  Axis axis;
  double from;
  double to;

  bool shows(double value) const { return value >= axis.low && value <= axis.high; }
  double operator()(double value) const {
    value = std::clamp(value, axis.low, axis.high);
    const double share = axis.logarithmic
                             ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                             : (value - axis.low) / (axis.high - axis.low);
    return from + share * (to - from);
  }
};

struct Tick {
  double value;
  std::string label;  // empty for a minor one
};

std::vector<Tick> ticks_of(const Axis& axis) {
  std::vector<Tick> ticks;
  if (!axis.logarithmic) {
    int step = 1;
    while (axis.high - axis.low > 30 * step) step *= 10;
    for (int value = step * std::ceil(axis.low / step); value <= axis.high; value += step)
      ticks.push_back({1.0 * value, std::to_string(value)});
    return ticks;
  }
  const int first = std::floor(std::log10(axis.low));
  const int last = std::ceil(std::log10(axis.high));
  const int stride = 1 + (last - first) / 12;
  for (int decade = first; decade <= last; ++decade) {
    const std::string label = decade == 0 ? "1" : format("1e{}", decade);
    ticks.push_back({std::pow(10, decade), decade % stride == 0 ? label : ""});
    for (int digit = 2; digit < 10 && last - first < 8; ++digit)
      ticks.push_back({digit * std::pow(10, decade), ""});
  }
  return ticks;
}

std::string text(double x, double y, const char* anchor, const std::string& words) {
  return format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, words);
}

std::string line(double x1, double y1, double x2, double y2, const char* colour) {
  return format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}'/>\n", x1, y1, x2, y2, colour);
}

std::string draw_axes(const Scale& x, const Scale& y) {
  const auto grey = [](const Tick& tick) { return tick.label.empty() ? "#eee" : "#ccc"; };
  std::string svg;
  for (const Tick& tick : ticks_of(x.axis)) {
    if (!x.shows(tick.value)) continue;
    svg += line(x(tick.value), y.from, x(tick.value), y.to, grey(tick));
    if (!tick.label.empty()) svg += text(x(tick.value), y.from + 18, "middle", tick.label);
  }
  for (const Tick& tick : ticks_of(y.axis)) {
    if (!y.shows(tick.value)) continue;
    svg += line(x.from, y(tick.value), x.to, y(tick.value), grey(tick));
    if (!tick.label.empty()) svg += text(x.from - 6, y(tick.value) + 4, "end", tick.label);
  }
  return svg +
         format("<path d='M{} {}H{}V{}H{}Z' fill='none' stroke='#444'/>\n", x.from, y.from, x.to,
                y.to, x.from) +
         text((x.from + x.to) / 2, y.from + 40, "middle", x.axis.label) +
         "<g transform='rotate(-90)'>" +
         text(-(y.from + y.to) / 2, x.from - 54, "middle", y.axis.label) + "</g>\n";
}

bool is_curve(const Series& series) {
  return series.style == Style::line || series.style == Style::dashes;
}

std::string curve(const Series& series, const std::string& points) {
  return format("<polyline points='{}' fill='none' stroke='{}' stroke-width='1.5'{}/>\n", points,
                colour_of(series), series.style == Style::dashes ? " stroke-dasharray='6 4'" : "");
}

std::string mark(const Series& series, double x, double y) {
  if (series.style == Style::upper_bounds) {
    return format("<path d='M{:.1f} {:.1f}h10l-5 8z' fill='{}'/>\n", x - 5, y - 4,
                  colour_of(series));
  }
  return format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}' stroke='{}'/>\n", x, y,
                series.style == Style::dots ? colour_of(series) : "white", colour_of(series));
}

std::string draw_series(const Series& series, const Scale& x, const Scale& y) {
  std::string svg;
  for (const auto& [at, estimate] : series.points) {
    if (!x.shows(at) || !y.shows(estimate.value)) continue;
    if (is_curve(series)) {
      svg += format("{:.1f},{:.1f} ", x(at), y(estimate.value));
      continue;
    }
    if (estimate.high > estimate.low) {
      svg += format(
          "<path d='M{0:.1f} {1:.1f}V{2:.1f}m-4 0h8M{0:.1f} {1:.1f}m-4 0h8' stroke='{3}'/>\n",
          x(at), y(estimate.low), y(estimate.high), colour_of(series));
    }
    svg += mark(series, x(at), y(estimate.value));
  }
  return is_curve(series) && !svg.empty() ? curve(series, svg) : svg;
}

std::string legend_entry(const Series& series, int place) {
  const int x = 40 + place % kLegendColumns * (kWidth - 40) / kLegendColumns;
  const int y = kLegendTop + place / kLegendColumns * kLegendRow;
  return (is_curve(series) ? curve(series, format("{},{} {},{}", x - 11, y, x + 11, y))
                           : mark(series, x, y)) +
         text(x + 17, y + 4, "start", series.name);
}

}  // namespace

std::string draw_svg(const std::string& title, const std::vector<Panel>& panels) {
  const double width = 1.0 * kWidth / panels.size();
  std::string body;
  std::set<std::string> named;
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const Scale x{panels[i].x, i * width + kLeftMargin, (i + 1) * width - kRightMargin};
    const Scale y{panels[i].y, kBottom, kTop};
    body += draw_axes(x, y);
    for (const Series& series : panels[i].series) {
      body += draw_series(series, x, y);
      if (named.insert(series.name).second) body += legend_entry(series, named.size() - 1);
    }
  }
  const int height = kLegendTop + (named.size() + kLegendColumns - 1) / kLegendColumns * kLegendRow;
  return format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12'>\n<rect width='{0}' height='{1}' fill='white'/>\n"
      "<g font-size='16'>{2}</g>\n{3}</svg>\n",
      kWidth, height, text(kWidth / 2.0, 28, "middle", title), body);
}

}  // namespace lemni::fec
