#include "tb/flow/synth/domains.hpp"

#include <fmt/format.h>

namespace lemni::synth {
namespace {

constexpr Bit kNoClock = kConstant;
constexpr Bit kManyClocks = -1;

/// Returns whether `domain` changed.
bool merge(Bit& domain, Bit other) {
  if (other == kNoClock || domain == other || domain == kManyClocks) return false;
  domain = domain == kNoClock ? other : kManyClocks;
  return true;
}

/// A read port is logic: until memories are mapped, its register is a cell of its own.
bool is_clocked(const Cell& cell) {
  return !is_vendor_cell(cell) && cell.inputs.contains("CLK") && !cell.type.starts_with("$memrd");
}

bool is_logic(const Cell* cell) {
  return cell != nullptr && !is_vendor_cell(*cell) && !is_clocked(*cell);
}

bool is_synchronizer(const Cell& cell) {
  return cell.source.starts_with("ib_sync.sv:") && cell.name.ends_with("metastable_q");
}

bool is_queue(const Cell& cell) {
  return !cell.memory.empty() && cell.source.starts_with("ib_async_fifo.sv:");
}

Bit clock_pin(const Cell& cell) { return cell.inputs.at("CLK").at(0); }

Bits data_inputs(Cell cell) {
  cell.inputs.erase("CLK");
  Bits bits = cell.input_bits();
  std::erase_if(bits, [](Bit bit) { return bit <= kUndriven; });
  return bits;
}

}  // namespace

Domains::Domains(const Netlist& netlist)
    : netlist_(netlist), launched_(netlist.bit_count()), to_(netlist.bit_count()) {
  find_sources_and_sinks();
  from_ = launched_;
  spread(from_, true);
  spread(to_, false);
  for (const Cell& cell : netlist.cells) {
    if (is_clocked(cell)) check_register(cell);
    if (!is_vendor_cell(cell)) continue;
    for (const auto& [pin, bits] : cell.inputs) check_boundary(cell.name + "." + pin, bits, false);
    for (const auto& [pin, bits] : cell.outputs) check_boundary(cell.name + "." + pin, bits, true);
  }
  for (const Port& port : netlist.ports) check_boundary(port.name, port.bits, port.is_input);
}

void Domains::find_sources_and_sinks() {
  std::map<std::string, Bit> writers;
  for (const Cell& cell : netlist_.cells) {
    if (!is_clocked(cell)) continue;
    const Bit clock = clock_pin(cell);
    clocks_.insert(clock);
    for (const Bit bit : cell.output_bits()) launched_[bit] = clock;
    if (is_queue(cell)) {
      queues_.insert(cell.memory);
    } else if (!cell.memory.empty()) {
      merge(writers[cell.memory], clock);
    }
    if (is_synchronizer(cell)) continue;
    for (const Bit bit : data_inputs(cell)) merge(to_[bit], clock);
  }
  for (const Cell& cell : netlist_.cells) {
    if (!cell.type.starts_with("$memrd")) continue;
    for (const Bit bit : cell.output_bits()) launched_[bit] = writers[cell.memory];
  }
}

/// Takes every output of a cell to depend on every input, which can only err towards a fault.
void Domains::spread(Bits& domains, bool forward) const {
  struct Gate {
    Bits targets;
    Bit domain = kNoClock;
  };
  std::vector<Gate> gates;
  std::vector<std::vector<std::size_t>> fed(domains.size());
  for (const Cell& cell : netlist_.cells) {
    if (!is_logic(&cell)) continue;
    for (const Bit bit : forward ? cell.input_bits() : cell.output_bits()) {
      fed[bit].push_back(gates.size());
    }
    gates.push_back({forward ? cell.output_bits() : cell.input_bits()});
  }
  Bits pending;
  for (Bit bit = kUndriven + 1; bit < std::ssize(domains); ++bit) {
    if (domains[bit] != kNoClock) pending.push_back(bit);
  }
  while (!pending.empty()) {
    const Bit bit = pending.back();
    pending.pop_back();
    for (const std::size_t index : fed[bit]) {
      Gate& gate = gates[index];
      if (!merge(gate.domain, domains[bit])) continue;
      for (const Bit target : gate.targets) {
        if (target > kUndriven && merge(domains[target], gate.domain)) pending.push_back(target);
      }
    }
  }
}

void Domains::check_register(const Cell& cell) {
  const std::string name =
      cell.memory.empty() ? cell.name.substr(cell.name.rfind('$') + 1) : cell.memory;
  if (is_synchronizer(cell)) synchronizers_.insert(name);
  const Bit clock = clock_pin(cell);
  for (const Bit bit : data_inputs(cell)) {
    if (is_synchronizer(cell)) {
      if (!is_logic(netlist_.driver(bit))) continue;
      faults_.insert(name + " takes the output of logic, whose glitches it can catch");
    } else {
      if (from_[bit] == kNoClock || from_[bit] == clock) continue;
      faults_.insert(fmt::format("{} on {} takes {}", name, netlist_.name_of(clock),
                                 foreign_source(bit, clock)));
    }
    return;
  }
}

void Domains::check_boundary(const std::string& name, const Bits& bits, bool is_source) {
  for (const Bit bit : bits) {
    if ((is_source ? to_ : from_)[bit] != kManyClocks) continue;
    faults_.insert(name + (is_source ? " feeds" : " depends on") + " registers of several clocks");
  }
}

std::string Domains::foreign_source(Bit bit, Bit clock) const {
  std::set<const Cell*> seen;
  for (Bits pending{bit}; !pending.empty();) {
    bit = pending.back();
    pending.pop_back();
    if (from_[bit] == kNoClock || from_[bit] == clock) continue;
    const Cell* cell = netlist_.driver(bit);
    if (launched_[bit] == kManyClocks) return cell->memory + ", which several clocks write";
    if (launched_[bit] != kNoClock && launched_[bit] != clock) {
      return fmt::format("{} from {}", cell->memory.empty() ? netlist_.name_of(bit) : cell->memory,
                         netlist_.name_of(launched_[bit]));
    }
    if (!seen.insert(cell).second) continue;
    for (const Bit input : cell->input_bits()) pending.push_back(input);
  }
  throw std::logic_error("a signal has a clock but no source");
}

Bit Domains::clock_of(const Port& port, std::size_t index) const {
  return std::max(kNoClock, (port.is_input ? to_ : from_)[port.bits[index]]);
}

}  // namespace lemni::synth
