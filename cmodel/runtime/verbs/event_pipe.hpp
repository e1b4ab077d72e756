// A pipe of events from the server to a program.
#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "cmodel/runtime/service/event_loop.hpp"

namespace lemni::verbs {

/// The server never waits for the reader, and loses nothing: what the pipe cannot hold follows
/// when there is room.
class EventPipe {
 public:
  /// Adds the program's end to `given`.
  EventPipe(run::EventLoop& server, pid_t reader, std::vector<os::Descriptor>& given);
  EventPipe(const EventPipe&) = delete;
  EventPipe& operator=(const EventPipe&) = delete;
  ~EventPipe();

  /// Its size must be a power of two, so that the reader never finds half of one.
  void put(const auto& event) { put_bytes(std::as_bytes(std::span(&event, 1))); }

 private:
  void put_bytes(std::span<const std::byte> event);
  void write_backlog();

  run::EventLoop& server_;
  run::Allowance::Share share_;
  os::Descriptor pipe_;
  std::deque<std::byte> backlog_;
};

}  // namespace lemni::verbs
