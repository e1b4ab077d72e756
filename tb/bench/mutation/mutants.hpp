// Mutation testing. Yosys builds many small changes into one netlist, and an extra input wakes one
// of them. The environment tells the harness to simulate that netlist in its design's place, so
// that a test program judges the mutants just as it is.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cmodel/os/system.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::mutation {

inline constexpr const char* kSelectPort = "mutation_i";

/// `design`, with the netlist of its mutants if the environment names one.
tb::Design as_requested(tb::Design design);
/// The mutant that the environment names, or 0 for none.
int requested_mutant();

class Mutants {
 public:
  /// Mutants 1 to `count` change logic anywhere but in the `spared` modules. 0 changes nothing.
  Mutants(const tb::Design& design, int count, const std::vector<std::string>& spared = {});

  [[nodiscard]] int count() const { return static_cast<int>(descriptions_.size()); }
  [[nodiscard]] const std::string& describe(int mutant) const { return descriptions_[mutant - 1]; }

  /// Runs a test program with this mutant awake.
  [[nodiscard]] os::Outcome run(int mutant, const std::vector<std::string>& command) const;

  /// Whether ABC proves, in limited time, that the mutant gives the same outputs and the same next
  /// state from every state. One that differs only in unreachable states is not excused.
  [[nodiscard]] bool is_proved_harmless(int mutant);

 private:
  void write_logic(int mutant, const std::string& file) const;

  os::ScratchFolder folder_;
  std::vector<std::string> descriptions_;
  std::string logic_;
};

}  // namespace lemni::mutation
