#include "cmodel/runtime/verbs/event_pipe.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "cmodel/runtime/service/sharing.hpp"

namespace lemni::verbs {

EventPipe::EventPipe(run::EventLoop& server, pid_t reader, std::vector<os::Descriptor>& given)
    : server_(server), share_(server.reserve_descriptors(reader, 1)) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse(errno);
  given.emplace_back(ends[0]);
  const os::Descriptor writer(ends[1]);
  // An end that could also read never gets SIGPIPE.
  const std::string path = "/proc/self/fd/" + std::to_string(writer.get());
  pipe_ = os::Descriptor(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (pipe_.get() < 0) refuse(errno);
}

EventPipe::~EventPipe() { server_.watch_room(pipe_.get(), {}); }

void EventPipe::put_bytes(std::span<const std::byte> event) {
  if (backlog_.empty()) {
    if (write(pipe_.get(), event.data(), event.size()) > 0) return;
    server_.watch_room(pipe_.get(), [this] { write_backlog(); });
  }
  backlog_.insert(backlog_.end(), event.begin(), event.end());
}

void EventPipe::write_backlog() {
  // A write of this size goes in whole or not at all.
  std::array<std::byte, PIPE_BUF> part;
  while (!backlog_.empty()) {
    const std::size_t count = std::min(backlog_.size(), part.size());
    std::copy_n(backlog_.begin(), count, part.begin());
    if (write(pipe_.get(), part.data(), count) < 0) return;
    backlog_.erase(backlog_.begin(), backlog_.begin() + static_cast<std::ptrdiff_t>(count));
  }
  server_.watch_room(pipe_.get(), {});
}

}  // namespace lemni::verbs
