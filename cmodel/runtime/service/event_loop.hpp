// What a service, such as the verbs devices or the connection manager, may ask of the server.
#pragma once

#include <sys/socket.h>

#include <functional>

#include "cmodel/os/descriptor.hpp"
#include "cmodel/runtime/service/allowance.hpp"
#include "cmodel/runtime/subnet/subnet.hpp"
#include "cmodel/runtime/umad/agents.hpp"

namespace lemni::run {

class EventLoop {
 public:
  [[nodiscard]] virtual Subnet& subnet() const = 0;
  /// The loop calls `readable` whenever the descriptor is, until it is given an empty function.
  virtual void watch(int descriptor, std::function<void()> readable) = 0;
  /// The same for a descriptor that has room to be written.
  virtual void watch_room(int descriptor, std::function<void()> writable) = 0;
  /// For descriptors that the server is to keep open for a program. Throws std::system_error.
  virtual Allowance::Share reserve_descriptors(pid_t process, unsigned count) = 0;
  /// A listening socket in the run's private folder.
  [[nodiscard]] virtual os::Descriptor listen_on(const char* name, int type) const = 0;
  virtual umad::Agents& agents(fabric::Endpoint port) = 0;

 protected:
  ~EventLoop() = default;
};

/// The process at the other end of a Unix socket.
inline pid_t peer_of(int socket) {
  ucred peer{};
  socklen_t bytes = sizeof peer;
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes);
  return peer.pid;
}

}  // namespace lemni::run
