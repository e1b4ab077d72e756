#include "tb/tools/regress/regression.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "lemni/common/error.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/tools/regress/draw.hpp"
#include "tb/tools/regress/journal.hpp"

namespace lemni::regress {
namespace {

constexpr std::size_t kMostCut = 20;

/// For each configuration, a name that changes with anything that could change its results: the
/// program, the RTL, the options and the files that they name.
std::vector<std::string> identities(const Plan& plan, const Options& options) {
  tb::Sources common{{options.lines ? "lines" : "", os::read_file(options.program)}};
  for (const auto& [name, path] : tb::rtl_files()) common.push_back({name, os::read_file(path)});
  const std::string build = tb::fingerprint(common);
  std::vector<std::string> names;
  for (const Configuration& configuration : plan.configurations) {
    tb::Sources own{{build, configuration.name + " " + std::to_string(plan.timeout_seconds)}};
    if (configuration.draw) own.push_back({"draw", draw_scenario(*configuration.draw, 0)});
    for (const std::string& argument : configuration.arguments) {
      std::error_code no_file;
      const std::filesystem::path path = plan.folder / argument;
      const bool is_file = std::filesystem::is_regular_file(path, no_file);
      const auto changed = is_file ? last_write_time(path).time_since_epoch().count() : 0;
      own.push_back({argument, fmt::format(" {} ", changed)});
    }
    names.push_back(tb::fingerprint(own));
  }
  return names;
}

class Regression {
 public:
  Regression(const Plan& plan, const Options& options, tb::Farm& farm)
      : plan_(plan),
        options_(options),
        farm_(farm),
        identities_(identities(plan, options)),
        journal_(options.out / "journal.jsonl"),
        summary_{plan, std::vector<Summary::Run>(plan.runs())} {}

  Summary run() {
    if (options_.fresh) journal_.clear();
    std::vector<std::size_t> all(plan_.runs());
    std::iota(all.begin(), all.end(), 0);
    summary_.resumed = obtain(
        all, false, [this](std::size_t run, const Result& result) { summary_.add(run, result); });
    group_problems();
    cut_problems_down();
    return std::move(summary_);
  }

 private:
  using Take = std::function<void(std::size_t run, const Result&)>;

  [[nodiscard]] std::string key_of(std::size_t run, bool cut) const {
    return fmt::format("{} {}{}", identities_[plan_.configuration_of(run)], plan_.seed_of(run),
                       cut ? " cut" : "");
  }

  /// From the journal or from the farm. Returns how many the journal had.
  std::size_t obtain(std::vector<std::size_t> runs, bool cut, const Take& take) {
    const std::size_t wanted = runs.size();
    std::unordered_map<std::string, std::size_t> missing;
    for (const std::size_t run : runs) missing[key_of(run, cut)] = run;
    journal_.replay([&](const std::string& key, const Result& result) {
      if (const auto found = missing.extract(key)) take(found.mapped(), result);
    });
    std::erase_if(runs, [&](std::size_t run) { return !missing.contains(key_of(run, cut)); });

    const bool on_terminal = isatty(STDERR_FILENO) != 0;
    std::size_t done = wanted - runs.size();
    farm_.run(
        runs.size(),
        [&](std::size_t i) {
          return to_text(Task{plan_.folder, plan_.arguments_of(runs[i]), plan_.seed_of(runs[i]),
                              plan_.timeout_seconds, options_.lines, cut,
                              plan_.drawn_for(runs[i])});
        },
        [&](std::size_t i, const std::string& text) {
          const Result result = nlohmann::json::parse(text);
          // An error may be the machine's, such as a missing tool, so it is tried again next time.
          if (result.verdict != Verdict::error) journal_.add(key_of(runs[i], cut), result);
          take(runs[i], result);
          if (on_terminal)
            fmt::print(stderr, "{} of {} {}\r", ++done, wanted, cut ? "cut down" : "run");
        });
    if (on_terminal) fmt::print(stderr, "\033[K");
    return wanted - runs.size();
  }

  /// Returns the file's path below the output folder.
  std::string save(std::size_t run, std::string_view kind, const std::string& text) const {
    std::string file =
        fmt::format("failures/{}-{}{}.toml", plan_.configurations[plan_.configuration_of(run)].name,
                    plan_.seed_of(run), kind);
    std::filesystem::create_directories(options_.out / "failures");
    os::write_file(options_.out / file, text);
    return file;
  }

  /// Saves a drawn scenario, if there is one, and puts its file before the arguments.
  Arguments with_saved(const std::string& drawn, std::size_t run, std::string_view kind,
                       Arguments arguments) const {
    if (drawn.empty()) return arguments;
    arguments.insert(arguments.begin(), canonical(options_.out / save(run, kind, drawn)));
    return arguments;
  }

  void group_problems() {
    std::map<std::string, std::size_t> known;
    for (std::size_t run = 0; run < summary_.runs.size(); ++run) {
      Summary::Run& result = summary_.runs[run];
      if (result.verdict == Verdict::passed) continue;
      const Arguments arguments =
          with_saved(plan_.drawn_for(run), run, ".drawn", plan_.arguments_of(run));
      result.command = command_line(plan_, arguments, plan_.seed_of(run));
      const auto [place, is_new] = known.emplace(signature(result.message), known.size());
      if (is_new) summary_.problems.push_back({run, 0, result.command, result.message});
      ++summary_.problems[place->second].runs;
    }
  }

  void cut_problems_down() {
    std::vector<std::size_t> runs;
    for (const Summary::Problem& problem : summary_.problems) {
      const bool failed = summary_.runs[problem.first_run].verdict == Verdict::failed;
      if (failed && runs.size() < kMostCut) runs.push_back(problem.first_run);
    }
    obtain(runs, true, [this](std::size_t run, const Result& result) {
      if (result.verdict != Verdict::failed) return;
      auto& problem = *std::ranges::find(summary_.problems, run, &Summary::Problem::first_run);
      const std::string& name = plan_.configurations[plan_.configuration_of(run)].name;
      const Arguments arguments = with_saved(result.drawn, run, ".cut", result.arguments);
      problem.command = command_line(plan_, arguments, plan_.seed_of(run));
      problem.message = result.message;
      problem.file = save(run, "", single_run_plan(plan_, {name, arguments}, plan_.seed_of(run)));
    });
  }

  const Plan& plan_;
  const Options& options_;
  tb::Farm& farm_;
  std::vector<std::string> identities_;
  Journal journal_;
  Summary summary_;
};

}  // namespace

Summary run_regression(const Plan& plan, const Options& options, tb::Farm& farm) {
  namespace fs = std::filesystem;
  check_size(plan);
  for (const char* name : {"junit.xml", "index.html"}) {
    if (!fs::exists(options.out / name) || fs::exists(options.out / "journal.jsonl")) continue;
    throw InputError((options.out / name).string() + " is in the way; choose another --out");
  }
  fs::create_directories(options.out);
  Regression regression(plan, options, farm);
  // Those of an earlier regression must not pass for this one's if it is interrupted.
  for (const char* name : {"junit.xml", "index.html"}) fs::remove(options.out / name);
  Summary summary = regression.run();
  os::write_file(options.out / "junit.xml", summary.junit());
  os::write_file(options.out / "index.html", summary.html());
  return summary;
}

}  // namespace lemni::regress
