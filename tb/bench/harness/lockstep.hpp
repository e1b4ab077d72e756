// Runs a block's RTL beside its twin, and compares on every cycle each output of the block, and of
// the blocks inside it that the twin lists.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lemni/common/pins.hpp"
#include "tb/bench/harness/binding.hpp"
#include "tb/bench/harness/quick_compare.hpp"
#include "tb/bench/harness/simulator.hpp"

namespace lemni::tb {

/// A clock input of the top, or some bits of a vector of them.
struct Clock {
  Signal signal;
  std::uint64_t bits = 1;
};

/// A clock whose registers the twin advances without settle(), and the one input that they take.
struct Domain {
  Clock clock;
  const Binding* input = nullptr;
};

class Lockstep {
 public:
  /// The twin must outlive this object, and stay where it is.
  template <class Twin>
  Lockstep(const Design& design, Twin& twin, std::uint64_t seed = 1) : rtl_(design, seed) {
    if constexpr (requires { twin.settle(); }) settle_ = [&twin] { twin.settle(); };
    if constexpr (requires { twin.clock(); }) clock_ = [&twin] { twin.clock(); };
    Pins pins;
    twin.pins(pins);
    bind(pins.all(), rtl_.is_netlist());
  }

  /// Holds rst_i for some cycles. Comparison starts when the first reset ends.
  void reset(int cycles = 4);

  /// Gives both sides the twin's inputs, compares, and makes an edge of clk_i. Throws Mismatch.
  /// The twin's new outputs are compared by the next cycle() or check().
  void cycle();

  /// The first half of a cycle alone: for combinational blocks, and after the last edge.
  void check();

  [[nodiscard]] Clock clock(const std::string& name, std::uint64_t bits = ~std::uint64_t{0}) const {
    return {rtl_.signal(name), bits};
  }
  /// An edge of another clock, on which `clock_twin` advances the twin. It compares nothing.
  void edge(const Clock& clock, const std::function<void()>& clock_twin);

  [[nodiscard]] Domain domain(const std::string& clock_name, const std::string& input = "") const;
  /// A cheaper edge, for SerDes clocks.
  void edge(const Domain& domain, const std::function<void()>& clock_twin);

  /// Writes the next cycles to a waveform. The design must have been built with one.
  void record(const std::filesystem::path& waveform, std::uint64_t cycles);
  /// When the next edge happens, for the waveform. Without this, edges are 2 ns apart.
  void set_time(std::uint64_t picoseconds) { next_edge_ = picoseconds; }

  /// From now on, adds up the time that the RTL takes, and that of twins and comparison.
  void profile() { profiling_ = true; }
  [[nodiscard]] double rtl_seconds() const { return rtl_seconds_; }
  [[nodiscard]] double twin_seconds() const { return all_seconds_ - rtl_seconds_; }

  [[nodiscard]] Simulator& rtl() { return rtl_; }
  [[nodiscard]] std::uint64_t cycles_compared() const { return cycles_; }
  [[nodiscard]] std::size_t outputs_compared() const { return outputs_.size(); }

 private:
  void bind(std::vector<Pin> pins, bool top_only);
  void require_all_ports(const std::vector<Pin>& pins) const;
  void apply_inputs();
  void rise(const Clock& clock, const std::function<void()>& clock_twin);
  void eval_between_edges();
  void eval_at(std::uint64_t picoseconds);
  /// The modules round an instance, any of which may have wired it wrongly.
  [[nodiscard]] std::string surroundings(std::string block) const;
  void throw_any_mismatch() const;

  Simulator rtl_;
  std::function<void()> settle_ = [] {};
  std::function<void()> clock_ = [] {};
  std::vector<Binding> inputs_;
  std::vector<Binding> outputs_;
  QuickCompare comparison_;
  std::vector<Pin> input_pins_;
  std::vector<Pin> output_pins_;
  Clock core_clock_;
  Clock last_risen_;
  bool* reset_ = nullptr;
  bool comparing_ = false;
  std::uint64_t recording_until_ = 0;
  std::uint64_t cycles_ = 0;
  std::uint64_t dumped_ = 0;
  std::uint64_t next_edge_ = 0;
  bool profiling_ = false;
  double rtl_seconds_ = 0;
  double all_seconds_ = 0;
};

}  // namespace lemni::tb
