// Standard cells: Yosys for the area, and OpenSTA for the slack, before any layout.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "lemni/common/error.hpp"
#include "tb/flow/synth/workshop.hpp"

namespace lemni::synth {
namespace {

constexpr const char* kDefaultLiberty = "/usr/share/qflow/tech/osu018/osu018_stdcells.lib";

/// Memories of over 64 words would be macros: their pins become ports, on the core clock.
constexpr const char* kAsicScript = R"(chformal -remove
synth -flatten -run :fine
expose -evert t:$mem_v2 r:SIZE>64 %i
delete -port w:*.RD_CLK w:*.WR_CLK
synth -noabc -run fine:check
rename -wire -suffix _reg t:$_*DFF*
dfflibmap -liberty cells.lib
abc -liberty cells.lib -constr abc.constr
setundef -zero
splitnets
opt_clean -purge
tee -q -o area.json stat -json -liberty cells.lib
write_verilog -noattr -noexpr -simple-lhs netlist.v
read_liberty -lib -ignore_miss_func cells.lib
write_json netlist.json)";

/// Prints "end SLACK PERIOD CLOCK" for each path, then "at ARRIVAL PIN" along it.
constexpr const char* kTimingQuery = R"(
foreach end [find_timing_paths -group_count 1000 -sort_by_slack] {
  set points [get_property $end points]
  set clock [get_property $end endpoint_clock]
  if {[get_property $end startpoint_clock] ne $clock} {
    puts "crossing [get_property $end slack]"
    continue
  }
  puts "end [get_property $end slack] [get_property $clock period] [get_full_name $clock]"
  foreach point $points {
    puts "at [get_property $point arrival] [get_full_name [get_property $point pin]]"
  }
}
)";

std::string checked_liberty(const Options& options) {
  if (options.liberty.empty() && !std::filesystem::exists(kDefaultLiberty)) {
    throw InputError("name a Liberty file with --liberty, or install Debian's qflow-tech-osu018");
  }
  std::string text = os::read_file(options.liberty.empty() ? kDefaultLiberty : options.liberty);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::erase(text, '\r');
  static const std::regex library(R"(\blibrary\s*\()");
  if (!std::regex_search(text, library)) {
    throw InputError(options.liberty.string() +
                     " has no library group: is it a plain Liberty file?");
  }
  return text;
}

/// "rx_clk_i[2]" is "rx" in constraints/clocks.sdc, and "clk_i" is "core".
std::string sdc_clock(const std::string& port) {
  return port == "clk_i" ? "core" : port.substr(0, port.find("_clk_i"));
}

/// Ports get the whole period, as if registers stood just outside them.
std::string timing_script(const Workshop& shop, const Netlist& mapped) {
  std::string script = fmt::format(
      "read_liberty cells.lib\nset_cmd_units -time ns\nread_verilog netlist.v\nlink_design {}\n",
      shop.report.top);
  for (const char* file : {"clocks.sdc", "crossings.sdc"}) {
    if (std::filesystem::exists(shop / file)) script += fmt::format("read_sdc {}\n", file);
  }
  if (shop.elaborated().find("clk_i") == kConstant) {
    script +=
        fmt::format("create_clock -name core -period {}\n", 1000 / shop.options.mhz.value_or(220));
  }
  const std::vector<Port>& own = shop.elaborated().ports;
  for (const Port& port : mapped.ports) {
    if (port.is_input && port.name.ends_with("clk_i")) continue;
    const auto found = std::ranges::find(own, port.name, &Port::name);
    script += fmt::format(
        "set_{}_delay -clock {} 0 [get_ports {{{}}}]\n", port.is_input ? "input" : "output",
        found == own.end() ? "core" : sdc_clock(shop.clock_of(*found, 0)), port.name);
  }
  return script + kTimingQuery;
}

/// Only ports and registers keep their names through ABC.
std::string rtl_name(std::string pin) {
  std::erase(pin, '\\');
  const std::size_t slash = pin.rfind('/');
  if (slash == std::string::npos) return pin;
  return pin.substr(0, slash).ends_with("_reg") ? pin.substr(0, slash - 4) : "";
}

void report_slack(Workshop& shop, const std::string& log) {
  Report& report = shop.report;
  report.path_unit = "ns";
  std::vector<std::vector<Measure>> paths;
  std::optional<double> least_slack;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Error")) throw InputError("OpenSTA refuses the design:\n" + line);
    std::istringstream words(line);
    std::string kind;
    std::string name;
    double time = 0;
    double period = 0;
    words >> kind >> time;
    if (kind == "at" && words >> name) {
      name = rtl_name(name);
      if (!name.empty()) paths.back().push_back({name, time});
    } else if (kind == "crossing" && time < 0 && shop.options.mhz && report.failures.empty()) {
      report.failures.push_back(fmt::format("a clock crossing is {:.2f} ns too slow", -time));
    } else if (kind == "end" && words >> period >> name) {
      paths.emplace_back();
      least_slack = least_slack.value_or(time);
      if (time < period && std::ranges::count(report.clocks, name, &ClockRate::name) == 0) {
        shop.add_clock({name, 1000 / (period - time), 1000 / period});
      }
    }
  }
  if (!least_slack) return;
  report.figures.push_back({"slack_ns", *least_slack});
  report.worst_path = paths.front();
  std::vector<Measure> ends;
  for (const auto& path : paths) {
    if (!path.empty()) ends.push_back(path.back());
  }
  report.set_worst_ends(ends, shop.options.ends);
}

}  // namespace

Report synthesize_asic(const Options& options) {
  const std::string liberty = checked_liberty(options);
  Workshop shop(options, {"yosys", "sta"});
  os::write_file(shop / "cells.lib", liberty);
  // Any constraint file, even an empty one, makes ABC buffer and size the gates.
  os::write_file(shop / "abc.constr", "");
  shop.synthesize(kAsicScript);

  const Netlist mapped(shop / "netlist.json");
  const auto area = nlohmann::json::parse(os::read_file(shop / "area.json")).at("design");
  const auto is_register = [](const Cell& cell) { return cell.name.ends_with("_reg"); };
  const auto is_macro = [](const Port& port) { return port.name.ends_with(".RD_DATA"); };
  shop.report.figures = {
      {"cell_area", area.value("area", 0.0)},
      {"cells", static_cast<double>(mapped.cells.size())},
      {"flip_flops", static_cast<double>(std::ranges::count_if(mapped.cells, is_register))},
      {"memory_macros", static_cast<double>(std::ranges::count_if(mapped.ports, is_macro))}};
  os::write_file(shop / "timing.tcl", timing_script(shop, mapped));
  report_slack(shop, shop.run({"sta", "-no_init", "-no_splash", "-exit", "timing.tcl"}));
  return shop.report;
}

}  // namespace lemni::synth
