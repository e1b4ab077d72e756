// A module's EEPROM as ethtool, sfputil, hexdump, xxd, od or i2cdump prints it, or as plain hex.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lemni::run {

/// The lower 128 bytes, then the upper 128 of each page, with zeros for a page that is left out.
/// An InputError names `path`, and the line if one is at fault.
std::vector<std::uint8_t> parse_hex_dump(const std::string& path, std::string_view text);

}  // namespace lemni::run
