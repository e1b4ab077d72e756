// What a service, such as the verbs devices or the connection manager, may ask of the server.
#pragma once

#include <functional>

#include "cmodel/os/descriptor.hpp"
#include "cmodel/runtime/subnet/subnet.hpp"
#include "cmodel/runtime/umad/agents.hpp"

namespace lemni::run {

class EventLoop {
 public:
  [[nodiscard]] virtual Subnet& subnet() const = 0;
  /// The loop calls `readable` whenever the descriptor is, until it is given an empty function.
  virtual void watch(int descriptor, std::function<void()> readable) = 0;
  /// A listening socket in the run's private folder.
  [[nodiscard]] virtual os::Descriptor listen_on(const char* name, int type) const = 0;
  virtual umad::Agents& agents(fabric::Endpoint port) = 0;

 protected:
  ~EventLoop() = default;
};

}  // namespace lemni::run
