#include "tb/bench/link/waveform_view.hpp"

#include <fmt/core.h>

#include "cmodel/os/output.hpp"
#include "lemni/common/error.hpp"

namespace lemni::cosim {
namespace {

constexpr std::string_view kViewStart = "[dumpfile] ";

struct Trace {
  const char* name;
  int bits = 1;
};

std::string traces(std::string_view title, std::initializer_list<Trace> signals) {
  std::string text = fmt::format("@200\n-{}\n@22\n", title);
  for (const auto& [name, bits] : signals) {
    text +=
        fmt::format("TOP.ib_port.{}{}\n", name, bits > 1 ? fmt::format("[{}:0]", bits - 1) : "");
  }
  return text;
}

}  // namespace

void check_waveform_path(const std::filesystem::path& waveform) {
  if (waveform.extension() == ".gtkw" ||
      std::filesystem::absolute(waveform).string().find_first_of("\"\n\r") != std::string::npos) {
    throw InputError("the name of a waveform cannot end in .gtkw, or hold a quote or a line break");
  }
  if (os::is_standard_output(waveform) || std::filesystem::is_other(waveform))
    throw InputError("a waveform must be a file, and " + waveform.string() + " is not one");
}

void write_view(const std::filesystem::path& waveform, const top::PortShape& shape,
                double seconds) {
  const std::filesystem::path view = std::filesystem::absolute(view_of(waveform));
  if (std::filesystem::exists(view) && !os::read_file(view).starts_with(kViewStart)) return;
  const int bytes = shape.phy.bytes;
  const int streams = shape.vls + 1;
  os::replace_file(
      view,
      fmt::format("{}\"{}\"\n[savefile] \"{}\"\n[timestart] {:.0f}\n[size] 1500 900\n*-17.0 -1\n"
                  "[treeopen] TOP.\n[signals_width] 260\n",
                  kViewStart, std::filesystem::absolute(waveform).string(), view.string(),
                  seconds * 1e12) +
          traces("Port",
                 {{"clk_i"}, {"state_o", 3}, {"physical_state", 4}, {"speed_o", 4}, {"width", 4}}) +
          traces("Packets in", {{"tx_tvalid_i"},
                                {"tx_tready_o"},
                                {"tx_tkeep_i", bytes},
                                {"tx_tdata_i", 8 * bytes},
                                {"tx_room_o", streams}}) +
          traces("Frames out",
                 {{"tx_request"}, {"tx_valid"}, {"tx_packets", 4}, {"tx_words", 6}, {"tx_wait"}}) +
          traces("FEC", {{"codeword", 2}, {"corrected", 2}, {"uncorrectable", 2}}) +
          traces("Frames in", {{"rx_valid"}, {"rx_words", 11}, {"rx_bad_flow", 5}}) +
          traces("Packets out",
                 {{"rx_tvalid_o", streams}, {"rx_tready_i", streams}, {"rx_tlast_o", streams}}));
}

}  // namespace lemni::cosim
