#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "lemni/switch/twin/output_twin.hpp"

namespace lemni::switching {

/// The timing of one input: ib_switch_intake, ib_switch_route and ib_switch_dispatch.
class InputTwin {
 public:
  struct Arrival {
    int lane = 0;
    Word word;
    int direct = 0;
  };
  struct Target {
    int port = 0;
    int lane = 0;
  };
  /// A word on its way into the crossbar.
  struct Push {
    Flit flit;
    std::vector<Target> targets;
  };

  InputTwin(const Build& build, int port) : build_(build), port_(port), lanes_(build.vls + 1) {}

  /// The lane whose word is taken in this cycle.
  [[nodiscard]] std::optional<int> takes(std::uint64_t valid) const {
    return turns_.next(valid & (header_.empty() ? room_ : bit(header_lane_)));
  }
  [[nodiscard]] bool idle() const;

  /// Returns what is written into the outputs' queues on this edge. `active` is by port.
  std::optional<Push> clock(Forwarding& rules, std::span<const OutputTwin> outputs,
                            std::uint64_t active, const std::optional<Arrival>& arrival);

 private:
  struct Lookup {
    int lane = 0;
    Key key;
    int direct = 0;
    std::vector<Target> targets;
    std::optional<Counter> fault;
  };
  struct Lane {
    std::deque<Word> words;
    std::deque<Lookup> routes;
    bool in_body = false;
  };

  std::optional<Push> dispatch(std::span<const OutputTwin> outputs);
  std::optional<Lookup> take(const Arrival& arrival);

  Build build_;
  int port_;
  std::vector<Lane> lanes_;
  std::uint64_t room_ = 0;
  RoundRobin turns_;
  std::vector<std::uint8_t> header_;  ///< While it is not complete.
  int header_lane_ = 0;
  std::optional<Lookup> keyed_;
  std::optional<Lookup> routed_;
  std::optional<Counter> fault_;
  PacketArbiter arbiter_;
  int words_sent_ = 0;
  std::optional<Push> pushing_;
};

}  // namespace lemni::switching
