// The top module of a flat netlist, as Yosys writes it in JSON.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace lemni::synth {

/// A wire of one bit, by Yosys's number for it.
using Bit = int;
inline constexpr Bit kConstant = 0;
inline constexpr Bit kUndriven = 1;
using Bits = std::vector<Bit>;

struct Cell {
  std::string name;
  std::string type;
  std::string source;  ///< File and line. For a port of a memory, those of the memory.
  std::string memory;  ///< The name of the memory that it is a port of.
  std::map<std::string, Bits> inputs;
  std::map<std::string, Bits> outputs;

  [[nodiscard]] Bits input_bits() const;
  [[nodiscard]] Bits output_bits() const;
};

struct Port {
  std::string name;
  bool is_input;
  Bits bits;

  /// "data_i[3]", or the bare name of a port of one bit.
  [[nodiscard]] std::string bit_name(std::size_t index) const;
};

class Netlist {
 public:
  explicit Netlist(const std::filesystem::path& json);
  Netlist(const Netlist&) = delete;
  Netlist& operator=(const Netlist&) = delete;

  std::vector<Port> ports;
  std::vector<Cell> cells;

  [[nodiscard]] std::size_t bit_count() const { return drivers_.size(); }
  /// Null for an input or a constant.
  [[nodiscard]] const Cell* driver(Bit bit) const { return drivers_[bit]; }
  /// Of all the names that a bit has in the RTL, the one nearest its driver. Empty if it has none.
  [[nodiscard]] std::string name_of(Bit bit) const;
  /// The register or the memory of the RTL that a cell is part of.
  [[nodiscard]] std::string name_of(const Cell& cell) const;
  /// By any of its names. kConstant if there is no such bit.
  [[nodiscard]] Bit find(const std::string& name) const;

 private:
  struct Net {
    Bits bits;
    int offset;
  };
  struct Alias {
    const std::string* net = nullptr;
    int index = 0;
    int rank = -1;
  };

  void choose_names();

  std::unordered_map<std::string, Net> nets_;
  std::vector<const Cell*> drivers_;
  std::vector<Alias> names_;
};

/// "u_a.g_lane[2].data_q[7]" becomes "u_a.g_lane.data_q": one name for all bits and all lanes.
std::string without_indices(const std::string& name);

}  // namespace lemni::synth
