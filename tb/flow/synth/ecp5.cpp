// ECP5-5G: Yosys, then place and route with nextpnr, and for a board a bitstream.
#include <fmt/format.h>

#include <algorithm>

#include "tb/flow/export/constraints.hpp"
#include "tb/flow/synth/workshop.hpp"
#include "tb/flow/synth/yosys_json.hpp"

namespace lemni::synth {
namespace {

using nlohmann::json;

constexpr double kEcp5GoalMhz = 156.25;

/// A block has more ports than the device has pins. Each becomes a register that leads nowhere,
/// after synthesis, so that paths through ports are timed and nothing is optimised away.
void replace_ports_with_registers(const Workshop& shop, const Netlist& netlist) {
  json design = json::parse(os::read_file(shop / "netlist.json"));
  json& module = top_module(design);
  Bit next_bit = static_cast<Bit>(netlist.bit_count());
  json& ports = module["ports"] = json::object();
  const auto clock_named = [&](const std::string& name) -> json {
    if (!ports.contains(name)) {
      const Bit bit = netlist.find(name);
      ports[name] = {{"direction", "input"}, {"bits", {bit != kConstant ? bit : next_bit++}}};
      module["netnames"][name] = {{"bits", ports[name]["bits"]}};
    }
    return ports[name]["bits"];
  };
  for (const Port& port : shop.elaborated().ports) {
    for (std::size_t index = 0; index < port.bits.size(); ++index) {
      const std::string name = port.bit_name(index);
      if (port.is_input && shop.domains().clocks().contains(port.bits[index])) {
        clock_named(name);
        continue;
      }
      const Bit bit = netlist.find(name);
      if (bit <= kUndriven || name == "clk_i") continue;
      const char* pin = port.is_input ? "Q" : "DI";
      module["cells"]["port " + name] = {
          {"type", "TRELLIS_FF"},
          {"parameters", {{"CEMUX", "1 "}, {"GSR", "DISABLED"}}},
          {"attributes", json::object()},
          {"port_directions", {{"CLK", "input"}, {pin, port.is_input ? "output" : "input"}}},
          {"connections", {{"CLK", clock_named(shop.clock_of(port, index))}, {pin, {bit}}}}};
    }
  }
  os::write_file(shop / "netlist.json", design.dump());
}

/// Turns nextpnr's names back into the RTL's.
class RoutedNames {
 public:
  explicit RoutedNames(const Netlist& netlist) : netlist_(netlist) {
    for (const Cell& cell : netlist.cells) cells_[cell.name] = &cell;
  }

  /// nextpnr splits some cells, and adds a suffix to the name of each part.
  [[nodiscard]] std::string cell(const std::string& name) const {
    if (name.starts_with("port ")) return name.substr(name.find(' ') + 1);
    auto found = cells_.find(name);
    if (found == cells_.end()) found = cells_.find(name.substr(0, name.rfind('$')));
    return found == cells_.end() ? name : netlist_.name_of(*found->second);
  }

  [[nodiscard]] std::string net(const std::string& name) const {
    return netlist_.name_of(netlist_.find(name));
  }

  [[nodiscard]] static std::string clock(std::string name) {
    if (name.starts_with("$glbnet$")) name.erase(0, name.find('$', 1) + 1);
    return name.substr(0, name.find("$TRELLIS"));
  }

 private:
  const Netlist& netlist_;
  std::unordered_map<std::string, const Cell*> cells_;
};

/// "posedge clk" gives "clk", and "<async>" nothing.
std::string clock_of_event(const std::string& event) {
  const std::size_t space = event.find(' ');
  return space == std::string::npos ? "" : event.substr(space + 1);
}

std::vector<Measure> routed_path(const json& segments, const RoutedNames& names) {
  std::vector<Measure> path;
  double ns = 0;
  for (const json& segment : segments) {
    ns += segment.at("delay").get<double>();
    const std::string type = segment.at("type");
    if (type == "clk-to-q") path.push_back({names.cell(segment.at("to").at("cell")), ns});
    if (type != "routing" || path.empty()) continue;
    const std::string name = names.net(segment.at("net"));
    if (!name.empty() && name != path.back().name) path.push_back({name, ns});
  }
  const std::string end = names.cell(segments.back().at("to").at("cell"));
  if (path.size() > 1 && path.back().name == end) path.pop_back();
  path.push_back({end, ns});
  return path;
}

void report_routed_timing(Workshop& shop, const json& routed) {
  const Netlist netlist(shop / "netlist.json");
  const RoutedNames names(netlist);
  std::map<std::string, double> periods;
  std::string tightest;
  double least_margin = HUGE_VAL;
  for (const auto& [clock, rates] : routed.at("fmax").items()) {
    const ClockRate rate{RoutedNames::clock(clock), rates.at("achieved"), rates.at("constraint")};
    shop.add_clock(rate);
    periods[clock] = 1000 / rate.goal_mhz;
    if (rate.mhz / rate.goal_mhz >= least_margin) continue;
    least_margin = rate.mhz / rate.goal_mhz;
    tightest = clock;
  }

  Report& report = shop.report;
  report.path_unit = "ns";
  double slowest_crossing = 0;
  for (const json& critical : routed.at("critical_paths")) {
    const std::string from = clock_of_event(critical.at("from"));
    const std::string to = clock_of_event(critical.at("to"));
    if (!periods.contains(from) || !periods.contains(to)) continue;
    const std::vector<Measure> path = routed_path(critical.at("path"), names);
    if (from == tightest && to == tightest) report.worst_path = path;
    if (from == to) continue;
    // The bits of a Gray code must arrive within a period of the clock that sends them.
    const double limit = periods[from];
    slowest_crossing = std::max(slowest_crossing, path.back().value);
    if (path.back().value <= limit || !tb::is_board(report.top)) continue;
    report.failures.push_back(fmt::format("the crossing to {} takes {:.1f} ns of {:.1f}",
                                          path.back().name, path.back().value, limit));
  }
  if (slowest_crossing > 0) report.figures.push_back({"crossing_ns", slowest_crossing});

  std::vector<Measure> ends;
  for (const json& net : routed.value("detailed_net_timings", json::array())) {
    for (const json& end : net.at("endpoints")) {
      if (clock_of_event(end.at("event")) != tightest) continue;
      ends.push_back({names.cell(end.at("cell")), end.at("delay").at(1)});
    }
  }
  report.set_worst_ends(ends, shop.options.ends);
}

}  // namespace

Report synthesize_ecp5(const Options& options) {
  const std::string& top = options.design.top;
  const bool board = tb::is_board(top);
  Workshop shop(options, {"yosys", "nextpnr-ecp5", "ecppack"});
  shop.synthesize(
      "synth_ecp5 -run :check\nhierarchy -check\nblackbox =A:whitebox\nwrite_json netlist.json");
  const Netlist mapped(shop / "netlist.json");
  const double flip_flops = std::ranges::count(mapped.cells, "TRELLIS_FF", &Cell::type);
  if (!board) replace_ports_with_registers(shop, mapped);

  std::vector<std::string> command{"nextpnr-ecp5",
                                   "--um5g-45k",
                                   "--package=CABGA381",
                                   "--speed=8",
                                   "--json=netlist.json",
                                   "--report=routed.json",
                                   "--detailed-timing-report",
                                   "--timing-allow-fail",
                                   fmt::format("--seed={}", options.seed),
                                   fmt::format("--freq={}", options.mhz.value_or(kEcp5GoalMhz))};
  if (board) command.insert(command.end(), {"--lpf=" + top + ".lpf", "--textcfg=routed.config"});
  shop.run(command);

  const json routed = json::parse(os::read_file(shop / "routed.json"));
  const auto used = [&](const char* bel) {
    return routed["utilization"][bel]["used"].get<double>();
  };
  shop.report.figures = {{"lut4s", used("TRELLIS_COMB")},
                         {"flip_flops", flip_flops},
                         {"bram18", used("DP16KD")},
                         {"dsp", used("MULT18X18D")}};
  report_routed_timing(shop, routed);
  // No bitstream is left of a design that failed, be it from an earlier run.
  if (board) std::filesystem::remove(shop / (top + ".bit"));
  if (board && shop.report.failures.empty()) {
    shop.run({"ecppack", "--compress", "routed.config", top + ".bit"});
    const auto bytes = std::filesystem::file_size(shop / (top + ".bit"));
    shop.report.figures.push_back({"bitstream_bytes", static_cast<double>(bytes)});
  }
  return shop.report;
}

}  // namespace lemni::synth
