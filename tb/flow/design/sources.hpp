// The self-contained SystemVerilog of a design: what it needs from rtl/, and what is generated.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cmodel/os/system.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::tb {

struct SourceFile {
  std::string name;  ///< Of the module or package.
  std::string text;
};

/// Each file comes after those that it uses.
using Sources = std::vector<SourceFile>;

/// Every hand-written module and package, by name.
std::map<std::string, std::filesystem::path> rtl_files();

/// Throws InputError for an unknown top or parameter, and for values that the RTL refuses.
Sources collect_sources(const Design& design);

/// Writes the files, and `files.f`, which lists them.
void write_sources(const Sources& sources, const std::filesystem::path& folder);

/// Runs Verilator on the sources in `folder`. Throws InputError with what it says if it fails.
std::string run_verilator(const Design& design, const std::filesystem::path& folder,
                          std::vector<std::string> options);

/// The XXH3-128 digest of the names and texts, each with its length, as 32 hexadecimal digits.
std::string fingerprint(const Sources& sources);

}  // namespace lemni::tb
