#include "cmodel/os/child.hpp"

#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <sstream>

namespace lemni::os {
namespace {

/// posix_spawnp() would search this process's PATH.
std::string find_program(const std::string& name, const std::string& path) {
  if (name.find('/') != std::string::npos) return name;
  std::istringstream folders(path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const auto file = std::filesystem::path(folder) / name;
    if (access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file)) return file;
  }
  throw StartError(name, ENOENT);
}

}  // namespace

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (const std::string& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

StartError::StartError(const std::string& program, int error)
    : InputError("cannot run " + program + ": " + std::strerror(error)),
      status_(error == ENOENT ? 127 : 126) {}

Child::Child(const std::vector<std::string>& command, const Environment& environment,
             std::optional<int> output) {
  const std::string program = find_program(command.at(0), environment.at("PATH"));
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) variables.push_back((name + '=').append(value));

  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the child leaves no status
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output) {
    posix_spawn_file_actions_adddup2(&actions, *output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, *output, STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | (output ? POSIX_SPAWN_SETPGROUP : 0));
  const int error = posix_spawn(&id_, program.c_str(), &actions, &attributes,
                                c_strings(command).data(), c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw StartError(command[0], error);
  handle_ = Descriptor(checked(syscall(SYS_pidfd_open, id_, 0), "watch " + command[0]));
}

Child::~Child() {
  if (status_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> Child::status() {
  if (int raw = 0; !status_ && waitpid(id_, &raw, WNOHANG) == id_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
  }
  return status_;
}

void Child::signal(int number) const {
  if (!status_) kill(id_, number);
}

}  // namespace lemni::os
