// Each block checks its own parameters, but Verilator reports that only once it has unrolled the
// whole design, which for a mistyped size takes minutes and gigabytes. So a value that no block
// takes is refused by its parameter's name, and the exact rules stay in the RTL.
#pragma once

#include "lemni/common/parameters.hpp"

namespace lemni::tb {

/// Throws InputError.
void refuse_absurd_values(const Parameters& parameters);

}  // namespace lemni::tb
