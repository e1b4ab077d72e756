// A cable's EEPROM, as it is dumped to a file.
#pragma once

#include <string>

#include "lemni/mgmt/module.hpp"

namespace lemni::run {

/// Reads a binary dump, or one in hexadecimal. "-" is standard input. Throws
/// InputError, which names the file.
mgmt::Module read_module(const std::string& path);

}  // namespace lemni::run
