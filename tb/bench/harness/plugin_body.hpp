// The Plugin round a Verilated class. It is compiled with each design, not with the harness.
#pragma once

#include <verilated.h>

#include <utility>

#include "plugin.hpp"
#include "plugin_assertions.hpp"

namespace lemni::tb {

struct NoWaveform {
  void open(const char* /*path*/) {}
  void dump(std::uint64_t /*picoseconds*/) {}
};

template <class Model, class Waveform>
class PluginBody final : public Plugin {
 public:
  explicit PluginBody(VerilatedContext* context) : model_(context) {}

  const char* eval() override {
    model_.eval();
    if (failed_assertion.empty()) return nullptr;
    failure_ = std::exchange(failed_assertion, {});
    return failure_.c_str();
  }
  void open_waveform(const char* path) override {
    if constexpr (!std::is_same_v<Waveform, NoWaveform>) model_.trace(&waveform_, kAllLevels);
    waveform_.open(path);
  }
  void dump(std::uint64_t picoseconds) override { waveform_.dump(picoseconds); }

 private:
  static constexpr int kAllLevels = 99;
  Model model_;
  Waveform waveform_;
  std::string failure_;
};

}  // namespace lemni::tb
