#include "tb/tools/regress/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tb/report/report.hpp"

namespace lemni::regress {

void Summary::add(std::size_t run, const Result& result) {
  runs.at(run) = {result.verdict, result.message, result.seconds};
  for (const auto& [name, count] : result.events) events[name][plan.configuration_of(run)] += count;
  for (const auto& [file, reached] : result.points) {
    for (const auto& [point, hit] : reached) points[file][point] |= hit;
  }
}

std::size_t Summary::count(Verdict verdict) const {
  return std::ranges::count(runs, verdict, &Run::verdict);
}

std::size_t Summary::count(Verdict verdict, std::size_t configuration) const {
  return std::ranges::count(plan.runs_of(configuration), verdict,
                            [this](std::size_t run) { return runs[run].verdict; });
}

std::vector<std::string> Summary::events_never_seen() const {
  std::vector<std::string> names;
  for (const auto& [name, counts] : events) {
    if (std::ranges::all_of(counts, [](auto& each) { return each.second == 0; }))
      names.push_back(name);
  }
  return names;
}

std::pair<std::size_t, std::size_t> Summary::point_counts() const {
  std::pair<std::size_t, std::size_t> counts;
  for (const auto& [file, reached] : points) {
    for (const auto& [point, hit] : reached) counts.first += hit ? 1 : 0;
    counts.second += reached.size();
  }
  return counts;
}

std::string Summary::name_of(std::size_t run) const {
  return fmt::format("{} seed {}", plan.configurations[plan.configuration_of(run)].name,
                     plan.seed_of(run));
}

std::string Summary::text() const {
  std::string text;
  for (std::size_t i = 0; i < plan.configurations.size(); ++i) {
    text += fmt::format("{:<24} {} of {} passed\n", plan.configurations[i].name,
                        count(Verdict::passed, i), plan.runs_of(i).size());
  }
  text += fmt::format("{:<24} {} of {}\n", "events seen",
                      events.size() - events_never_seen().size(), events.size());
  if (const auto [reached, all] = point_counts(); all > 0) {
    text += fmt::format("{:<24} {} of {}\n", "RTL lines and branches", reached, all);
  }
  if (resumed > 0) text += fmt::format("{:<24} {} runs\n", "from the journal", resumed);
  for (const Problem& problem : problems) {
    text += fmt::format("\n{}, and {} more like it:\n  {}\n  Repeat: {}\n",
                        name_of(problem.first_run), problem.runs - 1,
                        problem.message.substr(0, problem.message.find('\n')), problem.command);
  }
  return text + (problems.empty() ? "\nPASS\n" : "\nFAIL\n");
}

std::string Summary::json() const {
  using tb::Json;
  Json json{{"runs", runs.size()},
            {"passed", count(Verdict::passed)},
            {"failed", count(Verdict::failed)},
            {"errors", count(Verdict::error)},
            {"resumed", resumed},
            {"problems", Json::array()},
            {"events", Json::object()},
            {"events_never_seen", events_never_seen()}};
  for (const Problem& problem : problems) {
    json["problems"].push_back({{"first_run", name_of(problem.first_run)},
                                {"runs", problem.runs},
                                {"message", problem.message},
                                {"command", problem.command},
                                {"file", problem.file}});
  }
  for (const auto& [name, counts] : events) {
    for (const auto& [i, count] : counts) json["events"][name][plan.configurations[i].name] = count;
  }
  if (const auto [reached, all] = point_counts(); all > 0) {
    json["rtl_points"] = {{"reached", reached}, {"all", all}};
  }
  return tb::json_text(json);
}

}  // namespace lemni::regress
