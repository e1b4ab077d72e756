// Runs the protocol checker over a capture.
#pragma once

#include <cstdio>
#include <string>

#include "lemni/check/findings.hpp"

namespace lemni::decode {

struct CheckOptions {
  bool json = false;
  bool broken_only = false;  // list no legal trouble
  bool summary = false;      // list nothing
  bool lossy_tap = false;
};

/// Lists the findings, then the totals. If the file is cut off or damaged, finishes the report for
/// the records before that place and then throws InputError. It does the same if no packet could be
/// checked.
check::Summary check_capture(const std::string& path, const CheckOptions& options, std::FILE* out);

}  // namespace lemni::decode
