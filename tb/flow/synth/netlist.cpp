#include "tb/flow/synth/netlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "cmodel/os/system.hpp"
#include "tb/flow/synth/yosys_json.hpp"

namespace lemni::synth {
namespace {

/// How Yosys starts the name of a register that it moved across a memory.
constexpr std::string_view kMemoryRegister = "$\\";

Bits bits_in(const nlohmann::json& list) {
  Bits bits;
  for (const auto& bit : list) {
    bits.push_back(bit.is_number() ? bit.get<Bit>() : bit == "x" ? kUndriven : kConstant);
  }
  return bits;
}

Bits joined(const std::map<std::string, Bits>& pins) {
  Bits all;
  for (const auto& [name, bits] : pins) all.insert(all.end(), bits.begin(), bits.end());
  return all;
}

Cell cell_in(const nlohmann::json& module, const std::string& name, const nlohmann::json& entry) {
  Cell cell{name, entry.at("type"), entry.at("attributes").value("src", "")};
  if (cell.type.starts_with("$mem")) {
    cell.memory = entry.at("parameters").at("MEMID").get<std::string>().substr(1);
    if (module.contains("memories") && module["memories"].contains(cell.memory)) {
      cell.source = module["memories"][cell.memory].at("attributes").value("src", "");
    }
  }
  for (const auto& [pin, bits] : entry.at("connections").items()) {
    (entry.at("port_directions").at(pin) == "input" ? cell.inputs : cell.outputs)[pin] =
        bits_in(bits);
  }
  return cell;
}

/// A register's own name beats an output's, which beats a wire's and an input's. Depth breaks ties.
int rank_of(const std::string& name) {
  const int kind = name.ends_with("_q")   ? 3
                   : name.ends_with("_o") ? 2
                   : name.ends_with("_i") ? 0
                                          : 1;
  const int depth = static_cast<int>(std::ranges::count(name, '.'));
  return 100 * kind + (kind >= 2 ? depth : 99 - depth);
}

}  // namespace

Bits Cell::input_bits() const { return joined(inputs); }
Bits Cell::output_bits() const { return joined(outputs); }

std::string Port::bit_name(std::size_t index) const {
  return bits.size() == 1 ? name : fmt::format("{}[{}]", name, index);
}

Netlist::Netlist(const std::filesystem::path& json) {
  nlohmann::json design = nlohmann::json::parse(os::read_file(json));
  const nlohmann::json& module = top_module(design);
  Bit last = kUndriven;
  for (const auto& [name, net] : module.at("netnames").items()) {
    const Net& added = nets_[name] = {bits_in(net.at("bits")), net.value("offset", 0)};
    for (const Bit bit : added.bits) last = std::max(last, bit);
  }
  for (const auto& [name, port] : module.at("ports").items()) {
    ports.push_back({name, port.at("direction") == "input", bits_in(port.at("bits"))});
  }
  for (const auto& [name, cell] : module.at("cells").items()) {
    if (!cell.at("connections").empty()) cells.push_back(cell_in(module, name, cell));
  }
  drivers_.resize(last + 1);
  for (const Cell& cell : cells) {
    for (const Bit bit : cell.output_bits()) {
      if (bit > kUndriven) drivers_[bit] = &cell;
    }
  }
  choose_names();
}

void Netlist::choose_names() {
  constexpr int kInputRank = 1000;
  names_.resize(bit_count());
  const auto offer = [this](const std::string& name, const Net& net, int rank) {
    for (int index = 0; const Bit bit : net.bits) {
      Alias& best = names_[bit];
      if (bit > kUndriven && (rank > best.rank || (rank == best.rank && name < *best.net))) {
        best = {&name, index, rank};
      }
      ++index;
    }
  };
  for (const auto& [name, net] : nets_) {
    if (name.find('$') == std::string::npos) offer(name, net, rank_of(name));
    if (name.starts_with(kMemoryRegister)) offer(name, net, 0);
  }
  for (const Port& port : ports) {
    const auto net = nets_.find(port.name);
    if (port.is_input) offer(net->first, net->second, kInputRank);
  }
}

std::string Netlist::name_of(Bit bit) const {
  const Alias& alias = names_[bit];
  if (alias.net == nullptr) return "";
  if (alias.net->starts_with(kMemoryRegister)) {
    const std::string memory = alias.net->substr(kMemoryRegister.size());
    return memory.substr(0, memory.find('$')) + " (a register of its port)";
  }
  const Net& net = nets_.at(*alias.net);
  return net.bits.size() == 1 ? *alias.net
                              : fmt::format("{}[{}]", *alias.net, net.offset + alias.index);
}

std::string Netlist::name_of(const Cell& cell) const {
  if (!cell.memory.empty()) return cell.memory;
  if (!cell.outputs.contains("Q") && !cell.name.starts_with('$')) return cell.name;
  for (const Bit bit : cell.output_bits()) {
    if (std::string name = name_of(bit); !name.empty()) return name;
  }
  return "a " + cell.type + " with no name";
}

Bit Netlist::find(const std::string& name) const {
  if (const auto net = nets_.find(name); net != nets_.end()) return net->second.bits.at(0);
  const std::size_t bracket = name.rfind('[');
  const auto net = nets_.find(name.substr(0, bracket));
  if (net == nets_.end()) return kConstant;
  const std::size_t index = std::strtol(&name[bracket + 1], nullptr, 10) - net->second.offset;
  return index < net->second.bits.size() ? net->second.bits[index] : kConstant;
}

std::string without_indices(const std::string& name) {
  static const std::regex index(R"(\[\d+\]|\.\d+)");
  return std::regex_replace(name, index, "");
}

}  // namespace lemni::synth
