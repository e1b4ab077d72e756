// Reads one line of a topology file from left to right, past any blanks.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/fabric/topology/topology.hpp"

namespace lemni::fabric {

/// The text between the first and the last `mark`, as it may hold more of them.
inline std::string_view between(std::string_view text, char mark) {
  const std::size_t first = text.find(mark);
  const std::size_t last = text.rfind(mark);
  return first == last ? "" : text.substr(first + 1, last - first - 1);
}

/// Where something else stands than was asked for, it throws an InputError that says `what` was.
class LineScanner {
 public:
  explicit LineScanner(std::string_view line) : rest_(line) {
    rest_ = rest_.substr(0, rest_.find_last_not_of(kBlanks) + 1);
    skip(0);
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  /// `token` is in lower case, and matches any.
  bool take(std::string_view token) {
    if (lower_case(rest_.substr(0, token.size())) != token) return false;
    skip(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) missing(quote(token));
  }
  bool take_digits(int base) {
    const std::size_t count =
        std::min(rest_.find_first_not_of(base == 16 ? "0123456789abcdefABCDEF" : "0123456789"),
                 rest_.size());
    skip(count);
    return count != 0;
  }
  /// A word such as Switch or CA, if a number or nothing follows it.
  std::optional<NodeKind> take_node_kind() {
    using enum NodeKind;
    for (const auto& [word, kind] : {std::pair{"switch", switch_node},
                                     {"sw", switch_node},
                                     {"ca", adapter},
                                     {"hca", adapter},
                                     {"rt", router}}) {
      LineScanner ahead = *this;
      if (!ahead.take(word) || (!ahead.rest_.empty() && !LineScanner(ahead).take_digits(10)))
        continue;
      *this = ahead;
      return kind;
    }
    return std::nullopt;
  }
  std::string_view word(std::string_view also_ended_by = "") {
    std::string_view found = rest_.substr(0, rest_.find_first_of(kBlanks));
    found = found.substr(0, found.find_first_of(also_ended_by, 1));
    skip(found.size());
    return found;
  }
  std::uint64_t number(std::string_view what, std::uint64_t most = UINT64_MAX, int base = 10) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (error != std::errc{} || value > most) missing(what);
    skip(end - rest_.begin());
    return value;
  }
  int port() { return static_cast<int>(number("a port number up to 254", kMostPorts)); }
  std::uint64_t hex(std::string_view what, std::uint64_t most = UINT64_MAX) {
    take("0x");
    return number(what, most, 16);
  }
  std::string_view quoted(std::string_view what) {
    const std::size_t end = rest_.find('"', 1);
    if (!rest_.starts_with('"') || end == rest_.npos) missing(what);
    const std::string_view text = rest_.substr(1, end - 1);
    skip(end + 1);
    return text;
  }

  [[noreturn]] void missing(std::string_view what) const {
    throw InputError(fmt::format("expected {}, but found {}", what,
                                 rest_.empty() ? "the end of the line" : quote(rest_, 40)));
  }

 private:
  static constexpr std::string_view kBlanks = " \t\f\v\x1a";

  void skip(std::size_t length) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks, length), rest_.size()));
  }

  std::string_view rest_;
};

}  // namespace lemni::fabric
