// Picks the lines of a topology out of a file, which may be the log of a whole terminal session.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace lemni::fabric {

enum class LineKind : std::uint8_t {
  // ibnetdiscover, whose form ibsim's net files extend.
  origin,    ///< # Initiated from node ...
  setting,   ///< vendid=0x2c9
  node,      ///< Switch 36 "name"
  cable,     ///< [1] "name"[1]
  port_row,  ///< A line of ibnetdiscover -p.
  // iblinkinfo.
  link_heading,  ///< CA: node1 HCA-1:
  link_row,
  // No part of the topology.
  comment,
  warning,
  prompt,
  unknown,
};

/// Calls `read` with each line of the topology, put together again if the terminal wrapped it.
/// Throws InputError at a line that may be a damaged one of them. That error, and any from `read`,
/// is given the file's name and the line's number.
void for_each_listing_line(std::string_view text, std::string_view file,
                           const std::function<void(LineKind, std::string_view, int number)>& read);

}  // namespace lemni::fabric
