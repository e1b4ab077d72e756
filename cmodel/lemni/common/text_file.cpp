#include "lemni/common/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "lemni/common/error.hpp"

namespace lemni {
namespace {

/// The size of the ECMA-48 sequence that `text` starts with. None reaches past its line.
std::size_t escape_size(std::string_view text) {
  const char kind = text.size() > 1 ? text[1] : '\0';
  const auto is_within = [&](char c) {
    if (kind == ']') return static_cast<unsigned char>(c) >= ' ';
    return c >= ' ' && c < (kind == '[' ? '@' : '0');
  };
  std::size_t size = kind == '[' || kind == ']' ? 2 : 1;
  while (size < text.size() && is_within(text[size])) ++size;
  return size + (size < text.size() && text[size] >= ' ');
}

}  // namespace

void read_text_in_pieces(const std::string& path,
                         const std::function<void(std::string_view)>& take) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string piece;
  bool utf16 = false;
  for (bool first = true; file.good(); first = false) {
    piece.resize(1 << 16);
    piece.resize(file.read(piece.data(), std::ssize(piece)).gcount());
    if (first && piece.starts_with("\xef\xbb\xbf")) piece.erase(0, 3);
    if (first && (piece.starts_with("\xff\xfe") || piece.starts_with("\xfe\xff"))) {
      piece.erase(0, 2);
      utf16 = true;
    }
    // Lemni's formats are ASCII, so UTF-16 differs only by its zero bytes.
    if (utf16) std::erase(piece, '\0');
    if (!piece.empty()) take(piece);
  }
  if (!file.eof()) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
}

std::string read_text(const std::string& path, std::size_t most_mib) {
  std::string text;
  read_text_in_pieces(path, [&](std::string_view piece) {
    if ((text += piece).size() <= most_mib << 20) return;
    throw InputError(fmt::format("{} is larger than the limit of {} MiB", path, most_mib));
  });
  return text;
}

std::string as_terminal_shows(std::string_view log) {
  std::string shown;
  for (; !log.empty(); log.remove_prefix(log[0] == '\x1b' ? escape_size(log) : 1)) {
    if (log[0] == '\b' && !shown.empty() && shown.back() != '\n') shown.pop_back();
    if (std::string_view("\x1b\b\a\0", 4).find(log[0]) == std::string_view::npos) shown += log[0];
    if (shown.ends_with("\xc2\xa0")) shown.replace(shown.size() - 2, 2, " ");
    if (shown.ends_with("\r\r\n")) shown.erase(shown.size() - 2, 1);
  }
  return shown;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(lines.back().size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  }
  return lines;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string quote(std::string_view text, std::size_t longest) {
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return !std::isprint(c); }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace lemni
