// A summary as JUnit XML, and as one HTML page that needs no other file.
#include <fmt/format.h>

#include <set>

#include "tb/tools/regress/summary.hpp"

namespace lemni::regress {
namespace {

constexpr const char* kPageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/><title>Lemni regression</title><style>
body { font: 15px system-ui, sans-serif; margin: 2em; color: #222; }
table { border-collapse: collapse; }
th, td { border-bottom: 1px solid #ddd; padding: .25em .8em; text-align: right; }
th:first-child, td:first-child, .text { text-align: left; }
pre { background: #f4f4f4; padding: .6em; white-space: pre-wrap; }
.bad { background: #fbe0dd; }
</style></head><body>
)";

/// XML allows no control character but white space, even as a reference.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += c >= 0 && c < ' ' && c != '\n' && c != '\t' ? '?' : c;
    }
  }
  return result;
}

std::string html_row(const std::vector<std::string>& cells, bool is_bad, const char* tag = "td") {
  std::string row = is_bad ? "<tr class=\"bad\">" : "<tr>";
  for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
  return row + "</tr>\n";
}

std::string html_table(const std::vector<std::string>& heads, const std::string& rows) {
  return "<table>" + html_row(heads, false, "th") + rows + "</table>\n";
}

std::string configurations_part(const Summary& summary) {
  std::string rows;
  for (std::size_t i = 0; const Configuration& configuration : summary.plan.configurations) {
    const auto count = [&](Verdict verdict) { return std::to_string(summary.count(verdict, i)); };
    rows +=
        html_row({configuration.name, count(Verdict::passed), count(Verdict::failed),
                  count(Verdict::error), fmt::to_string(fmt::join(configuration.arguments, " "))},
                 summary.count(Verdict::passed, i) < summary.plan.runs_of(i).size());
    ++i;
  }
  return html_table({"configuration", "passed", "failed", "errors", "options"}, rows);
}

std::string problems_part(const Summary& summary) {
  std::string part = summary.problems.empty() ? "" : "<h2>Failures</h2>\n";
  for (const Summary::Problem& problem : summary.problems) {
    part += fmt::format("<h3>{}, and {} more like it</h3>\n<pre>{}</pre>\n<pre>{}</pre>\n",
                        escaped(summary.name_of(problem.first_run)), problem.runs - 1,
                        escaped(problem.message), escaped(problem.command));
    if (!problem.file.empty())
      part += fmt::format("<p><a href=\"{0}\">{0}</a></p>\n", escaped(problem.file));
  }
  return part;
}

std::string events_part(const Summary& summary) {
  std::vector<std::string> heads{"event"};
  for (const Configuration& each : summary.plan.configurations) heads.push_back(each.name);
  const std::vector<std::string> holes = summary.events_never_seen();
  std::string rows;
  for (const auto& [name, counts] : summary.events) {
    std::vector<std::string> cells(heads.size());
    cells[0] = name;
    for (const auto& [configuration, count] : counts)
      cells[1 + configuration] = std::to_string(count);
    rows += html_row(cells, std::ranges::count(holes, name) > 0);
  }
  return fmt::format("<h2>Coverage of events: {} of {}</h2>\n",
                     summary.events.size() - holes.size(), summary.events.size()) +
         html_table(heads, rows);
}

std::string points_part(const Summary& summary) {
  if (summary.points.empty()) return "";
  std::string rows;
  for (const auto& [file, points] : summary.points) {
    std::size_t reached = 0;
    std::set<int> missed;
    for (const auto& [point, hit] : points) {
      reached += hit ? 1 : 0;
      if (!hit) missed.insert(std::stoi(point));
    }
    rows += html_row({file, std::to_string(reached), std::to_string(points.size()),
                      fmt::to_string(fmt::join(missed, ", "))},
                     !missed.empty());
  }
  const auto [reached, all] = summary.point_counts();
  return fmt::format("<h2>Coverage of RTL lines and branches: {} of {}</h2>\n", reached, all) +
         html_table({"file", "reached", "points", "lines missed"}, rows);
}

std::string junit_case(const Summary& summary, std::size_t index) {
  const Summary::Run& run = summary.runs[index];
  const Plan& plan = summary.plan;
  const std::string head = fmt::format(
      R"(    <testcase classname="{}" name="seed {}" time="{:.3f}")",
      plan.configurations[plan.configuration_of(index)].name, plan.seed_of(index), run.seconds);
  if (run.verdict == Verdict::passed) return head + "/>\n";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}\nRepeat: {4}</{1}>\n    </testcase>\n",
                     head, run.verdict == Verdict::failed ? "failure" : "error",
                     escaped(run.message.substr(0, run.message.find('\n'))), escaped(run.message),
                     escaped(run.command));
}

}  // namespace

std::string Summary::junit() const {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"lemni regress\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
      runs.size(), count(Verdict::failed), count(Verdict::error));
  for (std::size_t suite = 0; suite < plan.configurations.size(); ++suite) {
    const std::vector<std::size_t> own = plan.runs_of(suite);
    xml += fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n",
                       plan.configurations[suite].name, own.size(), count(Verdict::failed, suite),
                       count(Verdict::error, suite));
    for (const std::size_t run : own) xml += junit_case(*this, run);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::string Summary::html() const {
  return kPageHead +
         fmt::format("<h1>{}: {} of {} runs passed</h1>\n<p>Seeds {} to {}</p>\n",
                     problems.empty() ? "PASS" : "FAIL", count(Verdict::passed), runs.size(),
                     plan.first_seed, plan.first_seed + plan.seeds - 1) +
         configurations_part(*this) + problems_part(*this) + events_part(*this) +
         points_part(*this) + "</body></html>\n";
}

}  // namespace lemni::regress
