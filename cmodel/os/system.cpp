#include "cmodel/os/system.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include "lemni/common/error.hpp"

namespace lemni::os {
namespace {

[[noreturn]] void fail(const std::string& action, int error = errno) {
  throw InputError("cannot " + action + ": " + std::strerror(error));
}

std::filesystem::path own_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

/// An installed program finds its files from where it is, so a package may be unpacked anywhere.
std::filesystem::path installed(const char* from_bin) {
  return (own_folder() / from_bin).lexically_normal();
}

}  // namespace

bool is_installed() {
  static const bool found = std::filesystem::is_directory(installed(LEMNI_BIN_TO_DATA) / "rtl");
  return found;
}

std::filesystem::path source_root() {
  return is_installed() ? installed(LEMNI_BIN_TO_DATA) : LEMNI_SOURCE_ROOT;
}

std::filesystem::path program_folder() {
  return is_installed() ? installed(LEMNI_BIN_TO_PRIVATE) : LEMNI_BINARY_ROOT;
}

int job_count() {
  const char* jobs = std::getenv("LEMNI_JOBS");
  const auto cores = static_cast<long>(std::thread::hardware_concurrency());
  return static_cast<int>(std::max(1L, jobs != nullptr ? std::strtol(jobs, nullptr, 10) : cores));
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush)) fail("write " + path.string());
}

Outcome run(const std::vector<std::string>& command, const std::filesystem::path& folder) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("make a pipe");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  Outcome outcome{};
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;) {
    outcome.output.append(buffer.data(), count);
  }
  close(ends[0]);
  if (error != 0) fail("run " + command[0], error);
  int status = 0;
  waitpid(child, &status, 0);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return outcome;
}

ScratchFolder::ScratchFolder(const std::filesystem::path& in) {
  std::filesystem::create_directories(in);
  std::string name = in / "lemni-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("make a folder in " + in.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lemni::os
