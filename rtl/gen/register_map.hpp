#pragma once

#include <string>

namespace lemni::gen {

/// The text of docs/reference/registers.md.
std::string register_page();

}  // namespace lemni::gen
