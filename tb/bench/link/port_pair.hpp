#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "lemni/top/port_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tb/bench/link/cable.hpp"
#include "tb/bench/link/register_master.hpp"

namespace lemni::cosim {

tb::Design port_design(const top::PortShape& shape);

/// Two ports on a cable, each the RTL in lockstep with its twin, out of reset.
class PortPair {
 public:
  struct Port {
    Port(const tb::Design& design, const top::PortShape& shape, std::uint64_t seed)
        : twin(shape), bench(design, twin, seed) {}

    top::PortTwin twin;
    tb::Lockstep bench;
    RegisterMaster registers;
  };

  /// The second port's clocks are `ppm` faster than the first's.
  PortPair(const tb::Design& design, const top::PortShape& shape, double ppm, std::uint64_t seed);

  Port& operator[](int end) { return ports_[end]; }
  Cable& cable() { return cable_; }

  /// Called before each core edge of an end, to set the inputs of its twin.
  std::function<void(int end)> before_edge = [](int /*end*/) {};

  /// The next core edge of either end. Throws tb::Mismatch.
  void step();
  [[nodiscard]] int last_stepped() const { return last_stepped_; }
  /// Of the first port, since reset.
  [[nodiscard]] std::uint64_t cycles() const { return ports_[0].bench.cycles_compared(); }

  /// These step until the access is over. A counter is read whole.
  void write(int end, const mgmt::Register& target, std::uint32_t value, int index = 0);
  std::uint64_t read(int end, const mgmt::Register& target, int index = 0);

 private:
  Plug plug(int end, const phy::PhyShape& shape, double ppm);
  void finish_access(int end);
  [[nodiscard]] std::uint64_t picoseconds() const;

  std::array<Port, 2> ports_;
  Cable cable_;
  int last_stepped_ = 0;
};

}  // namespace lemni::cosim
