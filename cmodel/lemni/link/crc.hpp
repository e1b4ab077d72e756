// The link's three CRCs. All are reflected, start from all ones, are inverted at the end, and go on
// the wire least significant byte first.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lemni/link/types.hpp"

namespace lemni::link {

struct CrcCode {
  unsigned width;            // at most 32
  std::uint32_t polynomial;  // reflected, without its leading term

  constexpr std::uint32_t ones() const { return ~0u >> (32 - width); }
  /// The register after one more zero bit.
  constexpr std::uint32_t step(std::uint32_t state) const {
    return state >> 1 ^ (state & 1 ? polynomial : 0);
  }
  constexpr std::uint32_t step_back(std::uint32_t state) const {
    return state >> (width - 1) ? (state ^ polynomial) << 1 | 1 : state << 1;
  }
};
inline constexpr CrcCode kIcrcCode{32, 0xedb88320};
inline constexpr CrcCode kVcrcCode{16, 0xd008};  // also the LPCRC's
inline constexpr std::size_t kIcrcBytes = 4;
inline constexpr std::size_t kVcrcBytes = 2;
constexpr std::size_t crc_bytes(Lnh lnh) { return (is_raw(lnh) ? 0 : kIcrcBytes) + kVcrcBytes; }

template <class Word>
constexpr Word load_crc(std::span<const std::uint8_t> bytes) {
  Word crc = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof(Word); ++i) crc |= Word{bytes[i]} << 8 * i;
  return crc;
}

template <class Word>
constexpr void store_crc(Word crc, std::span<std::uint8_t> bytes) {
  for (std::size_t i = 0; i < sizeof(Word); ++i) bytes[i] = static_cast<std::uint8_t>(crc >> 8 * i);
}

/// Advances a bare CRC register: no start value, mask or inversion.
class CrcTables {
 public:
  explicit constexpr CrcTables(CrcCode code) {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      table_[0][byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table_[0][byte] = code.step(table_[0][byte]);
    }
    for (int n = 1; n < 8; ++n) {
      for (int byte = 0; byte < 256; ++byte) {
        table_[n][byte] = table_[n - 1][byte] >> 8 ^ table_[0][table_[n - 1][byte] & 0xff];
      }
    }
  }

  /// Takes the low `Bytes` bytes of `data`, least significant first.
  template <int Bytes>
  constexpr std::uint32_t advance(std::uint32_t state, std::uint64_t data) const {
    data ^= state;
    state = Bytes < 4 ? state >> 8 * (Bytes % 4) : 0;
#pragma GCC unroll 8
    for (int i = 0; i < Bytes; ++i) state ^= table_[Bytes - 1 - i][data >> 8 * i & 0xff];
    return state;
  }

  constexpr std::uint32_t advance(std::uint32_t state, std::span<const std::uint8_t> bytes) const {
    for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
      state = advance<8>(state, load_crc<std::uint64_t>(bytes));
    }
    for (const std::uint8_t byte : bytes) state = advance<1>(state, byte);
    return state;
  }

 private:
  std::uint32_t table_[8][256] = {};  // [n][b] is the register after byte b and n zero bytes
};
extern const CrcTables kIcrcTables, kVcrcTables;

/// The bits that switches and routers may change, which the ICRC takes as ones. They all lie in the
/// first kIcrcMaskBytes of a packet. The mask depends only on has_grh(lnh).
inline constexpr std::size_t kIcrcMaskBytes = 56;
using IcrcMask = std::array<std::uint8_t, kIcrcMaskBytes>;
extern const IcrcMask kIcrcMasks[2];
inline const IcrcMask& icrc_mask(Lnh lnh) { return kIcrcMasks[has_grh(lnh)]; }

std::uint16_t lpcrc(std::span<const std::uint8_t, 4> fields);

/// How the CRCs of a packet are computed. A processor that can run one can run those before it.
enum class CrcPath : std::uint8_t { tables, clmul128, clmul256 };
extern const CrcPath kFastestCrcPath;

struct CrcVerdict {
  bool icrc_ok = false;  // true for a raw packet
  bool vcrc_ok = false;

  bool ok() const { return icrc_ok && vcrc_ok; }
};

/// Both take a whole packet, and find the CRCs from its size rather than from LRH.PktLen.
/// Bytes too few to hold an LRH and the CRCs fail the check, and make fill_crcs() throw.
CrcVerdict check_crcs(std::span<const std::uint8_t> packet, CrcPath path = kFastestCrcPath);
void fill_crcs(std::span<std::uint8_t> packet, CrcPath path = kFastestCrcPath);

/// As a port does it, which differs only for a packet too short for its headers: a port masks by
/// position, so the mask can fall on that packet's ICRC. These need 10 bytes at least.
CrcVerdict check_crcs_as_port(std::span<const std::uint8_t> packet);
void fill_crcs_as_port(std::span<std::uint8_t> packet);

}  // namespace lemni::link
