// The tools that compile RTL, and where their results are kept.
#pragma once

#include <filesystem>
#include <string>

namespace lemni::tb {

/// Where Verilated designs are kept: $LEMNI_CACHE, the build folder or the user's cache.
std::filesystem::path design_cache();
std::filesystem::path verilator_root();
std::string cxx_compiler();

/// Texts that differ between any two versions of the tool, for the keys of caches.
std::string verilator_version();
std::string cxx_compiler_version();

}  // namespace lemni::tb
