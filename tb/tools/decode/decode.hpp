// Dissects a capture from front to back, in constant memory.
#pragma once

#include <cstdio>
#include <string>

#include "tb/tools/decode/dissection.hpp"

namespace lemni::decode {

struct Options {
  bool json = false;
  bool verbose = false;   // in text, every field of every header
  bool bad_only = false;  // list only the records that fail a check
  bool summary = false;   // list no records
};

/// Lists the records, then the totals. If the file is cut off or damaged, finishes the report for
/// the records before that place and then throws InputError. It does the same if no packet could be
/// checked.
Totals decode_capture(const std::string& path, const Options& options, std::FILE* out);

}  // namespace lemni::decode
