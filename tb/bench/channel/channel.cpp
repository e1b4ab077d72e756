#include "tb/bench/channel/channel.hpp"

#include <fmt/core.h>

#include <bit>

#include "lemni/common/error.hpp"

namespace lemni::channel {
namespace {

constexpr std::size_t kRingWords =
    std::bit_ceil<std::size_t>(Channel::kMaxDelayBits + 2 * Channel::kMaxWordBits) / 64;

// Overwrites what follows too, up to the end of the next word: the ring has that to spare.
void append(std::vector<std::uint64_t>& ring, std::uint64_t position, std::uint64_t bits) {
  const std::size_t shift = position % 64;
  std::uint64_t& first = ring[position / 64 % kRingWords];
  first = (first & low_mask(shift)) | bits << shift;
  ring[(position / 64 + 1) % kRingWords] = bits >> 1 >> (63 - shift);
}

std::uint64_t read(const std::vector<std::uint64_t>& ring, std::uint64_t position) {
  const std::size_t shift = position % 64;
  return ring[position / 64 % kRingWords] >> shift | ring[(position / 64 + 1) % kRingWords]
                                                         << 1 << (63 - shift);
}

void check_range(const char* what, int value, int least, int most) {
  if (value < least || value > most) {
    throw InputError(fmt::format("{} must be from {} to {}, not {}", what, least, most, value));
  }
}

}  // namespace

Channel::Channel(int lanes, int word_bits, std::uint64_t seed)
    : word_bits_(word_bits), random_(seed) {
  check_range("the number of lanes", lanes, 1, kMaxLanes);
  check_range("the bits in a word", word_bits, 2, kMaxWordBits);
  if (word_bits % 2 != 0) {
    throw InputError(fmt::format("a word must have an even number of bits, not {}", word_bits));
  }
  lanes_.assign(
      lanes, {.errors = ErrorSource({}, 0), .in_flight = std::vector<std::uint64_t>(kRingWords)});
}

Channel::Lane& Channel::at(int lane) {
  check_range("the lane", lane, 0, std::ssize(lanes_) - 1);
  return lanes_[lane];
}

void Channel::set_errors(const ErrorModel& model) {
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) set_errors(lane, model);
}

void Channel::set_errors(int lane, const ErrorModel& model) {
  at(lane).errors = ErrorSource(model, random_.next());
}

void Channel::set_delay(int lane, int bits) {
  check_range("a lane's delay in bits", bits, 0, kMaxDelayBits);
  at(lane).delay = bits;
}

void Channel::carry(Lane& lane, const std::uint64_t* sent, std::uint64_t* received) {
  const std::size_t words = (word_bits_ + 63) / 64;
  Bits<kMaxWordBits> line;
  if (lane.state == LaneState::noise) {
    line = random_.bits<kMaxWordBits>(word_bits_);
  } else if (lane.state == LaneState::live && sent != nullptr) {
    for (std::size_t i = 0; i < words; ++i) line.words[i] = lane.inverted ? ~sent[i] : sent[i];
    bit_errors_ += lane.errors.corrupt(line.words, word_bits_);
    bits_carried_ += word_bits_;
  }
  for (std::size_t i = 0; i < words; ++i) append(lane.in_flight, position_ + 64 * i, line.words[i]);
  for (std::size_t i = 0; i < words; ++i) {
    received[i] = read(lane.in_flight, position_ - lane.delay + 64 * i);
  }
  received[words - 1] &= low_mask(word_bits_ - 64 * (words - 1));
}

}  // namespace lemni::channel
