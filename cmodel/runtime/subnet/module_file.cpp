#include "cmodel/runtime/subnet/module_file.hpp"

#include <fmt/core.h>

#include <charconv>
#include <optional>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::run {
namespace {

constexpr std::size_t kMostDumpMib = 1;

std::optional<unsigned> hexadecimal(std::string_view word) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, 16);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

std::string_view next_word(std::string_view& line) {
  constexpr std::string_view kSeparators = " \t\f\v,;:\"\x1a\xc2\xa0";
  line.remove_prefix(std::min(line.find_first_not_of(kSeparators), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(kSeparators));
  line.remove_prefix(word.size());
  return word;
}

/// Rows are "0x0010: 00 1b ...". Any other line is a heading; the offsets show if one was data.
std::vector<std::uint8_t> parse_hex_dump(const std::string& path, const std::string& text) {
  std::vector<std::uint8_t> bytes;
  const std::string lower = lower_case(text);
  int number = 0;
  for (std::string_view line : split_lines(lower)) {
    ++number;
    const std::string_view offset = next_word(line);
    if (!offset.starts_with("0x")) continue;
    if (hexadecimal(offset.substr(2)) != bytes.size()) {
      throw InputError(fmt::format("{}:{}: the offset is {}, but {:#06x} bytes came before it",
                                   path, number, quote(offset), bytes.size()));
    }
    for (std::string_view word; !(word = next_word(line)).empty();) {
      const auto byte = word.size() == 2 ? hexadecimal(word) : std::nullopt;
      if (!byte) {
        throw InputError(
            fmt::format("{}:{}: {} is not two hexadecimal digits", path, number, quote(word)));
      }
      bytes.push_back(*byte);
    }
  }
  if (bytes.empty()) {
    throw InputError(fmt::format(
        "{} has no row such as '0x0000: 11 08 ...'; make one with 'ethtool -m DEVICE hex on'",
        path));
  }
  return bytes;
}

}  // namespace

mgmt::Module read_module(const std::string& path) {
  const std::string content = read_text(path, kMostDumpMib);
  // Every EEPROM has reserved bytes, which read as zeros or as ones.
  const bool is_binary = content.find_first_of(std::string_view("\0\xff", 2)) != content.npos;
  const auto bytes = is_binary ? std::vector<std::uint8_t>(content.begin(), content.end())
                               : parse_hex_dump(path, content);
  try {
    if (bytes.size() > 256 && bytes.size() % 128 != 0) {
      throw InputError(fmt::format("{} bytes are not whole pages of 128", bytes.size()));
    }
    return mgmt::decode_module(bytes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace lemni::run
