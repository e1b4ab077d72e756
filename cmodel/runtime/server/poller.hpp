// Waits for many descriptors, at a cost that depends only on those that are ready.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>

#include "cmodel/os/descriptor.hpp"

namespace lemni::run {

class Poller {
 public:
  Poller();

  /// `events` are epoll's. An empty function ends the watch, which must come before the close.
  void watch(int descriptor, std::uint32_t events, std::function<void()> ready);
  void change_events(int descriptor, std::uint32_t events);

  /// Until a descriptor is ready, or for at most that long.
  void wait(std::optional<std::chrono::nanoseconds> most);
  /// Calls the functions of those that wait() found. They may begin and end watches.
  void dispatch();

 private:
  struct Watch {
    /// The descriptor, and above it a serial number: an event may outlive its descriptor.
    std::uint64_t key = 0;
    std::uint32_t events = 0;
    std::function<void()> ready;
  };

  void control(int operation, int descriptor, const Watch& watch) const;

  os::Descriptor epoll_;
  std::unordered_map<int, Watch> watches_;
  std::uint64_t serial_ = 0;
  std::array<epoll_event, 256> found_{};
  int count_ = 0;
};

}  // namespace lemni::run
