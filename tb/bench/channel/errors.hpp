#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lemni/common/random.hpp"

namespace lemni::channel {

enum class ErrorKind {
  random,  ///< every bit is wrong independently
  burst,   // NRZ behind a DFE: a wrong bit may make the next one wrong
  pam4,    // noise moves a symbol by one level, and a DFE may push the next one the other way
};

/// What the two bits of a PAM4 symbol hold. The earlier bit is the more significant.
enum class Pam4Bits {
  level,  ///< the level, 0 to 3, as on a SerDes word
  gray,   // its Gray code, as in a codeword
};

struct ErrorModel {
  ErrorKind kind = ErrorKind::random;
  /// Wrong bits over all bits, bursts included. For PAM4 it is counted after Gray decoding.
  double ber = 0;
  /// The chance that an error goes on into the next bit or symbol. Random errors ignore it.
  double propagation = 0;
  Pam4Bits pam4_bits = Pam4Bits::level;
};

/// Errors on one stream of bits, at a cost for each error and none for each bit. It draws with
/// integer arithmetic only, so a seed gives the same errors with any compiler and library.
class ErrorSource {
 public:
  /// Throws InputError if no such channel exists.
  ErrorSource(const ErrorModel& model, std::uint64_t seed);

  /// Corrupts the stream's next `count` bits (bit 0 of bits[0] first) and returns how many it
  /// flipped. PAM4 needs an even count.
  std::size_t corrupt(std::span<std::uint64_t> bits, std::size_t count) {
    if (clean_bits_ < count) return corrupt_from_next_event(bits, count);
    clean_bits_ -= count;
    return 0;
  }

 private:
  using Chance = std::uint64_t;  // a fraction of 2^64

  std::size_t corrupt_from_next_event(std::span<std::uint64_t> bits, std::size_t count);
  int push_level(std::uint64_t& word, int position, int step) const;
  std::uint64_t draw_clean_bits();

  Random random_;
  bool pam4_;
  bool gray_;
  Chance feedback_ = 0;
  std::array<Chance, 60> clean_run_{};  // [k]: no event in 2^k symbols
  int longest_run_ = 0;                 // the entries that are not zero
  std::uint64_t clean_bits_ = 0;        // before the next event
  int feedback_step_ = 0;               // the DFE's push on that event, or 0 if noise causes it
};

}  // namespace lemni::channel
