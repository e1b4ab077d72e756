// UltraScale+: area and LUT levels from Yosys.
#include <fmt/core.h>

#include <algorithm>

#include "tb/flow/design/sources.hpp"
#include "tb/flow/design/toolchain.hpp"
#include "tb/flow/synth/workshop.hpp"

namespace lemni::synth {
namespace {

/// synth_xilinx, but with plain 6-input mapping for its abc9, which makes XOR networks larger.
constexpr const char* kXcupScript =
    R"(synth_xilinx -family xcup -flatten -noiopad -noclkbuf -run :map_luts
opt_expr -mux_undef -noclkinv
abc -lut 6
clean
xilinx_srl -fixed -minlen 3
)";
constexpr const char* kLutCells =
    R"(techmap -map +/xilinx/lut_map.v -map +/xilinx/cells_map.v -D LUT_WIDTH=6
clean
blackbox =A:whitebox
setattr -mod -unset keep_hierarchy
flatten
write_json netlist.json)";

/// A LUT is written as a look-up in its constant; other cells run as Yosys's models of them.
constexpr const char* kSimulatedCells = R"(techmap -map +/xilinx/cells_map.v
blackbox =A:whitebox
setattr -mod -unset keep_hierarchy
flatten
splitnets
opt_clean -purge
rename -hide w:* c:*
write_verilog -noattr netlist.v
write_file models.v +/xilinx/cells_sim.v)";

bool is_lut(const Cell& cell) { return cell.type == "INV" || cell.type.starts_with("LUT"); }

/// Carry chains and wide multiplexers are logic, but no level.
bool is_combinational(const Cell* cell) {
  return cell != nullptr &&
         (is_lut(*cell) || cell->type.starts_with("CARRY") || cell->type.starts_with("MUXF"));
}

int luts_in(const Cell& cell) {
  static const std::map<std::string, int> memories{
      {"SRL16E", 1},   {"SRLC32E", 1},   {"RAM32X1S", 1},  {"RAM64X1S", 1},    {"RAM32X1D", 2},
      {"RAM64X1D", 2}, {"RAM128X1S", 2}, {"RAM128X1D", 4}, {"RAM256X1S", 4},   {"RAM32M", 4},
      {"RAM64M", 4},   {"RAM256X1D", 8}, {"RAM512X1S", 8}, {"RAM32X16DR8", 8}, {"RAM32M16", 8},
      {"RAM64M8", 8},  {"RAM64X8SW", 8}};
  const auto memory = memories.find(cell.type);
  return memory != memories.end() ? memory->second : is_lut(cell) ? 1 : 0;
}

class Depths {
 public:
  explicit Depths(const Netlist& netlist) : netlist_(netlist) {}

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the logic.
  int of(Bit bit) {
    const Cell* cell = netlist_.driver(bit);
    if (!is_combinational(cell)) return 0;
    if (const auto known = steps_.find(cell); known != steps_.end()) return known->second.depth;
    Step& step = steps_[cell];
    step.from = deepest(cell->input_bits());
    return step.depth = of(step.from) + (is_lut(*cell) ? 1 : 0);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Bit deepest(const Bits& bits) {
    Bit best = kConstant;
    for (const Bit bit : bits) {
      if (best <= kUndriven || of(bit) > of(best)) best = bit;
    }
    return best;
  }

  std::vector<Measure> path_to(Bit bit) {
    std::vector<Measure> path;
    for (; is_combinational(netlist_.driver(bit)); bit = steps_.at(netlist_.driver(bit)).from) {
      const double depth = of(bit);
      if (std::string name = netlist_.name_of(bit); !name.empty()) path.push_back({name, depth});
    }
    const Cell* start = netlist_.driver(bit);
    path.push_back({start != nullptr ? netlist_.name_of(*start) : netlist_.name_of(bit), 0});
    std::ranges::reverse(path);
    return path;
  }

 private:
  struct Step {
    Bit from = kConstant;
    int depth = 0;
  };

  const Netlist& netlist_;
  std::unordered_map<const Cell*, Step> steps_;
};

/// Returns the levels of the worst path.
int report_depths(const Netlist& netlist, int end_count, Report& report) {
  Depths depths(netlist);
  std::vector<Measure> ends;
  Measure worst{"", 0};
  Bit worst_bit = kConstant;
  const auto add_end = [&](const std::string& name, const Bits& bits) {
    const Bit bit = depths.deepest(bits);
    if (depths.of(bit) == 0) return;
    ends.push_back({name, static_cast<double>(depths.of(bit))});
    if (ends.back().value <= worst.value) return;
    worst = ends.back();
    worst_bit = bit;
  };
  for (const Cell& cell : netlist.cells) {
    if (!is_combinational(&cell)) add_end(netlist.name_of(cell), cell.input_bits());
  }
  for (const Port& port : netlist.ports) {
    if (!port.is_input) add_end(port.name, port.bits);
  }
  report.path_unit = "levels";
  report.set_worst_ends(ends, end_count);
  if (worst_bit == kConstant) return 0;
  report.worst_path = depths.path_to(worst_bit);
  report.worst_path.push_back(worst);
  return static_cast<int>(worst.value);
}

}  // namespace

Report synthesize_xcup(const Options& options) {
  Workshop shop(options, {"yosys"});
  shop.synthesize(std::string(kXcupScript) + kLutCells);
  const Netlist netlist(shop / "netlist.json");
  const auto count = [&netlist](std::string_view prefix) {
    return static_cast<double>(std::ranges::count_if(
        netlist.cells, [prefix](const Cell& cell) { return cell.type.starts_with(prefix); }));
  };
  double luts = 0;
  for (const Cell& cell : netlist.cells) luts += luts_in(cell);
  const double levels = report_depths(netlist, options.ends, shop.report);
  shop.report.figures = {
      {"luts", luts},           {"flip_flops", count("FD")},
      {"latches", count("LD")}, {"bram36", count("RAMB36") + count("RAMB18") / 2},
      {"uram", count("URAM")},  {"dsp", count("DSP")},
      {"levels", levels}};
  return shop.report;
}

std::string mapped_netlist(const tb::Design& design) {
  // Yosys has no model of the block RAM, so ib_ram stays as it is written.
  const std::string script = std::string(kXcupScript) + kSimulatedCells;
  tb::Sources inputs = tb::collect_sources(design);
  inputs.push_back({"script", script});
  inputs.push_back({"yosys", os::run({"env", "yosys", "-V"}).output});
  const auto kept =
      tb::design_cache() / fmt::format("{}-{}.v", design.top, tb::fingerprint(inputs));
  if (!std::filesystem::exists(kept)) {
    const os::ScratchFolder folder(tb::design_cache());
    const Options options{.design = design, .folder = folder.path()};
    Workshop shop(options, {"yosys"});
    shop.synthesize(script, "--blackboxed-module ib_ram");
    std::string text = os::read_file(shop / "netlist.v") + os::read_file(shop / "models.v");
    if (std::filesystem::exists(shop / "ib_ram.sv")) text += os::read_file(shop / "ib_ram.sv");
    os::write_file(shop / "whole.v", text);
    std::filesystem::rename(shop / "whole.v", kept);
  }
  return os::read_file(kept);
}

}  // namespace lemni::synth
