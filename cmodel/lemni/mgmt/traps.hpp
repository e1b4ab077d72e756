// The traps that a node owes its subnet manager. One of each number is under way at a time, and is
// repeated until it is repressed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "lemni/mgmt/attributes.hpp"
#include "lemni/mgmt/end_port.hpp"

namespace lemni::mgmt {

enum class Trap : std::uint16_t { link_change = 128, capability_change = 144, bad_m_key = 256 };

class Traps {
 public:
  /// After this many, a manager that never answers is left in peace, and the node can be idle.
  static constexpr int kMostSends = 8;

  struct Due {
    int port;
    Mad mad;
  };

  /// `notice` has the details; the rest is filled in.
  void raise(Trap trap, Attribute notice, NodeType producer, int port, const EndPort& end);
  /// Returns whether the TrapRepress was for one of these.
  bool repress(std::uint64_t tid);
  /// One that is to be sent now. Its next time is then `interval_ns(port)` later.
  std::optional<Due> take(std::uint64_t now_ns,
                          const std::function<std::uint64_t(int)>& interval_ns);

 private:
  struct Pending {
    Trap trap;
    int port;
    Attribute notice;
    std::uint64_t tid;
    std::uint64_t next_ns = 0;
    int sends = 0;
    bool raised_again = false;  ///< Since it was last sent.
  };

  std::vector<Pending> pending_;
  std::uint32_t last_tid_ = 0;
};

}  // namespace lemni::mgmt
