#include "tb/flow/export/constraints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <sstream>

#include "lemni/phy/link_mode.hpp"
#include "tb/flow/design/sv_text.hpp"

namespace lemni::tb {
namespace {

/// As the files of constraints/ spell the rates of the default port.
constexpr std::string_view kDefaultCoreMhz = "220";
constexpr std::string_view kDefaultWordMhz = "161.133";

struct Rates {
  std::string core_mhz{kDefaultCoreMhz};
  std::string word_mhz{kDefaultWordMhz};
};

long number_of(const std::string& top_text, const std::string& parameter) {
  return std::strtol(default_of(top_text, parameter).c_str(), nullptr, 10);
}

Rates rates_of(const Design& design, const std::string& top_text, std::optional<double> core_mhz) {
  constexpr long kLeastRealKhz = 1000;  // Below it, the parameter only shortens a simulation.
  Rates rates;
  const long khz = number_of(top_text, "CYCLES_PER_MS");
  if (core_mhz || khz >= kLeastRealKhz) {
    rates.core_mhz = fmt::format("{:g}", core_mhz.value_or(khz / 1e3));
  }
  const long bits = number_of(top_text, "SERDES_BITS");
  if (bits > 0 && !default_of(top_text, "SPEEDS").empty()) {
    const auto speeds = design.parameters.find("SPEEDS");
    const auto fastest =
        speeds == design.parameters.end()
            ? phy::Speed::edr
            : static_cast<phy::Speed>(std::bit_width(static_cast<unsigned>(speeds->second)) - 1);
    rates.word_mhz = fmt::format("{:g}", phy::lane_rate(fastest) / bits / 1e6);
  }
  return rates;
}

/// What a line of constraints is about: a clock port or a crossing cell's register, if either.
std::string subject_of(const std::string& line) {
  if (line.starts_with('#')) return "";
  for (const char* name : {"tx_clk_i", "rx_clk_i", "write_clk_i", "read_clk_i", "clk_i",
                           "metastable_q", "crossing_q"}) {
    if (line.find(name) != std::string::npos) return name;
  }
  return "";
}

/// Empty if no line is left that constrains anything.
std::string tailored(const std::string& file, const std::set<std::string>& present,
                     const Rates& rates) {
  std::istringstream lines(os::read_file(os::source_root() / "constraints" / file));
  std::string text;
  bool needed = false;
  for (std::string line; std::getline(lines, line);) {
    const std::string subject = subject_of(line);
    if (!subject.empty() && !present.contains(subject)) continue;
    needed |= !subject.empty();
    if (const auto at = line.find(kDefaultCoreMhz); at != std::string::npos) {
      line.replace(at, kDefaultCoreMhz.size(), rates.core_mhz);
    } else if (const auto word = line.find(kDefaultWordMhz); word != std::string::npos) {
      line.replace(word, kDefaultWordMhz.size(), rates.word_mhz);
    }
    text += line + "\n";
  }
  return needed ? text : "";
}

TextFiles board_files(const std::string& top) {
  TextFiles files;
  for (const auto& entry : std::filesystem::directory_iterator(os::source_root() / "constraints")) {
    if (entry.path().stem() == top) files.emplace(entry.path().filename(), os::read_file(entry));
  }
  return files;
}

}  // namespace

bool is_board(const std::string& top) { return !board_files(top).empty(); }

TextFiles constraints_of(const Design& design, const Sources& sources,
                         std::optional<double> core_mhz) {
  const std::string& top_text = sources.back().text;
  std::set<std::string> present = input_names(top_text);
  for (const SourceFile& source : sources) {
    if (source.name == "ib_sync") present.insert("metastable_q");
    if (source.name == "ib_async_fifo") present.insert("crossing_q");
  }
  const Rates rates = rates_of(design, top_text, core_mhz);

  TextFiles files = board_files(design.top);
  const bool board = !files.empty();
  for (const std::string format : {".xdc", ".sdc", ".lpf"}) {
    if (board && !files.contains(design.top + format)) continue;
    files["crossings" + format] = tailored("crossings" + format, present, rates);
    if (board) continue;
    files["clocks" + format] =
        tailored(format == ".lpf" ? "clocks.lpf" : "clocks.sdc", present, rates);
  }
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  return files;
}

}  // namespace lemni::tb
