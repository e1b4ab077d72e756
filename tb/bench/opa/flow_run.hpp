// One flow in one direction: it makes packets, offers them, and checks what arrives.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/common/random.hpp"
#include "tb/bench/opa/scenario.hpp"

namespace lemni::opa {

class FlowRun {
 public:
  FlowRun(const Flow& flow, Lid from, Lid to, double strays, std::uint64_t seed)
      : flow_(flow), from_(from), to_(to), strays_(strays), random_(seed) {}

  /// Returns whether it made a packet in this cycle.
  bool make(std::uint64_t now);

  [[nodiscard]] std::optional<StreamBeat> offer() const;
  void taken();

  /// Throws std::runtime_error unless this is the very beat that is due. At the end of a packet,
  /// returns when it was made.
  std::optional<std::uint64_t> arrive(const StreamBeat& beat);

  [[nodiscard]] bool is_done() const { return waiting_.empty() && due_.empty(); }
  [[nodiscard]] std::uint64_t strays_made() const { return strays_made_; }

 private:
  struct Packet {
    std::vector<std::uint64_t> flits;
    std::uint64_t made = 0;
    bool stray = false;

    [[nodiscard]] StreamBeat beat(std::size_t from) const;
  };

  Lid destination(bool stray);

  Flow flow_;
  Lid from_;
  Lid to_;
  double strays_;
  Random random_;
  std::deque<Packet> waiting_;
  std::deque<Packet> due_;
  std::size_t flits_sent_ = 0;  // of the first in each queue
  std::size_t flits_arrived_ = 0;
  std::uint64_t strays_made_ = 0;
};

}  // namespace lemni::opa
