#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rtl/gen/network_module.hpp"

namespace lemni::tb {

/// A bug to plant: in `module`, the expression `original` becomes `faulty`.
struct Fault {
  std::string module;
  std::string original;
  std::string faulty;
};

/// A module of rtl/ with values for its parameters, and how to build it.
struct Design {
  std::string top;
  std::map<std::string, std::int64_t> parameters = {};
  gen::NetworkForm networks = gen::NetworkForm::rows;
  /// All are built in, and each sleeps until Simulator::plant wakes it.
  std::vector<Fault> faults = {};
  /// Verilog from a synthesizer, to simulate in the place of rtl/. Only the top's own outputs are
  /// compared, and inputs that the twin does not list are left to Simulator::signal.
  std::string netlist = {};
  bool waveform = false;
  /// Spend compile time for simulation speed.
  bool optimize = false;
};

}  // namespace lemni::tb
