#include "tb/bench/harness/simulator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>
#include <verilated.h>
#include <verilated_cov.h>
#include <verilated_syms.h>

#include <atomic>
#include <cstring>
#include <regex>
#include <stdexcept>

#include "lemni/common/pin_layout.hpp"
#include "tb/bench/harness/compile.hpp"
#include "tb/bench/mutation/mutants.hpp"
#include "tb/flow/design/sv_text.hpp"

namespace lemni::tb {
namespace {

Signal signal_in(const VerilatedScope& scope, const std::string& name) {
  const VerilatedVar* variable = scope.varFind(name.c_str());
  if (variable == nullptr) {
    throw std::logic_error(fmt::format("{} has no port {}", scope.name(), name));
  }
  return {static_cast<std::uint8_t*>(variable->datap()), static_cast<int>(variable->entBits())};
}

}  // namespace

std::uint64_t Signal::get(int position, int length) const {
  return get_port_bits(bytes, position, length);
}

void Signal::set(int position, int length, std::uint64_t value) const {
  set_port_bits(bytes, position, length, value);
}

Simulator::Simulator(const Design& design, std::uint64_t seed)
    : top_(design.top), context_(std::make_unique<VerilatedContext>()) {
  const Design built = mutation::as_requested(design);
  is_netlist_ = !built.netlist.empty();
  // Never unloaded: Verilator's runtime keeps pointers into a design after its last instance.
  void* library = dlopen(compile(built).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  constexpr int kRandomState = 2;
  context_->threads(1);
  context_->randReset(kRandomState);
  context_->randSeed(static_cast<int>(seed % 0x7fffffff) + 1);
  context_->traceEverOn(design.waveform);
  plugin_.reset(reinterpret_cast<PluginFactory*>(dlsym(library, "make_plugin"))(context_.get()));
  for (const std::string& name : ports("", "_i")) {
    const Signal input = signal(name);
    std::memset(input.bytes, 0, (input.bits + 7) / 8);
    if (name == "clk_i") clock_ = input.bytes;
    if (name == "rst_i") reset_ = input.bytes;
  }
  if (built.netlist != design.netlist)
    signal(mutation::kSelectPort).set(mutation::requested_mutant());
  eval();
}

Simulator::~Simulator() {
  Verilated::threadContextp(context_.get());
  if (coverage_folder().empty()) return;
  static std::atomic<int> serial;
  context_->coveragep()->write(coverage_folder() / fmt::format("{}-{}.dat", getpid(), serial++));
}

void Simulator::eval() {
  if (const char* failure = plugin_->eval()) report_assertion(failure);
  if (clock_ != nullptr) count_cycle();
}

void Simulator::count_cycle() {
  const bool in_first_reset = cycles_ == 0 && reset_ != nullptr && *reset_ != 0;
  if (*clock_ != 0 && !clock_was_high_ && !in_first_reset) ++cycles_;
  clock_was_high_ = *clock_ != 0;
}

void Simulator::report_assertion(const std::string& words) const {
  if (reset_ != nullptr && *reset_ != 0) return;
  for (const std::string& reset : ports("", "_rst_i")) {
    if (signal(reset).get() != 0) return;
  }
  static const std::regex form(R"((\w+)\.sv:(\d+): Assertion failed in TOP\.(\S+): (.*))");
  std::smatch parts;
  if (!std::regex_search(words, parts, form)) throw AssertionFailure(words, top_, cycles_);
  std::string module = parts[1];
  std::string path = parts[3];
  // A `unique case` has no name, but Verilator says what is wrong with it.
  std::string what = fmt::format("\"{}\"", parts.str(4));
  if (parts.str(4).starts_with("'assert'")) {
    const std::size_t dot = path.rfind('.');
    what = path.substr(dot + 1);
    path.resize(dot);
  }
  static const std::regex unnamed_block(R"(\.unnamedblk\w*)");
  path = std::regex_replace(path, unnamed_block, "");
  const std::string place = fmt::format("{} ({}.sv:{})", path, module, parts.str(2));
  // A bus checker speaks for the module that holds it.
  while (is_assertion_module(module) && path.find('.') != std::string::npos) {
    path.resize(path.rfind('.'));
    const VerilatedScope* outer = context_->scopeFind(("TOP." + path).c_str());
    if (outer != nullptr && std::string_view(outer->defname()).starts_with("ib_")) {
      module = outer->defname();
    }
  }
  throw AssertionFailure(
      fmt::format("{} fails assertion {} in {} at cycle {}", module, what, place, cycles_), module,
      cycles_);
}

const VerilatedScope& Simulator::scope(const std::string& block) const {
  const std::string path = block.empty() ? "TOP.TOP" : "TOP." + top_ + "." + block;
  const VerilatedScope* found = context_->scopeFind(path.c_str());
  if (found == nullptr) {
    throw std::logic_error(fmt::format(
        "{} has no instance {} of a block that compile.cpp keeps visible", top_, block));
  }
  return *found;
}

Signal Simulator::signal(const std::string& name, const std::string& block) const {
  return signal_in(scope(block), name);
}

std::vector<std::string> Simulator::ports(const std::string& block,
                                          const std::string& suffix) const {
  std::vector<std::string> names;
  for (const auto& entry : *scope(block).varsp()) {
    if (std::string_view(entry.first).ends_with(suffix)) names.emplace_back(entry.first);
  }
  return names;
}

std::string Simulator::module_of(const std::string& block) const {
  return block.empty() ? top_ : scope(block).defname();
}

void Simulator::plant(int fault) {
  const VerilatedScope* package = context_->scopeFind("TOP.ib_fault_pkg");
  if (package == nullptr) throw std::logic_error(top_ + " was built with no faults");
  signal_in(*package, "planted").set(fault);
}

}  // namespace lemni::tb
