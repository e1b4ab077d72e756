#pragma once

#include <filesystem>

#include "tb/flow/design/design.hpp"

namespace lemni::tb {

/// Where designs built for coverage leave their counts: $LEMNI_COVERAGE, or empty for no coverage.
std::filesystem::path coverage_folder();

/// Verilates a design, with all lint warnings on, and compiles it to a shared library. Libraries
/// are kept by the fingerprint of all that went into them.
std::filesystem::path compile(const Design& design);

}  // namespace lemni::tb
