#include "tb/bench/harness/simulator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>
#include <verilated.h>
#include <verilated_cov.h>
#include <verilated_syms.h>

#include <atomic>
#include <cstring>
#include <stdexcept>

#include "lemni/common/pin_layout.hpp"
#include "tb/bench/harness/compile.hpp"
#include "tb/bench/mutation/mutants.hpp"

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

const VerilatedScope& Simulator::scope(const std::string& block) const {
  const std::string path = block.empty() ? "TOP.TOP" : "TOP." + top_ + "." + block;
  const VerilatedScope* found = context_->scopeFind(path.c_str());
  if (found == nullptr) throw std::logic_error(fmt::format("{} has no instance {}", top_, block));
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
