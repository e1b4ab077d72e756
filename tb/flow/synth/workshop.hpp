// What the flows of all targets share.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cmodel/os/system.hpp"
#include "tb/flow/synth/domains.hpp"
#include "tb/flow/synth/synth.hpp"

namespace lemni::synth {

/// An export of the design, and the tools run in its folder.
class Workshop {
 public:
  /// `tools` are looked for before any work is done.
  Workshop(const Options& options, const std::vector<std::string>& tools);

  const Options& options;
  Report report;

  std::filesystem::path operator/(std::string_view file) const { return folder_ / file; }

  /// Returns what the tool printed, which also goes to its log.
  std::string run(const std::vector<std::string>& command) const;

  /// Reads the sources into Yosys and runs `script`. Then checks the design as it was read: for
  /// logic that the reader dropped, for crossings, and against its constraints.
  void synthesize(const std::string& script, const std::string& reader_options = "");

  /// These need synthesize().
  [[nodiscard]] const Netlist& elaborated() const { return *elaborated_; }
  [[nodiscard]] const Domains& domains() const { return *domains_; }
  /// The name of the clock input that a bit of a port belongs to, or else of the core clock.
  [[nodiscard]] std::string clock_of(const Port& port, std::size_t index) const;

  /// Records a clock, and a failure if it had to reach its goal and did not.
  void add_clock(const ClockRate& clock);

 private:
  void check_design();

  std::optional<os::ScratchFolder> scratch_;
  std::filesystem::path folder_;
  std::unique_ptr<Netlist> elaborated_;
  std::unique_ptr<Domains> domains_;
};

Report synthesize_xcup(const Options& options);
Report synthesize_ecp5(const Options& options);
Report synthesize_asic(const Options& options);

}  // namespace lemni::synth
