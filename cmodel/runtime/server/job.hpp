// A program on a node of a running subnet, whose output the server collects.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmodel/os/child.hpp"
#include "cmodel/os/system.hpp"

namespace lemni::run {

class Server;

/// Killed, if it still runs, when this goes away.
class Job {
 public:
  Job(Server& server, int node, const std::vector<std::string>& command,
      std::function<void(std::string_view output)> sink);
  ~Job();  // NOLINT(bugprone-exception-escape)

  /// Once it has ended and all its output is in.
  [[nodiscard]] std::optional<int> status() const { return open_ ? std::nullopt : status_; }
  void signal(int number) const { child_.signal(number); }

 private:
  void read_output();

  Server* server_;
  std::function<void(std::string_view)> sink_;
  os::Child child_;
  int exit_;
  bool open_ = true;
  std::optional<int> status_;
};

/// Serves until the program has ended.
os::Outcome run_on(Server& server, int node, const std::vector<std::string>& command);

}  // namespace lemni::run
