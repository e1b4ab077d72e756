#include "lemni/fabric/topology/listing_lines.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lemni/fabric/topology/line_scanner.hpp"

namespace lemni::fabric {
namespace {

constexpr std::array<std::string_view, 12> kSettings{
    "vendid", "devid",    "sysimgguid", "switchguid", "caguid", "hcaguids",
    "rtguid", "extspeed", "speed",      "width",      "pdebug", "module"};
/// Progress, warnings, pagers and the headings of --grouping, wherever they stand in a line.
constexpr std::array<std::string_view, 14> kWarnings{
    "dr path", "ibwarn",  "iberror", "ibpanic", "src/",      "warn:",  "warning",
    "-w- ",    "chassis", "-i- ",    "-e- ",    "hostname:", "--more", "libib"};
/// No longer than this is a line that was wrapped.
constexpr std::size_t kLongestJoinedLine = 1024;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// Something that only the lines of a topology have.
bool has_marks_of_topology(std::string_view text) {
  return holds(text, "\"[") || holds(text, "]\"") || holds(text, "] \"") || holds(text, "]\t\"") ||
         holds(text, "==(") || holds(text, ")==") || holds(text, "' - '");
}

/// admin>, [root@login ~]# or user@host:~$, with or without a command.
bool is_prompt(std::string_view text) {
  for (const std::string_view end : {"$", "#", ">", "%", "\xe2\x9d\xaf"}) {
    const std::size_t at = text.find(end);
    if (at != text.npos && text.find_first_of("\"=") > at) return true;
  }
  return text.starts_with("\xe2\x9e\x9c");
}

bool is_link_row(LineScanner line) {
  if (line.take("0x")) {
    line.take_digits(16);
    if (line.rest().starts_with('"')) return true;
  }
  return line.take_digits(10) && line.take_digits(10) && line.take("[") &&
         !holds(line.rest().substr(0, 8), "\"");
}

LineKind kind_of(std::string_view text) {
  const LineScanner whole(text);
  const auto begins = [&](std::string_view word) { return LineScanner(whole).take(word); };
  if (begins("# initiated from node")) return LineKind::origin;
  if (whole.rest().empty() || begins("#")) return LineKind::comment;
  // A shell's "[1]+ Done" and "[12:00 host]$" are no cables.
  if (LineScanner line = whole; line.take("[") && line.take_digits(10) && line.take("]") &&
                                !line.take("+") && !line.take("-")) {
    return LineKind::cable;
  }
  if (begins("ca:") || begins("router:") || begins("switch: 0x") || begins("switch 0x")) {
    return LineKind::link_heading;
  }
  if (LineScanner line = whole; line.take_node_kind() && line.take_digits(10)) {
    if (line.rest().starts_with('"')) return LineKind::node;
    if (line.take_digits(10)) return LineKind::port_row;
  }
  if (is_link_row(whole)) return LineKind::link_row;
  for (const std::string_view name : kSettings) {
    if (LineScanner line = whole; line.take(name) && line.take("=")) return LineKind::setting;
  }
  if (begins("do ") || begins("include \"") || begins("@[")) return LineKind::setting;
  const std::string lower = lower_case(text);
  if (!has_marks_of_topology(text) &&
      std::ranges::any_of(kWarnings, [&](std::string_view word) { return holds(lower, word); })) {
    return LineKind::warning;
  }
  return is_prompt(whole.rest()) ? LineKind::prompt : LineKind::unknown;
}

/// Whether the comment of a cable ends as ibnetdiscover's do: "name" lid 3 4xEDR.
bool ends_with_rate(std::string_view comment) {
  LineScanner tail(comment.substr(comment.rfind('"') + 1));
  return tail.take("lid") && tail.take_digits(10) &&
         (tail.take("?") || (tail.take_digits(10) && tail.take("x") && tail.word().size() >= 3));
}

/// Whether the tool that printed this line would have gone on.
bool is_unfinished(LineKind kind, std::string_view whole) {
  const std::string_view text = LineScanner(whole).rest();
  if (kind == LineKind::link_heading) return !text.ends_with(':');
  if (kind == LineKind::link_row) {
    const std::string_view far = text.substr(std::min(text.find("==>"), text.size()));
    return std::ranges::count(far, '"') < 2 ||
           !(far.ends_with("\"Port not available\"") ||
             (far.ends_with(')') && holds(far.substr(far.rfind('"')), "(")));
  }
  if (kind == LineKind::port_row) {
    if (!holds(text, "(")) return std::ranges::count(text, '\'') < 2;
    return !text.ends_with('\'') ? !text.ends_with("' )") && !text.ends_with("')")
                                 : holds(text.substr(0, text.find('\'')), "(");
  }
  if (kind != LineKind::node && kind != LineKind::cable) return false;
  const std::size_t hash = text.find('#', text.find('"', text.find('"') + 1));
  if (hash == text.npos) return false;
  LineScanner comment(text.substr(hash + 1));
  if (!comment.rest().empty() && !comment.rest().starts_with('"') && !comment.take("lid "))
    return false;
  if (std::ranges::count(comment.rest(), '"') < 2) return true;
  if (kind == LineKind::cable) return !ends_with_rate(comment.rest());
  if (LineScanner(text).take_node_kind() != NodeKind::switch_node) return !text.ends_with('"');
  LineScanner lmc(text.substr(std::min(text.rfind("lmc"), text.size())));
  return !lmc.take("lmc") || !lmc.take_digits(10);
}

/// A copy of a screen may have kept its tabs or not.
std::size_t columns_of(std::string_view text) {
  std::size_t columns = 0;
  for (const char c : text) columns += c == '\t' ? 8 - columns % 8 : (c & 0xc0) != 0x80;
  return columns;
}

class Listing {
 public:
  explicit Listing(std::string_view text) : lines_(split_lines(text)) {
    for (const std::string_view line : lines_) kinds_.push_back(kind_of(line));
    find_screen_width();
  }

  void read_all(const std::function<void(LineKind, std::string_view, int)>& read) {
    // Anything may stand before the topology and after a prompt: a title, another command's output.
    bool inside = false;
    std::optional<std::size_t> stray;
    for (std::size_t next = 0; next < lines_.size();) {
      const LineKind kind = kinds_[at_ = next++];
      if (kind < LineKind::comment) {
        if (stray) refuse(*stray);
        read(kind, joined(next), number());
        inside = kind != LineKind::origin;
      } else if (kind == LineKind::unknown) {
        if (has_marks_of_topology(lines_[at_]) || (inside && is_cut_short())) refuse(at_);
        if (inside && !stray) stray = at_;
      } else if (kind != LineKind::comment) {
        inside = false;
      }
    }
  }

  [[nodiscard]] int number() const { return static_cast<int>(at_ + 1); }

 private:
  /// A terminal breaks every long line at the same column, where a mail program breaks at a blank.
  void find_screen_width() {
    std::map<std::size_t, std::size_t> by_bytes, by_columns;
    std::size_t unfinished = 0;
    for (std::size_t at = 0; at + 1 < lines_.size(); ++at) {
      if (!continues(kinds_[at], lines_[at], at + 1)) continue;
      ++unfinished;
      ++by_bytes[lines_[at].size()];
      ++by_columns[columns_of(lines_[at])];
    }
    if (unfinished == 0) return;
    if (2 * by_bytes.rbegin()->second > unfinished) screen_bytes_ = by_bytes.rbegin()->first;
    if (2 * by_columns.rbegin()->second > unfinished) screen_columns_ = by_columns.rbegin()->first;
  }

  [[nodiscard]] bool fills_screen(std::string_view line) const {
    return line.size() == screen_bytes_ || columns_of(line) == screen_columns_;
  }

  [[nodiscard]] bool continues(LineKind kind, std::string_view so_far, std::size_t next) const {
    if (kind >= LineKind::comment || so_far.size() > kLongestJoinedLine) return false;
    const LineScanner line(lines_[next]);
    const auto begins = [&](std::string_view word) { return LineScanner(line).take(word); };
    if (kind == LineKind::link_row) {
      const bool is_new_row = kinds_[next] == LineKind::link_heading ||
                              (kinds_[next] == LineKind::link_row && holds(so_far, "==("));
      return !is_new_row && is_unfinished(kind, so_far);
    }
    if (kinds_[next] < LineKind::comment || line.rest().empty()) return false;
    if (kind == LineKind::node || kind == LineKind::cable) {
      if (holds(line.rest(), "\"[")) return false;
      if (!holds(so_far, "#")) return begins("# \"") || begins("# lid ");
      if (begins("s=") || begins("w=") || begins("v=") || line.rest() == "10") return true;
      const bool in_quotes = std::ranges::count(so_far, '"') % 2 != 0;
      if (!in_quotes && kinds_[next] != LineKind::unknown && !holds(line.rest(), "\""))
        return false;
    }
    return is_unfinished(kind, so_far) ||
           (kinds_[next] == LineKind::unknown && fills_screen(lines_[next - 1]) &&
            !has_marks_of_topology(line.rest()));
  }

  /// The line at `at_` with those that continue it, which `next` is moved past.
  std::string joined(std::size_t& next) const {
    const LineKind kind = kinds_[at_];
    std::string text(lines_[at_]);
    for (; next < lines_.size() && continues(kind, text, next); ++next) {
      const std::string_view more = lines_[next];
      const std::string close = text + std::string(more);
      const std::string apart =
          fmt::format("{} {}", LineScanner(text).rest(), LineScanner(more).rest());
      const bool needs_blank = is_unfinished(kind, close) && !is_unfinished(kind, apart);
      text = fills_screen(lines_[next - 1]) && !needs_blank ? close : apart;
    }
    return text;
  }

  /// Whether an unknown line is, or began as, one of the topology's.
  [[nodiscard]] bool is_cut_short() const {
    LineScanner line(lines_[at_]);
    const std::string start = lower_case(line.rest());
    const auto starts_it = [&](std::string_view word) { return word.starts_with(start); };
    return holds(start, "\"") || holds(start, "0x") || start.starts_with('[') ||
           std::ranges::any_of(kSettings, starts_it) || starts_it("hca") || starts_it("router:") ||
           line.take_node_kind() || line.take_digits(10);
  }

  [[noreturn]] void refuse(std::size_t at) {
    LineScanner(lines_[at_ = at]).missing("a node, a port, or a line such as vendid=");
  }

  std::vector<std::string_view> lines_;
  std::vector<LineKind> kinds_;
  std::optional<std::size_t> screen_bytes_, screen_columns_;
  std::size_t at_ = 0;
};

}  // namespace

void for_each_listing_line(std::string_view text, std::string_view file,
                           const std::function<void(LineKind, std::string_view, int)>& read) {
  const std::string shown = as_terminal_shows(text);
  Listing listing(shown);
  try {
    listing.read_all(read);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}: {}", file, listing.number(), error.what()));
  }
}

}  // namespace lemni::fabric
