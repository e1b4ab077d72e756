// A link transfer packet: 16 flits, 2 credit bits and a 14-bit CRC.
#pragma once

#include <cstdint>

#include "lemni/link/crc.hpp"
#include "lemni/opa/flit.hpp"

namespace lemni::opa {

/// The polynomial of CRC-14/GSM, used as the other CRCs are: reflected, from ones, and inverted.
inline constexpr link::CrcCode kLtpCode{14, 0x2d01};

inline constexpr int kLtpBits = 1056;
inline constexpr int kLtpCycles = 4;
inline constexpr int kWordBits = kLtpBits / kLtpCycles;
/// What the line carries in a cycle.
using Word = Bits<kWordBits>;

struct LineWord {
  bool first = false;  ///< Of an LTP.
  Word word;
};

struct Ltp {
  static constexpr int kCreditAt = kLtpCycles * kBeatBits;
  static constexpr int kCrcAt = kCreditAt + 2;

  Bits<kLtpBits> bits;

  [[nodiscard]] Beat beat(int index) const { return part<kBeatBits>(index); }
  [[nodiscard]] Word word(int index) const { return part<kWordBits>(index); }
  [[nodiscard]] std::uint8_t credit() const { return bits.get(kCreditAt, 2); }
  void set_beat(int index, const Beat& beat) { bits.copy(index * kBeatBits, beat, 0, kBeatBits); }
  void set_word(int index, const Word& word) { bits.copy(index * kWordBits, word, 0, kWordBits); }

  /// Fills in what follows the flits.
  void seal(std::uint8_t credit_bits);
  [[nodiscard]] bool is_sound() const { return bits.get(kCrcAt, kLtpCode.width) == crc(); }
  /// What the CRC should be.
  [[nodiscard]] std::uint32_t crc() const;

 private:
  template <std::size_t N>
  [[nodiscard]] Bits<N> part(int index) const {
    Bits<N> result;
    result.copy(0, bits, index * N, N);
    return result;
  }
};

/// The credit bits of four LTPs, the first LTP's lowest.
struct CreditMessage {
  static constexpr unsigned kMostCount = 31;

  unsigned vl = 0;
  unsigned count = 0;  ///< Of beats.

  [[nodiscard]] constexpr std::uint8_t encode() const { return vl << 5 | count; }
  static constexpr CreditMessage decode(unsigned bits) { return {bits >> 5, bits & kMostCount}; }
};

}  // namespace lemni::opa
