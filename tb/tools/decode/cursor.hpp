// Appends text to a buffer that is known to have room. A general formatter would take several times
// as long as parsing a packet and checking its CRCs.
#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "cmodel/runtime/capture/record.hpp"
#include "lemni/roce/headers.hpp"

namespace lemni::decode {

struct Padded {
  std::uint64_t value;
  int width;
  char fill = ' ';
};

struct Hex {
  std::uint64_t value;
  unsigned bits;
};

struct Seconds {
  std::uint64_t nanoseconds;
  int width = 1;  // before the point
};

struct Dotted {
  std::uint32_t ipv4;
};

/// Whether a field of header H is an IPv4 address.
template <class H>
constexpr bool is_dotted(unsigned bits) {
  return std::is_same_v<H, roce::Ipv4> && bits == 32;
}

/// A CRC as Wireshark shows it, in the order of the wire.
inline Hex wire_order(std::span<const std::uint8_t> bytes) {
  Hex hex{0, 8 * static_cast<unsigned>(bytes.size())};
  for (const std::uint8_t byte : bytes) hex.value = hex.value << 8 | byte;
  return hex;
}

class Cursor {
 public:
  explicit Cursor(char* start) : end_(start) {}

  char* end() const { return end_; }

  Cursor& operator<<(std::string_view text) {
    std::memcpy(end_, text.data(), text.size());
    end_ += text.size();
    return *this;
  }

  template <std::unsigned_integral Number>
  Cursor& operator<<(Number number) {
    end_ = std::to_chars(end_, end_ + kMaxDigits, +number).ptr;
    return *this;
  }

  Cursor& operator<<(Padded number) {
    int padding = number.width - 1;
    for (std::uint64_t limit = 10; padding > 0 && number.value >= limit; limit *= 10) --padding;
    std::memset(end_, number.fill, kMaxDigits);  // a fixed size is quicker; the rest is overwritten
    end_ += padding;
    return *this << number.value;
  }

  Cursor& operator<<(Hex number) {
    *this << "0x";
    for (int digit = (number.bits + 3) / 4; digit-- > 0;) {
      *end_++ = "0123456789abcdef"[number.value >> 4 * digit & 15];
    }
    return *this;
  }

  Cursor& operator<<(Seconds time) {
    return *this << Padded{time.nanoseconds / capture::kNanosecondsPerSecond, time.width} << "."
                 << Padded{time.nanoseconds % capture::kNanosecondsPerSecond, 9, '0'};
  }

  Cursor& operator<<(const link::Gid& gid) {
    end_ = write_gid(end_, gid);
    return *this;
  }

  Cursor& operator<<(Dotted address) {
    for (int shift = 24; shift >= 0; shift -= 8) {
      *this << (address.ipv4 >> shift & 0xff) << (shift == 0 ? "" : ".");
    }
    return *this;
  }

  Cursor& operator<<(roce::Mac mac) {
    for (int digit = 11; digit >= 0; --digit) {
      *end_++ = "0123456789abcdef"[mac.value >> 4 * digit & 15];
      if (digit % 2 == 0 && digit != 0) *end_++ = ':';
    }
    return *this;
  }

 private:
  static constexpr int kMaxDigits = 20;

  /// As RFC 5952 writes an IPv6 address: the first longest run of two or more zeros becomes "::".
  static char* write_gid(char* out, const link::Gid& gid) {
    const auto group = [&](int i) { return unsigned{gid[2 * i]} << 8 | gid[2 * i + 1]; };
    int gap_end = -1;
    int gap_length = 1;
    for (int i = 0, zeros = 0; i < 8; ++i) {
      zeros = group(i) == 0 ? zeros + 1 : 0;
      if (zeros <= gap_length) continue;
      gap_length = zeros;
      gap_end = i + 1;
    }
    for (int i = 0; i < 8; ++i) {
      if (i == gap_end - gap_length) {
        out = std::copy_n("::", 2, out);
        i = gap_end - 1;
        continue;
      }
      if (i != 0 && i != gap_end) *out++ = ':';
      out = std::to_chars(out, out + 4, group(i), 16).ptr;
    }
    return out;
  }

  char* end_;
};

}  // namespace lemni::decode
