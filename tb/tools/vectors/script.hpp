// Drives a block's twin step by step. A step sets inputs, looks at outputs, and raises one clock.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "lemni/blocks/block.hpp"
#include "lemni/common/random.hpp"

namespace lemni::vectors {

class Script {
 public:
  Script(blocks::Block& block, std::uint64_t seed, std::uint64_t random_cycles)
      : block(block), random(seed), random_cycles(random_cycles) {}

  blocks::Block& block;
  Random random;
  std::uint64_t random_cycles;  ///< About how long the last section is.
  /// Called before each edge, and at the start of each section.
  std::function<void(int clock)> on_step = [](int /*clock*/) {};
  std::function<void(const std::string&)> on_section = [](const std::string& /*name*/) {};

  /// Runs the block's stimulus: a reset, its corner cases, then random cycles.
  void run();
  /// Until the first reset ends, a design's outputs may be anything.
  [[nodiscard]] bool outputs_count() const { return outputs_count_; }

  void section(const std::string& name) const { on_section(name); }
  /// An edge of the main clock, and those of the others that are due.
  void cycle();
  void cycles(int count);
  void reset();

  [[nodiscard]] int parameter(const std::string& name) const;
  void set(std::string_view input, std::uint64_t value);
  /// Copies an output of one block to an input of this one.
  void copy(std::string_view input, blocks::Block& from, std::string_view output);
  void flip_bit(std::string_view input, int bit);

  /// Gives the other clocks their edges. By default each has one for each of the main clock's.
  std::function<void()> other_clocks;
  void edge(int clock);
  int reset_cycles = 4;

 private:
  bool outputs_count_ = false;
};

/// Each returns false, and does nothing, for a block that is not its own.
bool run_code_stimulus(Script& script);
bool run_packet_stimulus(Script& script);
bool run_loopback_stimulus(Script& script);
bool run_switch_stimulus(Script& script);
/// For a block that takes any value on any input.
void run_word_stimulus(Script& script);

}  // namespace lemni::vectors
