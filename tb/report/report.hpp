// What the text and the JSON of all reports have in common. cli::conclude() prints one.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lemni::tb {

using Json = nlohmann::ordered_json;

/// Names from users' files need not be UTF-8.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// The last line of a report.
inline std::string verdict(const std::vector<std::string>& failures) {
  return failures.empty() ? "\nPASS\n" : fmt::format("\nFAIL: {}\n", fmt::join(failures, "; "));
}

/// The last lines of a scenario's report, which says in words what it has shown.
inline std::string verdict(const std::vector<std::string>& failures, const std::string& shown) {
  return failures.empty() ? shown + "\n"
                          : fmt::format("FAILED: {}\n", fmt::join(failures, "\nFAILED: "));
}

}  // namespace lemni::tb
