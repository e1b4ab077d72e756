#include "tb/tools/fec/text_files.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"

namespace lemni::fec {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFileMib = 4096;

std::vector<std::string> split_words(std::string_view line) {
  constexpr std::string_view kSeparators = " \t\f\v,;\"\x1a\xc2\xa0";  // ends with no-break space
  line = line.substr(0, std::min(line.find('#'), line.find("//")));
  std::vector<std::string> words;
  for (std::size_t end = 0;;) {
    const std::size_t start = line.find_first_not_of(kSeparators, end);
    if (start == line.npos) return words;
    end = line.find_first_of(kSeparators, start);
    words.emplace_back(line.substr(start, end - start));
  }
}

}  // namespace

std::vector<Row> read_rows(const std::string& path) {
  const std::string text = read_text(path, kMostFileMib);
  std::vector<Row> rows;
  int number = 0;
  for (const std::string_view line : split_lines(text)) {
    Row row{++number, split_words(line)};
    if (!row.words.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

void replace_file(const std::string& path, std::string_view text) {
  if (path == "-") {
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && !std::fflush(stdout))
      return;
    throw InputError("cannot write to standard output");
  }
  if (!fs::is_regular_file(path)) return os::write_file(path, text);
  const fs::path target = fs::canonical(path);
  const os::ScratchFolder beside(target.parent_path());
  os::write_file(beside / "new", text);
  fs::permissions(beside / "new", fs::status(target).permissions());
  fs::rename(beside / "new", target);
}

}  // namespace lemni::fec
