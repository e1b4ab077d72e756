// The job of `lemni cosim`: traffic both ways between two ports, from reset until every credit is
// back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lemni/phy/link_mode.hpp"
#include "tb/bench/channel/errors.hpp"
#include "tb/bench/link/report.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::cosim {

struct RunOptions {
  phy::Mode mode;
  std::optional<int> bytes;  ///< The datapath; by default the one that suits the mode.
  int vls = 4;

  std::optional<double> ber;  ///< By default, as much noise as the FEC removes with ease.
  channel::ErrorKind errors = channel::ErrorKind::random;
  double ppm = 100;
  std::optional<int> lose_lane;  ///< It goes dead, both ways, once half of the packets are sent.

  std::uint64_t seed = 1;
  std::uint64_t packets = 10'000;  ///< Of both directions together.
  std::optional<int> payload;
  double backpressure = 0.1;
  std::string replay;

  std::string pcap;
  std::string fst;
  std::uint64_t fst_from_cycle = 0;
  std::uint64_t fst_cycles = 10'000;  ///< Each takes some kilobytes.
  int fst_port = 0;
  bool profile = false;

  bool netlist = false;  ///< Simulate what synthesis makes of the RTL.
  gen::NetworkForm networks = gen::NetworkForm::rows;
  std::vector<tb::Fault> faults;
  std::optional<int> planted;  ///< The one of `faults` to wake, in both ports.
};

/// A mismatch ends the run and is in the report. Throws InputError for impossible options.
Report run_link(const RunOptions& options);

}  // namespace lemni::cosim
