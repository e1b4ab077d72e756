// The files that a user asks a command to write. As an input, "-" is standard input; as an output,
// it is standard output.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "cmodel/os/descriptor.hpp"
#include "cmodel/os/system.hpp"

namespace lemni::os {

bool is_standard_output(const std::filesystem::path& path);

/// What a command reads and writes. An empty path is an option that was not given.
struct Files {
  std::vector<std::filesystem::path> inputs = {};
  std::vector<std::filesystem::path> outputs = {};
  std::filesystem::path folder = {};  ///< Any file in it may be written.
};

/// All that could be a file among another program's options: `-P FILE`, `-PFILE`, `--P=FILE`.
std::vector<std::filesystem::path> files_named_in(const std::vector<std::string>& options);

/// Throws InputError if an output cannot be written, or is an input or another output under any
/// name. A file that standard output was redirected to counts as an output. It writes nothing.
void check_outputs(const Files& files);

/// A file that takes the place of the one under its name only at commit(), so that a command that
/// fails leaves the earlier one whole. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path name);

  /// Not buffered.
  void write(std::string_view bytes);
  /// In place of write(), for a library that opens its own file. That may stay open past commit().
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  void commit();

 private:
  std::filesystem::path name_;
  std::filesystem::path draft_;
  std::optional<ScratchFolder> beside_;
  Descriptor file_;
};

void replace_file(const std::filesystem::path& name, std::string_view bytes);

}  // namespace lemni::os
