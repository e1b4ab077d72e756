#pragma once

#include <map>
#include <optional>
#include <string>

#include "tb/flow/design/sources.hpp"

namespace lemni::tb {

/// Texts by file name.
using TextFiles = std::map<std::string, std::string>;

/// Whether constraints/ has the pins of this top.
bool is_board(const std::string& top);

/// The files of constraints/ that a design needs, less the lines for clocks and crossing cells that
/// it lacks. Clock rates follow the top's parameters, or `core_mhz`.
TextFiles constraints_of(const Design& design, const Sources& sources,
                         std::optional<double> core_mhz = {});

}  // namespace lemni::tb
