// The rules that a packet can break on its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lemni/check/reporter.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::check {

enum class Framing : std::uint8_t {
  good,       ///< The headers that are present, up to the BTH at least, can be believed.
  too_short,  ///< A snap length left less than that.
  broken,
};

/// Sizes and CRCs.
Framing check_framing(std::span<const std::uint8_t> bytes, std::size_t wire_length,
                      const link::Packet& packet, Reporter& report);

/// Of a packet with transport headers, from LRH.PktLen. Negative if that leaves no room for them.
int payload_bytes(const link::Packet& packet);

/// Fields that contradict each other or the payload's size. True if none does.
bool check_fields(const link::Packet& packet, int payload, Reporter& report);

}  // namespace lemni::check
