// Comes before all of a design's generated code. By itself, Verilator prints a failed assertion and
// ends the process; with this, the harness gets the text.
#pragma once

#include <verilated.h>

#include <string>

namespace lemni::tb {

/// The first since the Plugin last took it.
inline thread_local std::string failed_assertion;

inline void print_or_keep(std::string text) {
  if (text.find("Assertion failed in ") == std::string::npos) {
    VL_PRINTF_MT("%s", text.c_str());
  } else if (failed_assertion.empty()) {
    failed_assertion = std::move(text);
  }
}

}  // namespace lemni::tb

#define VL_WRITEF_NX(...) lemni::tb::print_or_keep(VL_SFORMATF_N_NX(__VA_ARGS__))
#define VL_STOP_MT(...)
// Assertions are always on, and asking the context costs far more than checking them. This puts an
// inline member that is never zero in the place of the question.
#define assertCtlGet(...) threads()  // NOLINT(readability-identifier-naming)
