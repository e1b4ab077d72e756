// Eight 10-bit symbols, to and from two runs of 40 bits, in one vector register.
#pragma once

#include <cstdint>
#include <cstring>

#include "lemni/common/galois.hpp"

namespace lemni::phy {

/// Two quads of symbols: each either packed into the low 40 bits, or spread over four half-words.
using QuadPair = std::uint64_t __attribute__((vector_size(16)));
inline constexpr int kQuadBytes = 5;

inline QuadPair load_quads(const gf::Symbol* symbols) {
  QuadPair spread;
  std::memcpy(&spread, symbols, sizeof spread);
  return spread;
}

inline QuadPair pack_quads(QuadPair spread) {
  constexpr std::uint64_t kEven = 0x3ff'0000'03ff;
  const QuadPair pairs = (spread & kEven) | (spread >> 6 & kEven << 10);
  return (pairs & 0xfffff) | pairs >> 32 << 20;
}

/// Ignores the bits above the 40.
inline QuadPair spread_quads(QuadPair packed) {
  constexpr std::uint64_t kEven = 0x3ff'0000'03ff;
  const QuadPair pairs = (packed & 0xfffff) | packed >> 20 << 32;
  return (pairs & kEven) | (pairs << 6 & kEven << 16);
}

}  // namespace lemni::phy
