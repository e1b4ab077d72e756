#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tb/flow/design/design.hpp"

namespace lemni::tb {

/// The names of the modules that can be a top.
std::vector<std::string> block_names();

/// Reads settings such as "BYTES=32" or "widths=0x3" into a design for `top`.
Design design_from_settings(const std::string& top, const std::vector<std::string>& settings);

/// Writes a design's sources, `files.f`, its FuseSoC core and its constraints, and returns the
/// names of the sources. It replaces an earlier export, but throws InputError rather than overwrite
/// a file that is not one's own.
std::vector<std::string> export_design(Design design, const std::filesystem::path& folder,
                                       std::optional<double> core_mhz = {});

}  // namespace lemni::tb
