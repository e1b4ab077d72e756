#pragma once

#include <string>

#include "tb/flow/export/constraints.hpp"

namespace lemni::tb {

/// The FuseSoC core `lemni:ib:TOP` of an export.
std::string fusesoc_core(const std::string& top, const Sources& sources,
                         const TextFiles& constraints);

}  // namespace lemni::tb
