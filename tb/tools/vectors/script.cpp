#include "tb/tools/vectors/script.hpp"

#include <algorithm>
#include <vector>

namespace lemni::vectors {
namespace {

using blocks::Direction;
using blocks::Port;

bool is_reset(const Port& port) { return port.name.ends_with("rst_i"); }

/// Nothing moves unless these are high.
bool lets_data_flow(const Port& port) {
  return port.bits == 1 &&
         std::ranges::any_of(std::array{"valid_i", "ready_i", "request_i", "enable_i", "link_up_i"},
                             [&port](const char* end) { return port.name.ends_with(end); });
}

/// Sets each input but the resets from `fill(port, bytes)`, which gets zeros.
template <class Fill>
void set_inputs(Script& script, Fill fill) {
  for (int index = 0; const Port& port : script.block.ports()) {
    if (port.direction == Direction::input && !is_reset(port)) {
      std::vector<std::uint8_t> value(port.bytes());
      fill(port, value);
      script.block.set(index, value);
    }
    ++index;
  }
}

void set_noise(Script& script) {
  set_inputs(script, [&random = script.random](const Port& port, std::vector<std::uint8_t>& value) {
    for (std::uint8_t& byte : value) byte = random.next();
    if (port.bits > 1) return;
    // An arbitration table comes into force only after a long time with no write.
    value[0] = random.chance(lets_data_flow(port)           ? 0.8
                             : port.name == "table_write_i" ? 0.005
                                                            : 0.1);
  });
}

/// Enough to fill a queue, or a codeword.
int corner_cycles(const Script& script) {
  const Parameters& all = script.block.parameters();
  if (all.contains("DEPTH")) return 3 * script.parameter("DEPTH") + 16;
  return std::max(64, all.contains("N")
                          ? 2 * ((script.parameter("N") - 1) / script.parameter("SYMBOLS") + 1)
                          : 0);
}

void run_patterns(Script& script) {
  const auto hold = [&script](const std::string& name, auto pattern) {
    script.section(name);
    set_inputs(script, [&](const Port& port, std::vector<std::uint8_t>& value) {
      if (port.bits > 1) pattern(port.bits - 1, value);
      if (lets_data_flow(port)) value[0] = 1;
    });
    script.cycles(corner_cycles(script));
  };
  for (const auto& [name, byte] : {std::pair{"all zeros", 0x00},
                                   {"all ones", 0xff},
                                   {"even bits", 0x55},
                                   {"odd bits", 0xaa}}) {
    hold(name, [byte = byte](int, auto& value) { std::ranges::fill(value, byte); });
  }
  hold("lowest bit", [](int, auto& value) { value.front() = 1; });
  hold("highest bit", [](int top, auto& value) { value.back() = 1 << top % 8; });
}

}  // namespace

void run_word_stimulus(Script& script) {
  script.reset();
  run_patterns(script);
  for (const Port& port : script.block.ports()) {
    if (port.direction != Direction::input || port.bits > 1 || is_reset(port)) continue;
    for (const int level : {0, 1}) {
      script.section(port.name + (level != 0 ? " held high" : " held low"));
      for (int cycle = 0; cycle < corner_cycles(script); ++cycle) {
        set_noise(script);
        script.set(port.name, level);
        script.cycle();
      }
    }
  }
  script.section("reset in mid-stream");
  script.reset();
  script.section("random");
  for (std::uint64_t cycle = 0; cycle < script.random_cycles; ++cycle) {
    set_noise(script);
    script.cycle();
  }
}

void Script::run() {
  section("reset");
  for (const auto own :
       {run_code_stimulus, run_packet_stimulus, run_loopback_stimulus, run_switch_stimulus}) {
    if (own(*this)) return;
  }
  run_word_stimulus(*this);
}

void Script::edge(int clock) {
  on_step(clock);
  block.edge(clock);
}

void Script::cycle() {
  edge(0);
  if (other_clocks) return other_clocks();
  for (int clock = 1; block.ports()[clock].direction == Direction::clock; ++clock) edge(clock);
}

void Script::cycles(int count) {
  for (int i = 0; i < count; ++i) cycle();
}

void Script::reset() {
  const auto set_resets = [this](int level) {
    for (const Port& port : block.ports()) {
      if (is_reset(port)) set(port.name, level);
    }
  };
  set_resets(1);
  cycles(reset_cycles);
  set_resets(0);
  outputs_count_ = true;
}

int Script::parameter(const std::string& name) const {
  return static_cast<int>(block.parameters().at(name));
}

void Script::set(std::string_view input, std::uint64_t value) {
  block.set(block.port(input), value);
}

void Script::copy(std::string_view input, blocks::Block& from, std::string_view output) {
  const int port = from.port(output);
  std::vector<std::uint8_t> value(from.ports()[port].bytes());
  from.get(port, value);
  block.set(block.port(input), value);
}

void Script::flip_bit(std::string_view input, int bit) {
  const int port = block.port(input);
  std::vector<std::uint8_t> value(block.ports()[port].bytes());
  block.get(port, value);
  value.at(bit / 8) ^= 1 << bit % 8;
  block.set(port, value);
}

}  // namespace lemni::vectors
