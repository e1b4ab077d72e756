#include "cmodel/runtime/server/job.hpp"

#include <fcntl.h>

#include <array>

#include "cmodel/runtime/server/server.hpp"

namespace lemni::run {

Job::Job(Server& server, int node, const std::vector<std::string>& command,
         std::function<void(std::string_view)> sink)
    : server_(&server), sink_(std::move(sink)) {
  std::array<int, 2> ends{};
  os::checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  output_ = os::Descriptor(ends[0]);
  const os::Descriptor childs_end(ends[1]);
  child_.emplace(command, server.environment(node), childs_end.get());
  server.watch(output_.get(), [this] { read_output(); });
  server.watch(child_->handle(), [this] {
    status_ = child_->status();
    server_->watch(child_->handle(), {});
  });
}

Job::~Job() {
  server_->watch(output_.get(), {});
  server_->watch(child_->handle(), {});
}

void Job::read_output() {
  std::array<char, 65536> buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count > 0) return sink_({buffer.data(), static_cast<std::size_t>(count)});
  open_ = false;
  server_->watch(output_.get(), {});
}

os::Outcome run_on(Server& server, int node, const std::vector<std::string>& command) {
  std::string output;
  const Job job(server, node, command, [&](std::string_view more) { output += more; });
  server.serve_until([&] { return job.status().has_value(); });
  return {job.status().value_or(0), std::move(output)};
}

}  // namespace lemni::run
