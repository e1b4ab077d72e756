#include "tb/bench/harness/lockstep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

namespace lemni::tb {
namespace {

constexpr std::uint64_t kDefaultPeriod = 2000;

/// Adds the time of a scope to a total, if asked to.
class Stopwatch {
 public:
  Stopwatch(bool running, double& total) : total_(running ? &total : nullptr) {
    if (running) start_ = std::chrono::steady_clock::now();
  }
  ~Stopwatch() {
    if (total_ == nullptr) return;
    *total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  double* total_;
  std::chrono::steady_clock::time_point start_;
};

/// Whether the two are one wire, which leaves a block and then a block round that. It is compared
/// at the outer one, and the inner is looked at only to find the block to blame.
bool forwards(const Pin& outer, const Pin& inner) {
  const bool is_round =
      outer.block.empty() ? !inner.block.empty() : inner.block.starts_with(outer.block + ".");
  return is_round && outer.data == inner.data && outer.options.when == inner.options.when &&
         outer.options.elements.bytes == inner.options.elements.bytes;
}

}  // namespace

void Lockstep::bind(std::vector<Pin> pins, bool top_only) {
  if (top_only) {
    std::erase_if(pins, [](const Pin& pin) { return !pin.block.empty(); });
  } else {
    require_all_ports(pins);
  }
  for (const Pin& pin : pins) {
    (pin.is_input ? inputs_ : outputs_).emplace_back(pin, rtl_.signal(pin.name, pin.block));
    (pin.is_input ? input_pins_ : output_pins_).push_back(pin);
    if (pin.name == "rst_i") reset_ = static_cast<bool*>(pin.data);
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    bool is_passed_on = false;
    for (std::size_t outer = 0; outer < outputs_.size(); ++outer) {
      is_passed_on |= outputs_[outer].bits == outputs_[i].bits &&
                      forwards(output_pins_[outer], output_pins_[i]);
    }
    if (!is_passed_on) comparison_.add(outputs_[i]);
  }
  const std::vector<std::string> clocks = rtl_.ports("", "clk_i");
  if (std::ranges::count(clocks, "clk_i") > 0) core_clock_ = clock("clk_i");
}

void Lockstep::require_all_ports(const std::vector<Pin>& pins) const {
  std::map<std::string, std::set<std::string>> listed{{"", {}}};
  for (const Pin& pin : pins) listed[pin.block].insert(pin.name);
  for (const auto& [block, names] : listed) {
    for (const std::string& port : rtl_.ports(block, "")) {
      if (names.contains(port) || port.ends_with("clk_i")) continue;
      throw std::logic_error(
          fmt::format("the twin of {} does not list {}", rtl_.module_of(block), port));
    }
  }
}

void Lockstep::reset(int cycles) {
  if (reset_ == nullptr) throw std::logic_error(rtl_.module_of("") + " has no rst_i");
  *reset_ = true;
  for (int i = 0; i < cycles; ++i) cycle();
  *reset_ = false;
}

void Lockstep::apply_inputs() {
  for (const Binding& input : inputs_) input.drive();
  settle_();
}

void Lockstep::eval_at(std::uint64_t picoseconds) {
  {
    const Stopwatch watch(profiling_, rtl_seconds_);
    rtl_.eval();
  }
  dumped_ = std::max(dumped_ + 1, picoseconds);
  if (cycles_ < recording_until_) rtl_.dump(dumped_);
}

void Lockstep::eval_between_edges() {
  eval_at((dumped_ + next_edge_) / 2);
  last_risen_ = {};
}

void Lockstep::check() {
  apply_inputs();
  eval_between_edges();
  comparing_ = comparing_ || reset_ == nullptr || !*reset_;
  if (!comparing_) return;
  if (!comparison_.all_agree()) throw_any_mismatch();
  ++cycles_;
}

void Lockstep::cycle() {
  const Stopwatch watch(profiling_, all_seconds_);
  check();
  rise(core_clock_, clock_);
  settle_();
}

void Lockstep::edge(const Clock& clock, const std::function<void()>& clock_twin) {
  apply_inputs();
  rise(clock, clock_twin);
  settle_();
}

Domain Lockstep::domain(const std::string& clock_name, const std::string& input) const {
  if (input.empty()) return {clock(clock_name)};
  return {clock(clock_name),
          &inputs_.at(std::ranges::find(input_pins_, input, &Pin::name) - input_pins_.begin())};
}

void Lockstep::edge(const Domain& domain, const std::function<void()>& clock_twin) {
  const Stopwatch watch(profiling_, all_seconds_);
  if (domain.input != nullptr) domain.input->drive();
  rise(domain.clock, clock_twin);
}

void Lockstep::rise(const Clock& clock, const std::function<void()>& clock_twin) {
  if (clock.signal.bytes == nullptr) throw std::logic_error(rtl_.module_of("") + " has no clk_i");
  // A clock falls without an evaluation of its own, unless it is the next to rise.
  if (clock.signal.bytes == last_risen_.signal.bytes) eval_between_edges();
  clock.signal.set(clock.bits);
  eval_at(next_edge_);
  clock.signal.set(0);
  last_risen_ = clock;
  next_edge_ = dumped_ + kDefaultPeriod;
  clock_twin();
}

void Lockstep::record(const std::filesystem::path& waveform, std::uint64_t cycles) {
  rtl_.open_waveform(waveform);
  recording_until_ = cycles_ + cycles;
}

std::string Lockstep::surroundings(std::string block) const {
  std::string text;
  while (!block.empty()) {
    const std::size_t dot = block.rfind('.');
    block.resize(dot == std::string::npos ? 0 : dot);
    if (std::ranges::count(output_pins_, block, &Pin::block) == 0) continue;
    text += (text.empty() ? " (in " : ", in ") + rtl_.module_of(block);
  }
  return text.empty() ? text : text + ")";
}

void Lockstep::throw_any_mismatch() const {
  // A fault shows in a block and in each block round it that passes the value on: blame the
  // innermost, and among equals the first listed.
  const auto depth = [](const Pin& pin) {
    return pin.block.empty() ? 0 : 1 + std::ranges::count(pin.block, '.');
  };
  std::vector<std::size_t> differing;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i].describe_difference().empty()) differing.push_back(i);
  }
  if (differing.empty()) return;
  std::ranges::stable_sort(differing, std::greater{},
                           [&](std::size_t i) { return depth(output_pins_[i]); });
  constexpr std::size_t kMostShown = 6;
  differing.resize(std::min(differing.size(), kMostShown));

  const std::string module = rtl_.module_of(output_pins_[differing[0]].block);
  std::string message = fmt::format("{}{} differs from its twin at cycle {}", module,
                                    surroundings(output_pins_[differing[0]].block), cycles_);
  for (const std::size_t i : differing) {
    const Pin& pin = output_pins_[i];
    message += fmt::format("\n  {}{}{}{}", pin.block, pin.block.empty() ? "" : ".", pin.name,
                           outputs_[i].describe_difference());
  }
  throw Mismatch(message, module, cycles_);
}

}  // namespace lemni::tb
