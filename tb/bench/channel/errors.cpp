#include "tb/bench/channel/errors.hpp"

#include <fmt/core.h>

#include <bit>
#include <limits>

#include "lemni/common/error.hpp"

namespace lemni::channel {
namespace {

constexpr std::uint64_t kCertain = std::numeric_limits<std::uint64_t>::max();

// A push outward from an outer level does no harm, so one push in four is lost.
constexpr double kPam4ErrorsPerPush = 0.75;

std::uint64_t to_chance(double probability) {
  return probability >= 1 ? kCertain : static_cast<std::uint64_t>(probability * 0x1p64);
}

std::uint64_t both(std::uint64_t a, std::uint64_t b) {
  __extension__ using Product = unsigned __int128;
  return static_cast<std::uint64_t>(Product{a} * b >> 64);
}

void check(const ErrorModel& model) {
  const bool pam4 = model.kind == ErrorKind::pam4;
  const double worst_ber = pam4 ? kPam4ErrorsPerPush / 2 : 0.5;
  if (!(model.ber >= 0 && model.ber <= worst_ber)) {
    throw InputError(
        fmt::format("the bit error rate must be from 0 to {}, not {}", worst_ber, model.ber));
  }
  const double worst_propagation = pam4 ? kPam4ErrorsPerPush : 0.99;
  if (!(model.propagation >= 0 && model.propagation <= worst_propagation)) {
    throw InputError(fmt::format("the chance of error propagation must be from 0 to {}, not {}",
                                 worst_propagation, model.propagation));
  }
}

int swap_pair(int pair) { return pair >> 1 | (pair & 1) << 1; }

}  // namespace

ErrorSource::ErrorSource(const ErrorModel& model, std::uint64_t seed)
    : random_(seed),
      pam4_(model.kind == ErrorKind::pam4),
      gray_(model.pam4_bits == Pam4Bits::gray) {
  check(model);
  const double propagation = model.kind == ErrorKind::random ? model.ber : model.propagation;
  const double errors_per_event = pam4_ ? kPam4ErrorsPerPush : 1;
  const double wrong_symbols = pam4_ ? 2 * model.ber : model.ber;
  // In the steady state as many bursts start as end.
  const double burst_starts = wrong_symbols * (1 - propagation) / (1 - wrong_symbols);
  if (burst_starts > errors_per_event) {
    throw InputError(fmt::format("a bit error rate of {} needs more error propagation than {}",
                                 model.ber, model.propagation));
  }
  feedback_ = to_chance(propagation / errors_per_event);
  Chance clean = kCertain - to_chance(burst_starts / errors_per_event);
  for (; clean != 0 && longest_run_ < std::ssize(clean_run_); clean = both(clean, clean)) {
    clean_run_[longest_run_++] = clean;
  }
  clean_bits_ = model.ber == 0 ? kCertain : draw_clean_bits();
}

// A geometric variate: the longest run whose chance of being clean exceeds a uniform draw.
std::uint64_t ErrorSource::draw_clean_bits() {
  const Chance draw = random_.next();
  Chance clean = kCertain;
  std::uint64_t symbols = 0;
  for (int k = longest_run_ - 1; k >= 0; --k) {
    const Chance longer = both(clean, clean_run_[k]);
    const bool fits = longer > draw;
    clean = fits ? longer : clean;
    symbols |= std::uint64_t{fits} << k;
  }
  return pam4_ ? 2 * symbols : symbols;
}

// Moves the symbol at `position` by `step` levels if it can, and returns the bits flipped.
int ErrorSource::push_level(std::uint64_t& word, int position, int step) const {
  const auto recode = [this](int value) { return gray_ ? value ^ value >> 1 : value; };
  const int sent = word >> position & 3;
  const int level = recode(swap_pair(sent)) + step;
  if (level < 0 || level > 3) return 0;
  const std::uint64_t flips = sent ^ swap_pair(recode(level));
  word ^= flips << position;
  return std::popcount(flips);
}

std::size_t ErrorSource::corrupt_from_next_event(std::span<std::uint64_t> bits, std::size_t count) {
  const int symbol_bits = pam4_ ? 2 : 1;
  std::size_t flipped = 0;
  while (clean_bits_ < count) {
    std::uint64_t& word = bits[clean_bits_ / 64];
    const int position = clean_bits_ % 64;
    int step = feedback_step_;
    int flips = 1;
    if (pam4_) {
      if (step == 0) step = random_.next() >> 63 ? 1 : -1;
      flips = push_level(word, position, step);
    } else {
      word ^= std::uint64_t{1} << position;
    }
    flipped += flips;
    clean_bits_ += symbol_bits;

    const bool fed_back = flips != 0 && random_.next() < feedback_;
    feedback_step_ = fed_back ? -step : 0;
    if (fed_back) continue;
    // After an error, `feedback_` alone decides the next symbol.
    clean_bits_ += (flips != 0 ? symbol_bits : 0) + draw_clean_bits();
  }
  clean_bits_ -= count;
  return flipped;
}

}  // namespace lemni::channel
