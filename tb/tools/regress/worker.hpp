// What each core or rank of a regression does. A run is a process of its own, so a crash or a hang
// is a failure like any other.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "tb/tools/regress/plan.hpp"

namespace lemni::regress {

struct Task {
  std::string folder;
  Arguments arguments;
  std::uint64_t seed = 0;
  int timeout_seconds = 0;
  bool lines = false;      ///< Whether to count the RTL's lines and branches.
  bool cut = false;        ///< Whether to cut its failure down, in place of one run.
  std::string drawn = {};  ///< The text of its scenario, if that has no file.
};

/// An error is a run that `lemni cosim` refused or could not carry out, or that sent nothing.
enum class Verdict { passed, failed, error };

/// For each file of the RTL, whether each point was reached. A point is "LINE:COLUMN:KIND".
using Points = std::map<std::string, std::map<std::string, bool>>;

struct Result {
  Verdict verdict = Verdict::passed;
  std::string message;
  Arguments arguments;
  double seconds = 0;
  std::uint64_t size = 0;  ///< The packets or messages that it got to.
  std::map<std::string, std::uint64_t> events;
  Points points;
  std::string drawn = {};
};

/// What stays the same in a message when its fault shows at another time, with other values.
std::string signature(const std::string& message);

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Task, folder, arguments, seed, timeout_seconds, lines, cut,
                                   drawn)
// Older journals lack the last field.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, verdict, message, arguments, seconds, size,
                                                events, points, drawn)

/// One line of JSON. Bytes that are not UTF-8 are replaced.
std::string to_text(const nlohmann::json& json);

/// Throws InputError if the run was interrupted from outside.
Result run_once(const std::string& program, const Task& task);

/// The simplest and shortest run found that fails as the task does.
Result cut_down(const std::string& program, Task task);

/// The work of a regression's farm: a Task in, and a Result out.
std::string perform(const std::string& program, const std::string& task);

}  // namespace lemni::regress
