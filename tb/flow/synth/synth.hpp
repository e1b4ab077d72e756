// The job of `lemni synth`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tb/flow/design/design.hpp"
#include "tb/flow/synth/report.hpp"

namespace lemni::synth {

struct Options {
  tb::Design design;
  /// "xcup", "ecp5" or "asic"; or "rtl", which only checks crossings and constraints.
  std::string target = "xcup";
  /// With it, a slower clock is a failure. A board has rates of its own.
  std::optional<double> mhz;
  std::filesystem::path liberty;  ///< By default, Debian's osu018.
  std::filesystem::path folder;   ///< Keeps sources, logs, netlists and a bitstream.
  int seed = 1;                   ///< Of the placer.
  int ends = 8;
};

/// Throws InputError for a missing tool, an illegal parameter, and a design that a tool refuses.
Report synthesize(const Options& options);

/// The design's UltraScale+ netlist as Verilog that can be simulated, kept with compiled designs.
std::string mapped_netlist(const tb::Design& design);

}  // namespace lemni::synth
