#include "tb/tools/regress/worker.hpp"

#include <fmt/format.h>

#include <cctype>
#include <chrono>
#include <csignal>
#include <cstring>
#include <sstream>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::regress {
namespace {

constexpr int kTimedOut = 124;
constexpr int kSignalled = 128;

/// Verilator writes a point as C '\1f\2FILE\1l\2LINE...' COUNT.
void read_points(const std::filesystem::path& file, Points& points) {
  const std::string text = os::read_file(file);
  for (const std::string_view row : split_lines(text)) {
    if (!row.starts_with("C '")) continue;
    const std::size_t end = row.rfind("' ");
    const auto field = [keys = row.substr(0, end)](char name) {
      const std::size_t at = keys.find(std::string{'\1', name, '\2'});
      if (at == std::string_view::npos) return std::string();
      return std::string(keys.substr(at + 3, keys.find('\1', at + 3) - at - 3));
    };
    points[field('f')][field('l') + ":" + field('n') + ":" + field('o')] |=
        row.substr(end) != "' 0";
  }
}

/// The report comes first, and anything may follow it.
nlohmann::json report_in(const std::string& output) {
  std::istringstream stream(output.substr(std::min(output.find('{'), output.size())));
  nlohmann::json report;
  try {
    stream >> report;
  } catch (const nlohmann::json::parse_error&) {
    return nlohmann::json::object();
  }
  return report;
}

void read_report(const nlohmann::json& report, Result& result) {
  for (const char* key : {"delivered", "packets_sent", "messages"})
    result.size = report.value(key, result.size);
  for (const char* group : {"counters", "coverage"}) {
    if (!report.contains(group)) continue;
    for (const auto& [name, count] : report[group].items()) {
      if (count.is_number()) result.events[name] = count;
      for (std::size_t i = 0; count.is_array() && i < count.size(); ++i) {
        result.events[fmt::format("{}[{}]", name, i)] = count[i];
      }
    }
  }
  result.message = fmt::to_string(fmt::join(report.value("failures", Arguments{}), "\n"));
}

void judge(const os::Outcome& outcome, const Task& task, Result& result) {
  constexpr std::size_t kMostShown = 4000;
  const int signal = outcome.status - kSignalled;
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL) {
    throw InputError(fmt::format("a run was ended by signal {}; the same command resumes", signal));
  }
  const std::string output = outcome.output.substr(0, kMostShown);
  result.verdict = Verdict::failed;
  if (outcome.status == kTimedOut) {
    result.message = fmt::format("it did not end within {} seconds", task.timeout_seconds);
  } else if (signal > 0) {
    result.message = fmt::format("it crashed: {}\n{}", strsignal(signal), output);
  } else if (outcome.status == 0 && result.size == 0) {
    result.verdict = Verdict::error;
    result.message = "it sent no packet or message, so it checked nothing";
  } else if (outcome.status == 0) {
    result.verdict = Verdict::passed;
  } else {
    if (outcome.status != 1) result.verdict = Verdict::error;
    if (result.message.empty()) result.message = output;
  }
}

}  // namespace

std::string signature(const std::string& message) {
  std::istringstream words(message.substr(0, message.find('\n')));
  std::string text;
  for (std::string word; words >> word;) {
    text += std::isdigit(static_cast<unsigned char>(word.front())) != 0 ? "# " : word + " ";
  }
  return text;
}

std::string to_text(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Result run_once(const std::string& program, const Task& task) {
  const os::ScratchFolder scratch;
  Arguments command{"env",
                    "LEMNI_COVERAGE=" + (task.lines ? scratch.path().string() : ""),
                    "timeout",
                    "--foreground",
                    std::to_string(task.timeout_seconds),
                    program,
                    "cosim"};
  const std::string folder = scratch / "";
  if (!task.drawn.empty()) os::write_file(command.emplace_back(folder + "drawn.toml"), task.drawn);
  command.insert(command.end(), task.arguments.begin(), task.arguments.end());
  command.insert(command.end(), {"--seed", std::to_string(task.seed), "--json", "--no-waveform"});
  const auto start = std::chrono::steady_clock::now();
  os::Outcome outcome = os::run(command, task.folder);
  // Messages must name a drawn scenario alike in all runs.
  for (std::size_t at = 0; (at = outcome.output.find(folder, at)) != std::string::npos;) {
    outcome.output.erase(at, folder.size());
  }

  Result result{.arguments = task.arguments, .drawn = task.drawn};
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  read_report(report_in(outcome.output), result);
  judge(outcome, task, result);
  for (const auto& file : std::filesystem::directory_iterator(scratch.path())) {
    read_points(file, result.points);
  }
  return result;
}

std::string perform(const std::string& program, const std::string& task) {
  const Task given = nlohmann::json::parse(task);
  return to_text(given.cut ? cut_down(program, given) : run_once(program, given));
}

}  // namespace lemni::regress
