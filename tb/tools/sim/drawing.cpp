#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "tb/tools/sim/layout.hpp"
#include "tb/tools/sim/sim.hpp"

namespace lemni::sim {
namespace {

constexpr double kMargin = 30;
constexpr double kHeading = 90;
constexpr const char* kDeadlockColour = "#0033cc";

/// Names come from users' files, in any encoding.
std::string markup_text(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c >= ' ' && c <= '~' ? c : '?';
    }
  }
  return safe;
}

/// From pale to dark, so that it reads in grey too.
std::string load_colour(double load) {
  constexpr std::array<std::array<double, 3>, 4> kStops{
      {{214, 222, 228}, {250, 205, 90}, {235, 110, 40}, {140, 10, 40}}};
  const double at = std::clamp(load, 0.0, 0.9999) * (kStops.size() - 1);
  const auto stop = static_cast<std::size_t>(at);
  std::string colour = "#";
  for (int part = 0; part < 3; ++part) {
    colour += fmt::format(
        "{:02x}", std::lround(std::lerp(kStops[stop][part], kStops[stop + 1][part], at - stop)));
  }
  return colour;
}

std::string legend(bool deadlock) {
  std::string svg = fmt::format("<text x='{}' y='62'>idle</text>\n", kMargin);
  for (int step = 0; step <= 20; ++step) {
    svg += fmt::format("<rect x='{}' y='52' width='10' height='12' fill='{}'/>\n", 62 + 10 * step,
                       load_colour(step / 20.0));
  }
  svg += "<text x='280' y='62'>always sending</text>\n";
  if (deadlock)
    svg += fmt::format(
        "<text x='420' y='62' fill='{}' font-weight='bold'>dashed: the deadlock</text>\n",
        kDeadlockColour);
  return svg;
}

}  // namespace

std::string Report::svg() const {
  const std::string title =
      fmt::format("{}, routed by {}: {}", scenario.topology, scenario.routing,
                  fabric::kPatternNames[static_cast<int>(scenario.workload.pattern)]);
  const Layout layout = lay_out(topology);
  const double width = layout.round ? 800 : std::clamp(8.0 * layout.widest_row, 1000.0, 8000.0);
  const double height = layout.round ? width : 0.42 * width;
  const double room = (layout.round ? 2 : 1) * width / layout.widest_row;
  const auto at = [&](int node) {
    return Point{kMargin + width * layout.nodes[node].x, kHeading + height * layout.nodes[node].y};
  };
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' "
      "font-family='sans-serif' font-size='13'>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n<text x='{2}' y='32' "
      "font-size='17'>{3}</text>\n{4}",
      width + 2 * kMargin, height + kHeading + kMargin, kMargin, markup_text(title),
      legend(!outcome.deadlock.empty()));

  std::set<fabric::Endpoint> stuck;
  for (const fabric::Lane& lane : outcome.deadlock) stuck.insert(lane.port);
  const auto is_stuck = [&](std::size_t cable) {
    return stuck.contains(topology.cables[cable].a) || stuck.contains(topology.cables[cable].b);
  };
  const auto load = [&](std::size_t cable) {
    return std::max(outcome.loads[2 * cable].load, outcome.loads[2 * cable + 1].load);
  };
  std::vector<std::size_t> busiest_on_top(topology.cables.size());
  std::iota(busiest_on_top.begin(), busiest_on_top.end(), 0);
  std::ranges::sort(busiest_on_top, {},
                    [&](std::size_t cable) { return std::pair(is_stuck(cable), load(cable)); });
  const double stroke = std::clamp(20 / std::sqrt(topology.cables.size()), 0.4, 2.5);
  for (const std::size_t cable : busiest_on_top) {
    const auto [a, b, mode] = topology.cables[cable];
    svg += fmt::format(
        "<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{:.1f}'{}><title>{} to "
        "{}: {:.0f}%, and {:.0f}% back</title></path>\n",
        at(a.node).x, at(a.node).y, at(b.node).x, at(b.node).y,
        is_stuck(cable) ? kDeadlockColour : load_colour(load(cable)),
        is_stuck(cable) ? 3.5 : stroke, is_stuck(cable) ? " stroke-dasharray='8 4'" : "",
        markup_text(topology.name(a)), markup_text(topology.name(b)),
        100 * outcome.loads[2 * cable].load, 100 * outcome.loads[2 * cable + 1].load);
  }

  const double host_radius = std::clamp(0.4 * width / topology.nodes.size(), 0.4, 4.0);
  for (int node = 0; node < std::ssize(topology.nodes); ++node) {
    const bool is_switch = topology.nodes[node].is_switch();
    const double radius = is_switch ? std::clamp(0.3 * room, 1.0, 7.0) : host_radius;
    const std::string name = markup_text(topology.nodes[node].description);
    svg += fmt::format(
        "<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}' fill='{}'><title>{}</title></circle>\n",
        at(node).x, at(node).y, radius, is_switch ? "#222" : "#778", name);
    if (is_switch && room > 24 + 7.0 * name.size()) {
      svg += fmt::format("<text x='{:.1f}' y='{:.1f}' font-size='11'>{}</text>\n", at(node).x + 10,
                         at(node).y + 4, name);
    }
  }
  return svg + "</svg>\n";
}

}  // namespace lemni::sim
