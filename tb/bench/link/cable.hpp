#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "lemni/phy/phy_shape.hpp"
#include "lemni/phy/serdes.hpp"
#include "tb/bench/channel/channel.hpp"

namespace lemni::cosim {

/// One end of a cable: a PHY's SerDes side, and a way to give it clock edges.
struct Plug {
  phy::PhyShape shape;
  const phy::SerdesOutputs* outputs = nullptr;
  phy::LaneWords* rx_words = nullptr;
  std::function<void()> transmit_edge;  ///< Of tx_clk_i.
  std::function<void()> receive_edge;   ///< Of rx_clk_i on all lanes.
  /// How far this end's reference clock, and so its core and transmit clocks, is from nominal.
  double ppm = 0;
  /// Zero means shape.core_hz().
  double core_hz = 0;
};

/// Joins two PHYs through two channels, and keeps the time of all their clocks. Word clocks follow
/// each end's speed. A receiver recovers the sender's clock; while their speeds differ it runs on
/// its own and gets noise. The ends may differ in anything but the width of a SerDes word.
///
///     for (;;) { const int end = cable.next_core_edge(); drive(end); bench[end].cycle(); }
class Cable {
 public:
  Cable(Plug first, Plug second, std::uint64_t seed);

  /// The direction that leaves that end. It has the lanes of the wider one.
  channel::Channel& from(int end) { return ends_[end].channel; }
  /// Gives each lane in each direction a random delay of up to `bits`, in whole PAM4 symbols.
  void skew(int bits);

  /// Runs the word clocks up to the next edge of a core clock, and says whose it is: 0 or 1.
  /// The caller then makes that edge.
  int next_core_edge();

  /// The time of the edge being made, or of the last one.
  [[nodiscard]] double seconds() const { return static_cast<double>(now_) * kSecondsPerTick; }
  /// Core cycles for which rst_i must be held, so that the slowest word clock sees enough of it.
  [[nodiscard]] int reset_cycles() const;

 private:
  using Time = std::uint64_t;
  static constexpr double kSecondsPerTick = 1e-15;

  struct End {
    Plug plug;
    channel::Channel channel;
    Time core_period = 0;
    std::array<Time, phy::kSpeeds.size()> word_period{};
    Time next_core = 0;
    Time next_word = 0;
  };

  static End make_end(Plug plug, int lanes, std::uint64_t seed);
  void word_edge(End& near, End& far);

  Random random_;
  int lanes_;
  std::array<End, 2> ends_;
  Time now_ = 0;
};

}  // namespace lemni::cosim
