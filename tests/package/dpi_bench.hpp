// SystemVerilog that uses lemni_pkg, run by Verilator inside this process.
#pragma once

#include <string>

#include "cmodel/os/system.hpp"
#include "tb/bench/harness/simulator.hpp"

namespace lemni::test {

inline tb::Design with_dpi(const std::string& top, const std::string& text) {
  tb::Design design{top};
  for (const char* name : {"lemni_pkg.sv", "lemni_scoreboard.sv", "lemni_packet_scoreboard.sv"}) {
    design.netlist += os::read_file(os::source_root() / "cmodel/bindings/lemni/dpi" / name);
  }
  design.netlist += text;
  return design;
}

inline void tick(tb::Simulator& bench, const tb::Signal& clock) {
  clock.set(0);
  bench.eval();
  clock.set(1);
  bench.eval();
}

}  // namespace lemni::test
