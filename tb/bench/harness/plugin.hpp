// What a compiled design offers to the harness that loads it.
#pragma once

#include <cstdint>

class VerilatedContext;

namespace lemni::tb {

class Plugin {
 public:
  virtual ~Plugin() = default;
  /// Verilator's words for the first assertion that failed, or null. They last until the next call.
  virtual const char* eval() = 0;
  /// The next two do nothing in a design built without a waveform.
  virtual void open_waveform(const char* path) = 0;
  virtual void dump(std::uint64_t picoseconds) = 0;
};

using PluginFactory = Plugin*(VerilatedContext*);

}  // namespace lemni::tb
