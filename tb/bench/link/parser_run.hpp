#pragma once

#include "tb/bench/link/report.hpp"
#include "tb/bench/link/traffic.hpp"

namespace lemni::cosim {

/// Sends the packets of a replay back to back through ib_parser, in lockstep with the model's
/// parser, and adds the outcome to the report.
void parse_in_rtl(const Replay& replay, Report& report);

}  // namespace lemni::cosim
