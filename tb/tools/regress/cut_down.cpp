#include <algorithm>
#include <optional>

#include "lemni/common/text_file.hpp"
#include "tb/tools/regress/worker.hpp"

namespace lemni::regress {
namespace {

/// With no value, the option goes.
Arguments with_option(const Arguments& arguments, const std::string& name,
                      const std::optional<std::string>& value) {
  Arguments changed;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == name) {
      ++i;
    } else if (!arguments[i].starts_with(name + "=")) {
      changed.push_back(arguments[i]);
    }
  }
  if (value) changed.insert(changed.end(), {name, *value});
  return changed;
}

class Cutter {
 public:
  Cutter(const std::string& program, const Task& task)
      : program_(program), task_(task), best_(run_once(program, task)) {}

  bool attempt(const std::string& option, const std::optional<std::string>& value) {
    return still_fails(with_option(best_.arguments, option, value), best_.drawn);
  }

  /// Doubles from one, since short runs are cheap, and then halves the last gap.
  void shorten(const std::string& option) {
    constexpr std::uint64_t kMostWithNoReport = 10'000;
    const std::uint64_t most =
        best_.events.empty() || best_.size == 0 ? kMostWithNoReport : best_.size;
    std::uint64_t too_few = 0;
    std::uint64_t enough = 1;
    while (!attempt(option, std::to_string(enough))) {
      if (enough >= most) return;
      too_few = enough;
      enough = std::min(2 * enough, most);
    }
    while (enough - too_few > 1 + enough / 64) {
      const std::uint64_t middle = (too_few + enough) / 2;
      (attempt(option, std::to_string(middle)) ? enough : too_few) = middle;
    }
  }

  /// Leaves each key of a drawn scenario to its default. Returns whether any went.
  bool drop_keys() {
    // Other values of these need another compilation, or may make sound adapters fail.
    constexpr std::string_view kKept[] = {"version",  "medium",      "seed",
                                          "messages", "queue_pairs", "tick_cycles",
                                          "timeout",  "max_bytes",   "outstanding"};
    const std::string before = best_.drawn;
    for (const std::string_view line : split_lines(before)) {
      if (line.empty() || std::ranges::count(kKept, line.substr(0, line.find(' '))) > 0) continue;
      std::string shorter = best_.drawn;
      still_fails(best_.arguments,
                  shorter.erase(shorter.find("\n" + std::string(line)), 1 + line.size()));
    }
    return best_.drawn != before;
  }

  [[nodiscard]] const Result& best() const { return best_; }

 private:
  /// Keeps the change if the run still fails in the same way.
  bool still_fails(const Arguments& arguments, const std::string& drawn) {
    if (arguments == best_.arguments && drawn == best_.drawn) return true;
    task_.arguments = arguments;
    task_.drawn = drawn;
    const Result result = run_once(program_, task_);
    const bool same =
        result.verdict == Verdict::failed && signature(result.message) == signature(best_.message);
    if (same) best_ = result;
    return same;
  }

  const std::string& program_;
  Task task_;
  Result best_;
};

}  // namespace

Result cut_down(const std::string& program, Task task) {
  task.lines = false;
  Cutter cutter(program, task);
  // Each trial of a hang would take the whole time allowed.
  const Result& first = cutter.best();
  if (first.verdict != Verdict::failed || first.seconds >= task.timeout_seconds) return first;
  const bool has_file = !task.arguments.empty() && !task.arguments.front().starts_with("-");
  if (has_file || !task.drawn.empty()) {
    cutter.shorten("--messages");
    while (cutter.drop_keys()) cutter.shorten("--messages");
    return cutter.best();
  }
  cutter.shorten("--packets");
  const Arguments shortened = cutter.best().arguments;
  cutter.attempt("--lose-lane", std::nullopt);
  for (const char* option : {"--ber", "--backpressure", "--ppm"}) cutter.attempt(option, "0");
  cutter.attempt("--errors", std::nullopt);
  if (cutter.best().arguments != shortened) cutter.shorten("--packets");
  return cutter.best();
}

}  // namespace lemni::regress
