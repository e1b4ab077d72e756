#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/switch/build.hpp"
#include "lemni/switch/forwarding.hpp"
#include "lemni/switch/lifetime.hpp"
#include "lemni/switch/packet_editor.hpp"

namespace lemni::switching {

/// A word inside the switch.
struct Flit {
  Word word;
  Key key;
  int source = 0;
};

/// The timing of one output: ib_switch_column and ib_switch_egress.
class OutputTwin {
 public:
  struct Signals {
    bool ready = false;
    std::uint64_t room = 0;  ///< By lane.
    std::uint64_t starved = 0;
    bool tick = false;  ///< A quarter of the lifetime has passed.
  };

  OutputTwin(const Build& build, int port);

  [[nodiscard]] bool has_room(int source, int lane) const {
    return (lanes_[lane].room & bit(source)) != 0;
  }
  /// 0 if nothing waits, 2 if a queue was a quarter full a cycle ago, and 1 in between.
  [[nodiscard]] unsigned load() const { return load_; }
  [[nodiscard]] const std::optional<Flit>& leaving() const { return leaving_; }
  [[nodiscard]] bool idle() const;

  void clock(Forwarding& rules, const Signals& signals);
  /// Follows clock() for a word that is written on that edge.
  void push(int lane, const Flit& flit);

 private:
  /// Twin of ib_hoq_timer.
  class Timer {
   public:
    [[nodiscard]] bool expired() const { return stalled_for_ > 0 || age_ == kTicksInALife; }
    void clock(bool tick, bool blocked, bool start, int stall_count);

   private:
    static constexpr int kTicksInALife = 4;
    int age_ = 0;
    int stalled_for_ = 0;
    StallCounter stalls_;
  };
  struct Lane {
    std::vector<std::deque<Flit>> queues;  ///< By source.
    std::uint64_t waiting = 0;
    std::uint64_t room = 0;
    PacketArbiter sources;
    Timer timer;
    int words = 0, pushed = 0;  ///< As the marker counts them, a cycle behind.
    bool congested = false;
  };
  struct Chosen {
    Flit flit;
    int lane = 0;
    bool first = false;
    std::optional<Counter> fault;
    bool picked = false;  ///< Of a first word: to be marked.
  };

  void measure();
  std::optional<Chosen> choose(std::uint64_t room);
  void weigh(Forwarding& rules, std::uint64_t starved, bool advances);
  std::optional<Flit> finish(Chosen chosen);

  Build build_;
  int port_;
  std::vector<Lane> lanes_;
  PacketArbiter lane_arbiter_;
  unsigned load_ = 0;
  bool has_long_queue_ = false;
  bool counts_mark_ = false;
  std::optional<Chosen> read_;
  std::optional<Chosen> checked_;
  std::optional<Flit> leaving_;
  std::optional<Counter> fault_;
  bool dropping_ = false;
  PacketEditor editor_;
};

}  // namespace lemni::switching
