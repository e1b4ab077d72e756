// The real OpenSM, as a child that runs on one node of a subnet.
#pragma once

#include <chrono>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cmodel/runtime/server/job.hpp"
#include "cmodel/runtime/subnet/subnet.hpp"

namespace lemni::run {

struct OpenSmOptions {
  std::vector<std::string> options;      ///< For its command line.
  std::optional<fabric::Endpoint> port;  ///< By default, the topology's home.
  std::string log_file;                  ///< By default, opensm.log in the server's folder.
  std::chrono::duration<double> timeout = std::chrono::minutes(10);
};

/// It reads neither the system's options nor its partitions, and is killed when this goes away.
class OpenSm {
 public:
  OpenSm(Server& server, const OpenSmOptions& options);

  /// Serves until OpenSM has said SUBNET UP and each port that it can reach is Active, or until
  /// `give_up` says so. Throws InputError, with OpenSM's own words, if it ends or cannot get there.
  void wait_until_up(const std::function<bool()>& give_up = [] { return false; });

  /// The end of what it has logged.
  [[nodiscard]] const std::string& log() const { return log_; }
  /// How often it has said SUBNET UP.
  [[nodiscard]] int sweeps() const { return sweeps_; }
  void signal(int number) const { job_->signal(number); }

 private:
  void take_log(std::string_view more);
  [[noreturn]] void fail(const std::string& what) const;

  Server* server_;
  fabric::Endpoint port_;
  std::chrono::duration<double> timeout_;
  std::ofstream log_file_;
  std::string log_;
  std::size_t scanned_ = 0;
  int sweeps_ = 0;
  bool failed_ = false;
  std::optional<Job> job_;
};

/// Lets OpenSM bring the subnet up, stops it, and returns its log. `while_up` may use run_on().
std::string route_with_opensm(Subnet& subnet, const OpenSmOptions& options = {},
                              const std::function<void(Server&)>& while_up = {});

}  // namespace lemni::run
