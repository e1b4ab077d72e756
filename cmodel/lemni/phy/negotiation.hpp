// What link training makes of the lanes that it found and of the two ends' offers.
#pragma once

#include <cstdint>
#include <optional>

#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/link_mode.hpp"
#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {

/// Where the lanes in use begin: at lane 0 upwards, or at the highest lane downwards.
enum class Edge : std::uint8_t { low, high };

/// What training sets have shown of a port's receive lanes.
class LaneSurvey {
 public:
  explicit LaneSurvey(int lanes) : lanes_(lanes) {}

  /// A set that the other end's lane `number` sent came in on `lane`.
  void record(int lane, int number, bool inverted);
  void clear() { straight_ = crossed_ = inverted_ = 0; }

  [[nodiscard]] int lanes() const { return lanes_; }
  [[nodiscard]] LaneMask inverted() const { return inverted_; }
  /// Every lane works, so there is nothing more to find.
  [[nodiscard]] bool complete() const;
  /// The widths whose lanes, sent from one edge, all arrive in order at the other.
  [[nodiscard]] std::uint32_t widths(Edge sender, Edge receiver) const;
  [[nodiscard]] Offer offer(const Abilities& abilities) const;

 private:
  int lanes_;
  LaneMask straight_ = 0;
  LaneMask crossed_ = 0;
  LaneMask inverted_ = 0;
};

/// Masks are by physical lane.
struct LaneSettings {
  LaneMask tx_enable = 0;
  LaneMask rx_invert = 0;
  bool tx_reverse = false;
  bool rx_reverse = false;
};

struct Agreement {
  Mode mode;
  LaneSettings lanes;
};

/// Stands in for the offer of a port that sends no TS3.
inline constexpr Offer kSdrOnlyPeer{.speeds = mask(Speed::sdr),
                                    .fecs = mask(Fec::none),
                                    .straight_widths = Abilities::all().widths};

/// The best mode that works in both directions. Both ends come to the same one.
std::optional<Agreement> negotiate(const Offer& own, const Offer& peer, const LaneSurvey& survey);

/// A speed that fails to lock twice in a row is left out of the offer.
class SpeedFallback {
 public:
  [[nodiscard]] std::uint32_t left_out() const { return left_out_; }

  void locked() { failed_once_ = false; }
  void failed(Speed speed) {
    if (failed_once_) left_out_ |= mask(speed);
    failed_once_ = !failed_once_;
  }

 private:
  bool failed_once_ = false;
  std::uint32_t left_out_ = 0;
};

}  // namespace lemni::phy
