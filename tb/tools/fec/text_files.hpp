// The text files of `lemni fec`. A path of "-" is standard input or output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lemni/common/text_file.hpp"

namespace lemni::fec {

/// A line of a file, cut at white space, commas and semicolons, without quotes or its comment
/// (from # or //).
struct Row {
  int line;
  std::vector<std::string> words;
};

/// The rows that are not empty.
std::vector<Row> read_rows(const std::string& path);

/// A file that was there stays whole until the new one is.
void replace_file(const std::string& path, std::string_view text);

}  // namespace lemni::fec
