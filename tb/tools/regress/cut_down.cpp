#include <algorithm>
#include <optional>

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

  /// Keeps the change if the run still fails in the same way.
  bool attempt(const std::string& option, const std::optional<std::string>& value) {
    task_.arguments = with_option(best_.arguments, option, value);
    if (task_.arguments == best_.arguments) return true;
    const Result result = run_once(program_, task_);
    const bool same =
        result.verdict == Verdict::failed && signature(result.message) == signature(best_.message);
    if (same) best_ = result;
    return same;
  }

  /// Doubles from nothing, since short runs are cheap, and then halves the last gap.
  void shorten(const std::string& option) {
    constexpr std::uint64_t kMostWithNoReport = 10'000;
    const std::uint64_t most = best_.events.empty() ? kMostWithNoReport : best_.size;
    std::uint64_t too_few = 0;
    std::uint64_t enough = 0;
    while (!attempt(option, std::to_string(enough))) {
      if (enough >= most) return;
      too_few = enough;
      enough = std::clamp<std::uint64_t>(2 * enough, 1, most);
    }
    while (enough - too_few > 1 + enough / 64) {
      const std::uint64_t middle = (too_few + enough) / 2;
      (attempt(option, std::to_string(middle)) ? enough : too_few) = middle;
    }
  }

  [[nodiscard]] const Result& best() const { return best_; }

 private:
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
  if (!task.arguments.empty() && !task.arguments.front().starts_with("-")) {
    cutter.shorten("--messages");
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
