#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tb/bench/harness/mismatch.hpp"
#include "tb/bench/harness/plugin.hpp"
#include "tb/flow/design/design.hpp"

class VerilatedScope;

namespace lemni::tb {

/// A port of the running RTL: little-endian bytes, with bit 0 lowest.
struct Signal {
  std::uint8_t* bytes = nullptr;
  int bits = 0;

  /// Up to 64 bits.
  [[nodiscard]] std::uint64_t get(int position, int length) const;
  void set(int position, int length, std::uint64_t value) const;
  /// The whole of a port of up to 64 bits.
  [[nodiscard]] std::uint64_t get() const { return get(0, bits); }
  void set(std::uint64_t value) const {
    if (bits > 8) return set(0, bits, value);
    *bytes = value & ((1U << bits) - 1);
  }
};

/// One instance of a design, compiled on demand. Its inputs start at zero, and all its state at
/// random.
class Simulator {
 public:
  explicit Simulator(const Design& design, std::uint64_t seed = 1);
  ~Simulator();

  /// Throws AssertionFailure, unless a reset of the top is high: the rest may not have seen it yet.
  void eval();
  [[nodiscard]] bool is_netlist() const { return is_netlist_; }

  /// A port of the top, or an output of the instance at path `block`.
  [[nodiscard]] Signal signal(const std::string& name, const std::string& block = "") const;
  /// The names of the ports that end in `suffix`.
  [[nodiscard]] std::vector<std::string> ports(const std::string& block,
                                               const std::string& suffix) const;
  [[nodiscard]] std::string module_of(const std::string& block) const;

  /// Wakes the design's fault of this index.
  void plant(int fault);
  void open_waveform(const std::filesystem::path& path) { plugin_->open_waveform(path.c_str()); }
  void dump(std::uint64_t picoseconds) { plugin_->dump(picoseconds); }

 private:
  [[nodiscard]] const VerilatedScope& scope(const std::string& block) const;
  void count_cycle();
  void report_assertion(const std::string& words) const;

  std::string top_;
  bool is_netlist_ = false;
  std::unique_ptr<VerilatedContext> context_;
  std::unique_ptr<Plugin> plugin_;
  const std::uint8_t* clock_ = nullptr;
  const std::uint8_t* reset_ = nullptr;
  bool clock_was_high_ = false;
  std::uint64_t cycles_ = 0;  ///< Edges of clk_i since the first reset ended.
};

}  // namespace lemni::tb
