#include "tb/flow/synth/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tb/flow/synth/netlist.hpp"
#include "tb/report/report.hpp"

namespace lemni::synth {
namespace {

double rounded(double value) { return std::round(value * 100) / 100; }

tb::Json number(double value) {
  if (value == std::floor(value)) return static_cast<std::int64_t>(value);
  return rounded(value);
}

std::string list_text(const std::string& title, const std::vector<Measure>& list) {
  std::string text = list.empty() ? "" : "\n" + title + "\n";
  for (const auto& [name, value] : list) text += fmt::format("{:>7}  {}\n", rounded(value), name);
  return text;
}

tb::Json list_json(const std::string& unit, const std::vector<Measure>& list) {
  auto entries = tb::Json::array();
  for (const auto& [name, value] : list) entries.push_back({{"name", name}, {unit, number(value)}});
  return entries;
}

}  // namespace

double Report::figure(const std::string& name) const {
  const auto found = std::ranges::find(figures, name, &Measure::name);
  if (found == figures.end()) throw std::out_of_range(target + " gives no " + name);
  return found->value;
}

void Report::set_worst_ends(std::vector<Measure> ends, int count) {
  std::ranges::stable_sort(ends, std::greater{}, &Measure::value);
  std::set<std::string> listed;
  for (const auto& [name, value] : ends) {
    if (std::ssize(worst_ends) == count) break;
    const std::string family = without_indices(name);
    if (listed.insert(family).second) worst_ends.push_back({family, value});
  }
}

std::string Report::text() const {
  std::string text = fmt::format("{} on {}\n\n", top, target);
  for (auto [name, value] : figures) {
    std::ranges::replace(name, '_', ' ');
    text += fmt::format("{:<18}{}\n", name, rounded(value));
  }
  for (const auto& [name, mhz, goal_mhz] : clocks) {
    text +=
        fmt::format("{:<18}{:.1f} MHz on {}; the goal is {:.5g}\n", "clock", mhz, name, goal_mhz);
  }
  text += list_text("worst path, in " + path_unit, worst_path);
  text += list_text("worst ends, in " + path_unit, worst_ends);
  if (!failures.empty()) text += fmt::format("\nFAIL: {}\n", fmt::join(failures, "\nFAIL: "));
  return text;
}

std::string Report::json() const {
  tb::Json all{{"top", top}, {"target", target}};
  for (const auto& [name, value] : figures) all[name] = number(value);
  all["clocks"] = tb::Json::array();
  for (const auto& [name, mhz, goal_mhz] : clocks) {
    all["clocks"].push_back(
        {{"name", name}, {"mhz", rounded(mhz)}, {"goal_mhz", rounded(goal_mhz)}});
  }
  all["worst_path"] = list_json(path_unit, worst_path);
  all["worst_ends"] = list_json(path_unit, worst_ends);
  all["failures"] = failures;
  return tb::json_text(all);
}

}  // namespace lemni::synth
