// Omni-Path's unit of transfer: 64 bits and a type bit. docs/reference/opa.md has the formats.
#pragma once

#include <cstdint>

#include "lemni/common/bits.hpp"

namespace lemni::opa {

inline constexpr int kFlitBits = 65;
inline constexpr int kBeatFlits = 4;
inline constexpr int kBeatBits = kBeatFlits * kFlitBits;
inline constexpr int kMaxVls = 8;

enum class FlitKind { idle, marker, null, reserved, tail, head, body };

/// What a null LTP says. LTPs other than null ones are counted from 0.
struct Notice {
  bool request = false;        ///< Its sender wants a replay
  std::uint16_t expected = 0;  ///< from this LTP on.
  std::uint16_t next = 0;      ///< The LTP that follows it.
};

struct Flit {
  static constexpr int kScAt = 52;

  bool is_body = false;
  std::uint64_t data = 0;

  static constexpr Flit body(std::uint64_t data) { return {true, data}; }
  /// The header's service channel becomes the VL.
  static constexpr Flit head(std::uint64_t data, unsigned vl) {
    set_bits(&data, kScAt, 5, vl);
    return {false, data | 1ULL << 63};
  }
  static constexpr Flit tail(std::uint64_t data) {
    return {false, (data & low_mask(62)) | 1ULL << 62};
  }
  /// The command that resumes a VL's packet.
  static constexpr Flit marker(unsigned vl) { return {false, 1ULL << 60 | vl}; }
  static constexpr Flit null(const Notice& notice) {
    return {false, 2ULL << 60 | std::uint64_t{notice.request} << 32 |
                       std::uint64_t{notice.expected} << 16 | notice.next};
  }

  [[nodiscard]] constexpr FlitKind kind() const {
    if (is_body) return FlitKind::body;
    if (data >> 63 != 0) return FlitKind::head;
    return data >> 62 != 0 ? FlitKind::tail : static_cast<FlitKind>(data >> 60);
  }
  /// Of a head or a marker.
  [[nodiscard]] constexpr unsigned vl() const {
    return (kind() == FlitKind::head ? data >> kScAt : data) % kMaxVls;
  }
  [[nodiscard]] constexpr Notice notice() const {
    return {(data >> 32 & 1) != 0, static_cast<std::uint16_t>(data >> 16),
            static_cast<std::uint16_t>(data)};
  }
};

/// The flits of one cycle. All zeros are four idle flits.
using Beat = Bits<kBeatBits>;

template <std::size_t N>
constexpr Flit flit_at(const Bits<N>& flits, int index) {
  return {flits.get(index * kFlitBits + 64) != 0, flits.get(index * kFlitBits, 64)};
}

template <std::size_t N>
constexpr void set_flit(Bits<N>& flits, int index, const Flit& flit) {
  flits.set(index * kFlitBits, 64, flit.data);
  flits.set(index * kFlitBits + 64, 1, flit.is_body);
}

constexpr Beat control_beat(const Flit& flit) {
  Beat beat;
  set_flit(beat, 0, flit);
  return beat;
}

}  // namespace lemni::opa
