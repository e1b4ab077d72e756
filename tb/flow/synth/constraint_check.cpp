#include "tb/flow/synth/constraint_check.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <regex>
#include <sstream>

namespace lemni::synth {
namespace {

/// Only `*` is special: brackets index a bus.
class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    for (const char c : text) glob_ += c == '[' ? std::string("\\[") : std::string(1, c);
  }
  [[nodiscard]] bool matches(const std::string& name) const {
    return fnmatch(glob_.c_str(), name.c_str(), 0) == 0;
  }

 private:
  std::string glob_;
};

/// What the lines of one format have named so far.
struct Coverage {
  std::set<Bit> clocks;
  std::set<std::string> bounded;
  std::set<std::string> placed;
};

class ConstraintCheck {
 public:
  ConstraintCheck(const Netlist& netlist, const Domains& domains)
      : netlist_(netlist), domains_(domains) {
    for (const Cell& cell : netlist.cells) {
      if (is_vendor_cell(cell)) instances_.insert(cell.name);
      if (!cell.memory.empty()) instances_.insert(cell.memory);
      if (cell.outputs.contains("Q")) instances_.insert(cell.name.substr(cell.name.rfind('$') + 1));
    }
  }

  void read(const std::string& file, const std::string& text, Coverage& coverage) {
    static const std::regex tcl(
        R"(\[get_(port|cell|pin|net)s (?:-hierarchical )?(?:-filter \{.*?NAME =~ ([^ }]+)\}|\{([^}]+)\}|([^ \]]+))\])");
    static const std::regex lpf(R"lpf((PORT|COMP|CELL|NET) "([^"]+)")lpf");
    static const std::regex any_query(R"(\[get_)");
    std::istringstream lines(text);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::string place = fmt::format("{}:{}", file, ++number);
      if (line.starts_with('#')) continue;
      auto unread = std::distance(std::sregex_iterator(line.begin(), line.end(), any_query), {});
      const std::regex& query = file.ends_with(".lpf") ? lpf : tcl;
      for (std::sregex_iterator at(line.begin(), line.end(), query), end; at != end;
           ++at, --unread) {
        std::istringstream patterns(at->format("$2$3$4"));
        for (std::string pattern; patterns >> pattern;) {
          if (find(at->str(1), pattern, line, coverage)) continue;
          faults.push_back(fmt::format("{} names {}, which is not in the design", place, pattern));
        }
      }
      if (unread > 0) faults.push_back(place + " has a query of a form that cannot be checked");
    }
  }

  void require_all(const std::string& format, const Coverage& coverage, bool is_board) {
    for (const Bit clock : domains_.clocks()) {
      // Vivado derives the clocks that its cells make, and nextpnr those of a PLL.
      const Cell* maker = netlist_.driver(clock);
      const bool derived = maker != nullptr && is_vendor_cell(*maker) &&
                           (format == ".xdc" || maker->type == "EHXPLLL");
      if (derived || coverage.clocks.contains(clock) || (maker != nullptr && !is_board)) continue;
      faults.push_back(fmt::format("no {} file gives {} a rate", format, netlist_.name_of(clock)));
    }
    for (const auto* crossings : {&domains_.synchronizers(), &domains_.queues()}) {
      for (const std::string& name : *crossings) {
        if (coverage.bounded.contains(name)) continue;
        faults.push_back(fmt::format("no {} file bounds the crossing at {}", format, name));
      }
    }
    for (const Port& port : netlist_.ports) {
      // The other pin of a pair follows from the first.
      if (!is_board || port.name.ends_with("_n_i") || port.name.ends_with("_n_o")) continue;
      for (std::size_t index = 0; index < port.bits.size(); ++index) {
        if (coverage.placed.contains(port.bit_name(index))) continue;
        faults.push_back(fmt::format("no {} file gives {} a pin", format, port.bit_name(index)));
      }
    }
  }

  std::vector<std::string> faults;

 private:
  bool find(const std::string& kind, const std::string& pattern, const std::string& line,
            Coverage& coverage) const {
    const bool is_clock = line.starts_with("create_clock") || line.starts_with("FREQUENCY");
    if (kind == "net" || kind == "NET") {
      const Bit bit = netlist_.find(pattern);
      if (is_clock) coverage.clocks.insert(bit);
      return bit != kConstant;
    }
    const Pattern glob(pattern);
    bool found = false;
    if (kind == "port" || kind == "PORT" || kind == "COMP") {
      const bool is_pin =
          line.starts_with("LOCATE") || line.find("PACKAGE_PIN") != std::string::npos;
      for (const Port& port : netlist_.ports) {
        for (std::size_t index = 0; index < port.bits.size(); ++index) {
          if (!glob.matches(port.bit_name(index))) continue;
          found = true;
          if (is_clock) coverage.clocks.insert(port.bits[index]);
          if (is_pin) coverage.placed.insert(port.bit_name(index));
        }
      }
      return found;
    }
    const bool is_bound = line.starts_with("set_max_delay") || line.starts_with("MAXDELAY");
    for (const std::string& name : instances_) {
      if (!glob.matches(name + (kind == "pin" ? "_reg/D" : "_reg")) && !glob.matches(name)) {
        continue;
      }
      found = true;
      if (is_bound) coverage.bounded.insert(name);
    }
    return found;
  }

  const Netlist& netlist_;
  const Domains& domains_;
  std::set<std::string> instances_;
};

}  // namespace

std::vector<std::string> check_constraints(const tb::TextFiles& files, const Netlist& netlist,
                                           const Domains& domains, bool is_board) {
  ConstraintCheck check(netlist, domains);
  for (const std::string format : {".xdc", ".sdc", ".lpf"}) {
    Coverage coverage;
    bool used = !is_board;
    for (const auto& [name, text] : files) {
      if (!name.ends_with(format)) continue;
      used = true;
      check.read(name, text, coverage);
    }
    if (used) check.require_all(format, coverage, is_board);
  }
  return check.faults;
}

}  // namespace lemni::synth
