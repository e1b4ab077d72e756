// Programs that run beside the server.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cmodel/os/descriptor.hpp"

namespace lemni::os {

using Environment = std::map<std::string, std::string>;

/// As exec() takes them.
std::vector<char*> c_strings(const std::vector<std::string>& words);

/// The program was not found, or could not be started. A shell's status for it is 127 or 126.
class StartError : public InputError {
 public:
  StartError(const std::string& program, int error);
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// Killed, if it still runs, when this goes away.
class Child {
 public:
  /// The program is looked for on the PATH of `environment`. If `output` is given, it gets all that
  /// the child prints, and the child leaves the terminal's process group.
  Child(const std::vector<std::string>& command, const Environment& environment,
        std::optional<int> output = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Readable once the child has ended.
  [[nodiscard]] int handle() const { return handle_.get(); }
  /// As a shell gives it, once the child has ended.
  std::optional<int> status();
  void signal(int number) const;

 private:
  pid_t id_ = 0;
  Descriptor handle_;
  std::optional<int> status_;
};

}  // namespace lemni::os
