// What the MPI plug-in offers. It is loaded only under mpirun, so `lemni` itself needs no MPI.
#pragma once

#include <optional>
#include <string>

namespace lemni::tb {

/// Only the thread that made it may call it.
class Ranks {
 public:
  struct Message {
    int from;
    std::string text;
  };

  virtual ~Ranks() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void send(int to, const std::string& text) = 0;
  /// It does not wait, since MPI would spin on a core that has work to do.
  virtual std::optional<Message> receive() = 0;
};

using RanksFactory = Ranks*();

}  // namespace lemni::tb
