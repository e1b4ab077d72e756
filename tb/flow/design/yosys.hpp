// Yosys and ABC from the path, under limits of processor time and memory.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "cmodel/os/system.hpp"

namespace lemni::tb {

/// Returns what the tool printed. Throws std::runtime_error if it fails or reaches a limit.
inline std::string run_limited(const std::string& tool, const std::string& option,
                               const std::string& script, const std::filesystem::path& folder) {
  os::Outcome outcome =
      os::run({"prlimit", "--cpu=300", "--as=3000000000", tool, option, script}, folder);
  if (outcome.status == 0) return std::move(outcome.output);
  throw std::runtime_error(tool + " failed or reached a limit:\n" + outcome.output);
}

inline std::string run_yosys(const std::string& script, const std::filesystem::path& folder) {
  return run_limited("yosys", "-qp", script, folder);
}

inline std::string run_abc(const std::string& script, const std::filesystem::path& folder) {
  return run_limited("yosys-abc", "-c", script, folder);
}

}  // namespace lemni::tb
