#include "tb/bench/mutation/mutants.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

#include "tb/flow/design/sources.hpp"
#include "tb/flow/design/yosys.hpp"

namespace lemni::mutation {
namespace {

constexpr int kSelectBits = 12;

std::string netlist_name(const tb::Design& design) {
  std::string name = design.top;
  for (const auto& [parameter, value] : design.parameters) {
    name += fmt::format("-{}{}", parameter, value);
  }
  return name + ".v";
}

/// Keeps the kind of change, the cell's port and the place in the source.
std::string describe_command(const std::string& command) {
  std::istringstream words(command);
  std::string text;
  for (std::string word, value; words >> word;) {
    const bool wanted = word == "-mode" || word == "-port" || word == "-portbit" || word == "-src";
    if (wanted && words >> value) text += (text.empty() ? "" : " ") + value;
  }
  return text;
}

}  // namespace

tb::Design as_requested(tb::Design design) {
  const char* folder = std::getenv("LEMNI_MUTANTS");
  if (folder == nullptr) return design;
  const auto netlist = std::filesystem::path(folder) / netlist_name(design);
  if (std::filesystem::exists(netlist)) design.netlist = os::read_file(netlist);
  return design;
}

int requested_mutant() {
  const char* number = std::getenv("LEMNI_MUTANT");
  return number == nullptr ? 0 : std::stoi(number);
}

Mutants::Mutants(const tb::Design& design, int count, const std::vector<std::string>& spared) {
  tb::write_sources(tb::collect_sources(design), folder_.path());
  // A changed clock or memory port would be no logic error, so storage is left alone.
  std::string logic = "t:* t:$dff %d t:$mem_v2 %d";
  for (const std::string& module : spared) logic += fmt::format(" a:src={}.sv* %d", module);
  tb::run_yosys(
      fmt::format("read_slang --unroll-limit 1000000 --top {} -F files.f; "
                  "prep -flatten; mutate -list {} -ctrl {} {} 1 -o mutants.ys {}; "
                  "script mutants.ys; opt_clean -purge; write_rtlil mutants.il; "
                  "write_verilog -noattr {}",
                  design.top, count, kSelectPort, kSelectBits, logic, netlist_name(design)),
      folder_.path());
  std::istringstream commands(os::read_file(folder_ / "mutants.ys"));
  for (std::string line; std::getline(commands, line);) {
    descriptions_.push_back(describe_command(line));
  }
}

os::Outcome Mutants::run(int mutant, const std::vector<std::string>& command) const {
  std::vector<std::string> words{"env", "LEMNI_MUTANTS=" + folder_.path().string(),
                                 fmt::format("LEMNI_MUTANT={}", mutant)};
  words.insert(words.end(), command.begin(), command.end());
  return os::run(words);
}

void Mutants::write_logic(int mutant, const std::string& file) const {
  std::string text = logic_;
  for (int bit = 0; bit < kSelectBits; ++bit) {
    text +=
        fmt::format(".names {}[{}]\n{}", kSelectPort, bit, (mutant >> bit & 1) != 0 ? "1\n" : "");
  }
  os::write_file(folder_ / file, text + ".end\n");
}

bool Mutants::is_proved_harmless(int mutant) {
  if (logic_.empty()) {
    // The ports of registers and memories become ports of the design, which leaves logic alone.
    tb::run_yosys(
        fmt::format("read_rtlil mutants.il; rename -enumerate t:$dff t:$mem_v2; "
                    "expose -evert t:$dff t:$mem_v2; aigmap; techmap; setundef -zero; "
                    "opt_clean -purge; delete -input w:{}; write_blif -noalias logic.blif",
                    kSelectPort),
        folder_.path());
    logic_ = os::read_file(folder_ / "logic.blif");
    logic_.resize(logic_.rfind(".end"));
    write_logic(0, "original.blif");
    tb::run_abc("read original.blif; strash; write_aiger -s original.aig", folder_.path());
  }
  write_logic(mutant, "mutant.blif");
  const std::string verdict =
      tb::run_abc("read mutant.blif; strash; cec -T 10 original.aig", folder_.path());
  return verdict.find("Networks are equivalent") != std::string::npos;
}

}  // namespace lemni::mutation
