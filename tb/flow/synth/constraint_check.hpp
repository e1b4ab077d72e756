#pragma once

#include <string>
#include <vector>

#include "tb/flow/export/constraints.hpp"
#include "tb/flow/synth/domains.hpp"

namespace lemni::synth {

/// A sentence for each name in the XDC, SDC and LPF files that the netlist lacks, and, format by
/// format, for each clock, crossing and pin of a board that they leave out.
std::vector<std::string> check_constraints(const tb::TextFiles& files, const Netlist& netlist,
                                           const Domains& domains, bool is_board);

}  // namespace lemni::synth
