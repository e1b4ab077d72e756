// Which clock each signal of an elaborated design belongs to, and where signals change clock.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tb/flow/synth/netlist.hpp"

namespace lemni::synth {

class Domains {
 public:
  /// The netlist must be unmapped, and outlive this object.
  explicit Domains(const Netlist& netlist);

  [[nodiscard]] const std::set<Bit>& clocks() const { return clocks_; }
  /// The clock of the registers that an input feeds or that feed an output, or kConstant.
  [[nodiscard]] Bit clock_of(const Port& port, std::size_t index) const;

  /// The first register of each ib_sync, and the memory of each ib_async_fifo.
  [[nodiscard]] const std::set<std::string>& synchronizers() const { return synchronizers_; }
  [[nodiscard]] const std::set<std::string>& queues() const { return queues_; }
  /// A sentence for each signal that changes clock anywhere else.
  [[nodiscard]] const std::set<std::string>& faults() const { return faults_; }

 private:
  void find_sources_and_sinks();
  void spread(Bits& domains, bool forward) const;
  void check_register(const Cell& cell);
  void check_boundary(const std::string& name, const Bits& bits, bool is_source);
  [[nodiscard]] std::string foreign_source(Bit bit, Bit clock) const;

  const Netlist& netlist_;
  std::set<Bit> clocks_;
  Bits launched_;  ///< For each bit, the clock of the register or memory that drives it.
  Bits from_;      ///< The clock of all registers behind it, through logic.
  Bits to_;        ///< The clock of all registers ahead of it.
  std::set<std::string> synchronizers_;
  std::set<std::string> queues_;
  std::set<std::string> faults_;
};

/// In an unmapped netlist, every other cell is one of Yosys's own.
inline bool is_vendor_cell(const Cell& cell) { return !cell.type.starts_with('$'); }

}  // namespace lemni::synth
