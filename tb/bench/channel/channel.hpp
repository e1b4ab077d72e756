#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/bits.hpp"
#include "lemni/common/random.hpp"
#include "tb/bench/channel/errors.hpp"

namespace lemni::channel {

enum class LaneState {
  live,
  silent,  ///< Lost, and the receiver squelches: zeros.
  noise,   ///< Lost, and the receiver slices noise: random bits.
};

/// One direction of a cable, from SerDes words to SerDes words. It starts clean and straight, and
/// any setting may change between two words. Lanes are numbered at the sending end. A bad setting
/// throws InputError.
class Channel {
 public:
  static constexpr int kMaxLanes = 12;
  static constexpr int kMaxWordBits = 320;
  static constexpr int kMaxDelayBits = 100'000;

  Channel(int lanes, int word_bits, std::uint64_t seed);

  /// Each lane has errors of its own.
  void set_errors(const ErrorModel& model);
  void set_errors(int lane, const ErrorModel& model);
  /// Unequal delays are skew. A change in a run repeats or drops bits, as a slip does.
  void set_delay(int lane, int bits);
  void set_inverted(int lane, bool inverted) { at(lane).inverted = inverted; }
  void set_lane(int lane, LaneState state) { at(lane).state = state; }
  void set_reversed(bool reversed) { reversed_ = reversed; }

  /// One word on each lane. A lane whose bit in `enabled` is clear sends zeros.
  template <std::size_t N, std::size_t Lanes>
  void carry(const std::array<Bits<N>, Lanes>& sent, std::uint32_t enabled,
             std::array<Bits<N>, Lanes>& received) {
    const std::size_t lanes = lanes_.size();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      carry(lanes_[lane], enabled >> lane & 1 ? sent.at(lane).words.data() : nullptr,
            received.at(reversed_ ? lanes - 1 - lane : lane).words.data());
    }
    position_ += word_bits_;
  }

  /// Both count only lanes that were live and enabled.
  [[nodiscard]] std::uint64_t bit_errors() const { return bit_errors_; }
  [[nodiscard]] std::uint64_t bits_carried() const { return bits_carried_; }

 private:
  struct Lane {
    ErrorSource errors;
    std::vector<std::uint64_t> in_flight;  // A ring of bits.
    int delay = 0;
    bool inverted = false;
    LaneState state = LaneState::live;
  };

  Lane& at(int lane);
  void carry(Lane& lane, const std::uint64_t* sent, std::uint64_t* received);

  std::size_t word_bits_;
  Random random_;
  std::vector<Lane> lanes_;
  bool reversed_ = false;
  std::uint64_t position_ = 0;
  std::uint64_t bit_errors_ = 0;
  std::uint64_t bits_carried_ = 0;
};

}  // namespace lemni::channel
