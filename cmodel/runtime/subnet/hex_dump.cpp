#include "cmodel/runtime/subnet/hex_dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"

namespace lemni::run {
namespace {

using DumpBytes = std::vector<std::uint8_t>;
using Words = std::vector<std::string_view>;

constexpr std::size_t kHalfPage = 128, kPageSelectAt = 127, kMostPages = 256;
/// The lower page and the upper ones, in each of four banks.
constexpr std::size_t kMostDumpBytes = 4 * kHalfPage * (kMostPages + 1);

/// Without any 0x.
Words words_of(std::string_view line) {
  constexpr std::string_view kSeparators = " \t\f\v,;:\"\x1a";
  Words words;
  for (std::size_t at = 0; (at = line.find_first_not_of(kSeparators, at)) != line.npos;) {
    const std::string_view word = line.substr(at, line.find_first_of(kSeparators, at) - at);
    words.push_back(word.substr(word.size() > 2 && word.starts_with("0x") ? 2 : 0));
    at += word.size();
  }
  return words;
}

bool is_hex(std::string_view word) {
  return word.find_first_not_of("0123456789abcdef") == word.npos;
}

std::optional<std::size_t> number_in(std::string_view word, int base) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  return error == std::errc() && end == word.end() ? std::optional(value) : std::nullopt;
}

/// How a tool lays its rows out, as the first one shows. Its text column cannot be taken for hex,
/// since it starts with the module's identifier, which is no printable character.
struct RowLayout {
  std::size_t offset_digits = 0;  ///< 0 if rows have no offset.
  std::size_t digits = 2;         ///< Of a group of bytes.
  std::size_t groups = 0;
  bool has_text = false;
  bool swapped = false;  ///< hexdump and od print words, and so each one's last byte first.

  [[nodiscard]] bool is_octal() const { return swapped && (digits == 3 || digits == 6); }
  [[nodiscard]] std::size_t group_bytes() const { return digits / (is_octal() ? 3 : 2); }

  static std::optional<RowLayout> of(std::string_view line, const Words& words) {
    if (words.empty() || !is_hex(words[0])) return std::nullopt;
    const std::string_view after = line.substr(words[0].end() - line.begin());
    const bool labelled = after.starts_with(": ") || after.starts_with(":\t");
    RowLayout layout;
    if (words.size() > 1 && (labelled || words[0].size() != words[1].size())) {
      layout.offset_digits = words[0].size();
      layout.swapped = !after.starts_with(':');
    }
    const auto data = std::span(words).subspan(layout.offset_digits != 0);
    layout.digits = data[0].size();
    const auto is_group = [&](auto word) {
      return word.size() == layout.digits && (is_hex(word) || word == "xx");
    };
    layout.groups = std::ranges::find_if_not(data, is_group) - data.begin();
    layout.has_text = layout.offset_digits != 0 && layout.groups < data.size() &&
                      data[layout.groups].find_first_of(".?|>") == 0;
    const bool whole_bytes = layout.digits % 2 == 0 || layout.is_octal();
    return whole_bytes && layout.groups * layout.group_bytes() >= 8 ? std::optional(layout)
                                                                    : std::nullopt;
  }
};

/// Rows at consecutive offsets.
struct Stretch {
  int line = 0;
  std::size_t offset = 0;
  DumpBytes bytes;
  /// As a heading before it says.
  std::optional<std::size_t> page;
  bool upper = false;
  bool other_bank = false;
};

class HexDumpReader {
 public:
  std::vector<Stretch> read(std::string_view text) {
    for (const std::string_view line : split_lines(text)) {
      ++line_;
      const Words words = words_of(line);
      if (!layout_) layout_ = RowLayout::of(line, words);
      if (layout_ && words == Words{"*"}) {
        if (layout_->offset_digits == 0)
          throw InputError("without offsets, '*' stands for any number of rows; dump with -v");
        repeats_ = true;
      } else if (layout_ && is_row(words)) {
        read_row(words);
      } else {
        read_heading(words);
      }
    }
    if (repeats_) throw InputError("no offset follows the last '*'; is the file cut short?");
    return std::move(stretches_);
  }

  [[nodiscard]] int line() const { return line_; }

 private:
  [[nodiscard]] bool is_row(const Words& words) const {
    const auto is_group = [&](auto word) { return word.size() == layout_->digits && is_hex(word); };
    if (words.empty()) return false;
    if (words.size() > 4 && std::ranges::all_of(std::span(words).subspan(1, 4), is_group))
      return true;
    return is_hex(words[0]) &&
           words[0].size() >= std::max<std::size_t>(layout_->offset_digits, 2) &&
           (words.size() == 1 || is_hex(words[1]));
  }

  // "Upper page 11h", or the command "ethtool -m ib0 hex on page 0x11 offset 128".
  void read_heading(const Words& words) {
    const auto number_after = [&](std::string_view name) -> std::optional<std::size_t> {
      const auto at = std::ranges::find(words, name);
      if (words.end() - at < 2 || (words.end() - at > 2 && at[2] == "of")) return std::nullopt;
      const std::string_view word = at[1];
      if (word.ends_with('h')) return number_in(word.substr(0, word.size() - 1), 16);
      return number_in(word, word.data()[-1] == 'x' ? 16 : 10);
    };
    const auto page = number_after("page");
    if (!page) return;
    if (*page >= kMostPages) throw InputError(fmt::format("there is no page {}", *page));
    heading_ = {.page = page,
                .upper = std::ranges::count(words, "upper") != 0,
                .other_bank = number_after("bank").value_or(0) != 0};
  }

  void read_row(const Words& words) {
    auto data = std::span(words);
    if (layout_->offset_digits != 0) {
      move_to(offset_in(words[0]), words[0]);
      data = data.subspan(1);
    } else if (heading_ || stretches_.empty()) {
      start(0);
    }
    if (layout_->has_text) data = data.first(std::min(data.size(), layout_->groups));
    if (data.empty()) return;
    row_.clear();
    for (const std::string_view word : data) read_group(word);
    append(row_);
  }

  void read_group(std::string_view word) {
    const bool fits =
        layout_->offset_digits != 0 ? word.size() == layout_->digits : word.size() % 2 == 0;
    if (word == "xx") throw InputError("'XX' stands for a byte that could not be read");
    if (!fits || !is_hex(word) || (layout_->is_octal() && !number_in(word, 8))) {
      throw InputError(fmt::format("{} is not {} {} digits", quote(word),
                                   layout_->digits == 2 ? "two" : std::to_string(layout_->digits),
                                   layout_->is_octal() ? "octal" : "hexadecimal"));
    }
    if (layout_->is_octal()) {
      for (std::size_t i = 0; i < layout_->group_bytes(); ++i)
        row_.push_back(number_in(word, 8).value_or(0) >> 8 * i);
      return;
    }
    const auto first = std::ssize(row_);
    for (; !word.empty(); word.remove_prefix(2))
      row_.push_back(number_in(word.substr(0, 2), 16).value_or(0));
    if (layout_->swapped) std::reverse(row_.begin() + first, row_.end());
  }

  // od counts in octal or decimal, which shows in the second row.
  std::size_t offset_in(std::string_view word) {
    if (stretches_.size() == 1 && stretches_[0].bytes.size() == row_.size()) {
      for (const int base : {8, 10}) {
        if (number_in(word, base) == row_.size() && number_in(word, 16) != row_.size())
          base_ = base;
      }
    }
    const auto offset = number_in(word, base_);
    if (!offset || *offset > kMostDumpBytes)
      throw InputError(quote(word) + " is not an offset in a module");
    return *offset;
  }

  void move_to(std::size_t offset, std::string_view word) {
    const auto end = [&] { return stretches_.back().offset + stretches_.back().bytes.size(); };
    if (std::exchange(repeats_, false) && !row_.empty()) {
      while (end() < offset) append(row_);
    }
    const bool is_new = heading_ || stretches_.empty() || offset == 0;
    if (is_new && offset % kHalfPage == 0) return start(offset);
    if (!stretches_.empty() && offset == end()) return;
    throw InputError(fmt::format("the offset is {}, but {:#x} bytes came before it", quote(word),
                                 stretches_.empty() ? 0 : end()));
  }

  void start(std::size_t offset) {
    Stretch& stretch =
        stretches_.emplace_back(std::exchange(heading_, std::nullopt).value_or(Stretch{}));
    stretch.line = line_;
    stretch.offset = offset;
  }

  void append(const DumpBytes& bytes) {
    if ((total_ += bytes.size()) > kMostDumpBytes)
      throw InputError("the dump is larger than any module's memory");
    DumpBytes& all = stretches_.back().bytes;
    all.insert(all.end(), bytes.begin(), bytes.end());
  }

  int line_ = 0;
  int base_ = 16;
  bool repeats_ = false;
  std::size_t total_ = 0;
  std::optional<RowLayout> layout_;
  std::optional<Stretch> heading_;
  DumpBytes row_;  // the latest
  std::vector<Stretch> stretches_;
};

/// By their place in the result: 0 is the lower page, and 1 the upper half of page 0.
using HalfPages = std::map<std::size_t, std::span<const std::uint8_t>>;

void place(const Stretch& stretch, HalfPages& halves) {
  const std::span<const std::uint8_t> bytes = stretch.bytes;
  if (bytes.size() % kHalfPage != 0) {
    throw InputError(
        fmt::format("from here on, {} bytes are not whole pages of 128", bytes.size()));
  }
  if (stretch.other_bank) return;
  // Under a heading, 128 bytes that count from 0 are an upper half, unless they are the first.
  const bool is_upper = stretch.upper || (bytes.size() == kHalfPage && stretch.page &&
                                          (*stretch.page != 0 || halves.size() == 1));
  std::size_t half = std::max<std::size_t>(stretch.offset / kHalfPage, is_upper);
  // A second dump of all 256 bytes shows in one of them which page was selected for it.
  const bool is_again = half == 0 && halves.contains(1) && bytes.size() == 2 * kHalfPage;
  const std::size_t page = stretch.page.value_or(is_again ? bytes[kPageSelectAt] : 0);
  for (std::size_t at = 0; at < bytes.size(); at += kHalfPage, ++half) {
    const auto [entry, is_new] =
        halves.emplace(half == 1 ? 1 + page : half, bytes.subspan(at, kHalfPage));
    if (entry->first == 1 && !std::ranges::equal(entry->second, bytes.subspan(at, kHalfPage))) {
      throw InputError(
          "here begins a second page 0 that differs; give one module's dump, with a "
          "line such as 'page 3' before each further page");
    }
  }
}

}  // namespace

std::vector<std::uint8_t> parse_hex_dump(const std::string& path, std::string_view text) {
  HexDumpReader reader;
  std::vector<Stretch> stretches;
  HalfPages halves;
  int line = 0;
  try {
    stretches = reader.read(lower_case(as_terminal_shows(text)));
    for (const Stretch& stretch : stretches) {
      line = stretch.line;
      place(stretch, halves);
    }
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}:{}: {}", path, line != 0 ? line : reader.line(), error.what()));
  }
  if (halves.empty()) {
    throw InputError(fmt::format(
        "{} has no row such as '0x0000: 11 08 ...'; make one with 'ethtool -m DEVICE hex on'",
        path));
  }
  if (!halves.contains(0) || (halves.size() > 1 && !halves.contains(1))) {
    throw InputError(fmt::format("{} lacks the {} half of page 0", path,
                                 halves.contains(0) ? "upper" : "lower"));
  }
  DumpBytes bytes(kHalfPage * (halves.rbegin()->first + 1));
  for (const auto& [half, content] : halves) std::ranges::copy(content, &bytes[kHalfPage * half]);
  return bytes;
}

}  // namespace lemni::run
