#pragma once

#include <string>
#include <vector>

namespace lemni::synth {

struct Measure {
  std::string name;
  double value;
};

struct ClockRate {
  std::string name;
  double mhz;
  double goal_mhz;
};

struct Report {
  std::string top;
  std::string target;
  std::vector<Measure> figures;
  std::vector<ClockRate> clocks;

  /// Of the values in the two lists below.
  std::string path_unit;
  /// The signals of the worst path that have names in the RTL, with the time that each is reached.
  std::vector<Measure> worst_path;
  /// The registers, memories and outputs that are reached last.
  std::vector<Measure> worst_ends;

  std::vector<std::string> failures;

  /// Throws std::out_of_range for a figure that the target does not give.
  [[nodiscard]] double figure(const std::string& name) const;
  /// Keeps the `count` latest of `ends`, with all bits and lanes of a register as one.
  void set_worst_ends(std::vector<Measure> ends, int count);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace lemni::synth
