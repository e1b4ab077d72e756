// One entry of a capture file, whatever the file's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace lemni::capture {

inline constexpr std::uint64_t kNanosecondsPerSecond = 1'000'000'000;

enum class Kind : std::uint8_t {
  packet,        // LRH to VCRC
  flow_control,  // six bytes, LPCRC included, and perhaps padding
  other,         // not InfiniBand
  ethernet,      // a frame of any kind, RoCE or not
  cooked,        // the same under Linux's header in place of Ethernet's, as from `tcpdump -i any`
  cooked_v2,
  ip,  // the same from the IP header on
};

struct Record {
  Kind kind = Kind::packet;
  std::span<const std::uint8_t> bytes;
  std::size_t wire_length = 0;
  std::uint64_t time_ns = 0;  // since 1970
  unsigned direction = 0;     // the capturing port, 0 to 3; 0 where the format has none

  bool is_frame() const { return kind >= Kind::ethernet; }
  /// False if the capture's snap length cut the end off.
  bool is_whole() const { return bytes.size() == wire_length; }
};

}  // namespace lemni::capture
