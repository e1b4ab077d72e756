// Both CRCs of a packet in one pass of carry-less multiplication.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"

namespace lemni::link {

/// Both registers before their final inversion.
struct CrcRegisters {
  std::uint32_t icrc, vcrc;
};

#ifdef __x86_64__
inline constexpr std::size_t kGlobalBth = kWireBytes<Lrh> + kWireBytes<Grh>;

/// Folding reads all the masked bytes at once, so they must be there.
constexpr std::size_t least_to_fold(Lnh lnh) { return has_grh(lnh) ? kGlobalBth + 8 : 16; }

/// `covered` starts at the LRH, and `path` is not the tables.
CrcRegisters fold(std::span<const std::uint8_t> covered, Lnh lnh, CrcPath path);
#endif

}  // namespace lemni::link
