// The two forms in which ibnetdiscover prints a fabric.
#include <algorithm>
#include <array>
#include <utility>

#include "lemni/fabric/topology/line_scanner.hpp"
#include "lemni/fabric/topology/topology.hpp"
#include "lemni/fabric/topology/wiring.hpp"

namespace lemni::fabric {
namespace {

struct KindWord {
  std::string_view word;
  NodeKind kind;
};
constexpr std::array<KindWord, 5> kKindWords{{{"switch", NodeKind::switch_node},
                                              {"sw", NodeKind::switch_node},
                                              {"ca", NodeKind::adapter},
                                              {"hca", NodeKind::adapter},
                                              {"rt", NodeKind::router}}};

/// Progress, warnings and the headings of --grouping.
constexpr std::array<std::string_view, 7> kChatter{"#",       "dr path",     "ibwarn",   "src/",
                                                   "chassis", "non-chassis", "hostname:"};

std::optional<NodeKind> take_kind(LineScanner& line) {
  for (const KindWord& each : kKindWords) {
    if (line.take_before_number(each.word)) return each.kind;
  }
  return std::nullopt;
}

int take_port(LineScanner& line) {
  return static_cast<int>(line.number("a port number up to 254", kMostPorts));
}

/// The text between the first and the last `mark`, as it may hold more of them.
std::string_view between(std::string_view text, char mark) {
  const std::size_t first = text.find(mark);
  const std::size_t last = text.rfind(mark);
  return first == last ? "" : text.substr(first + 1, last - first - 1);
}

/// An old ibnetdiscover prints question marks for what is newer than itself.
phy::Mode mode_from(std::string_view width, std::string_view speed) {
  if (width.starts_with('?')) width = "4x";
  return phy::parse_mode(speed.starts_with('?') ? "EDR" : speed, width);
}

/// A word such as 4xEDR after the last description.
std::optional<phy::Mode> mode_in_comment(std::string_view comment) {
  LineScanner words(comment.substr(comment.rfind('"') + 1));
  while (!words.rest().empty()) {
    const std::string word = lower_case(words.word());
    const std::size_t x = word.find_first_not_of("0123456789");
    if (x == 0 || x == word.npos || word[x] != 'x' || word[0] == '0') continue;
    return mode_from(word.substr(0, x), word.substr(x + 1));
  }
  return std::nullopt;
}

/// "[3]", then perhaps "[ext 12]", then perhaps "(GUID)". The first bracket is already taken.
Wiring::Plug take_plug(LineScanner& line, std::string node) {
  Wiring::Plug plug{std::move(node), take_port(line)};
  line.expect("]");
  if (line.take("[ext")) {
    line.number("an external port number");
    line.expect("]");
  }
  if (line.take("(")) {
    plug.guid = line.hex("a port GUID");
    line.expect(")");
  }
  return plug;
}

class DiscoveryReader {
 public:
  explicit DiscoveryReader(std::string_view file) : file_(file) {}

  Topology read(std::string_view text) {
    try {
      for (const std::string_view line : split_lines(text)) {
        ++line_number_;
        read_line(LineScanner(line));
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file_, line_number_, error.what()));
    }
    return wiring_.finish(file_, home_);
  }

 private:
  void read_line(LineScanner line) {
    if (line.take("# initiated from node")) {
      line.word();
      if (line.take("port")) home_ = line.hex("a port GUID");
    } else if (!current_.empty() && line.take("[")) {
      read_cable(line);
    } else if (const std::optional<NodeKind> kind = take_kind(line)) {
      LineScanner after = line;
      after.word();
      after.rest().starts_with('"') ? read_node(*kind, line) : read_port_row(*kind, line);
    } else if (!line.rest().empty() && !read_identity(line)) {
      const auto begins_it = [&](std::string_view word) { return line.take(word); };
      // Anything may stand before the first node: a title, or the command that made the file.
      if (wiring_.empty() || std::ranges::any_of(kChatter, begins_it)) return;
      line.missing("a node, a port, or a line such as vendid=");
    }
  }

  bool read_identity(LineScanner& line) {
    if (line.take("vendid=")) {
      next_.vendor_id = static_cast<std::uint32_t>(line.hex("a 24-bit vendor ID", 0xffffff));
    } else if (line.take("devid=")) {
      next_.device_id = static_cast<std::uint16_t>(line.hex("a 16-bit device ID", 0xffff));
    } else if (line.take("sysimgguid=")) {
      next_.system_guid = line.hex("a GUID");
    } else if (line.take("switchguid=") || line.take("caguid=") || line.take("rtguid=")) {
      next_.guid = line.hex("a GUID");
      if (line.take("(")) next_.port_guids = {line.hex("a port GUID")};
    } else {
      return false;
    }
    return true;
  }

  // Switch 36 "S-0002c90200400098"  # "leaf 1" base port 0 lid 3 lmc 0
  void read_node(NodeKind kind, LineScanner& line) {
    Node node = std::exchange(next_, {});
    node.kind = kind;
    node.port_guids.resize(take_port(line) + 1);
    current_ = line.quoted("the node's name in quotes");
    if (current_.empty()) throw InputError("the node's name is empty");
    node.description = line.take("#") ? between(line.rest(), '"') : current_;
    wiring_.add_node(line_number_, current_, std::move(node));
  }

  // [1]  "H-0002c90300e6b7c0"[1](2c90300e6b7c1)  # "node1 HCA-1" lid 12 4xFDR
  void read_cable(LineScanner& line) {
    Wiring::Plug from = take_plug(line, current_);
    const std::string_view peer = line.quoted("the name of the node at the other end, in quotes");
    line.expect("[");
    Wiring::Plug to = take_plug(line, std::string(peer));
    if (!line.rest().empty()) line.expect("#");
    wiring_.add_cable(line_number_, std::move(from), std::move(to), mode_in_comment(line.rest()));
  }

  // SW 18 36 0x00066a00ec002dd9 4x QDR - CA 2 1 0x00066a00eb002cb2 ( 'leaf 1' - 'node1 HCA-1' )
  void read_port_row(NodeKind kind, LineScanner& line) {
    const Wiring::Plug from = take_row_end(line);
    const std::string_view width = line.word();
    const std::string_view speed = line.word();
    if (!line.take("-")) {
      if (!line.rest().starts_with('\'')) line.missing("'-' and the other end, or a description");
      if (kind == NodeKind::switch_node) note_row_node(kind, from, between(line.rest(), '\''));
      return;
    }
    if (!take_kind(line)) line.missing("SW, CA or RT and a LID");
    Wiring::Plug to = take_row_end(line);
    line.expect("(");
    const std::string_view both = between(line.rest(), '\'');
    note_row_node(kind, from, both.substr(0, both.find("' - '")));
    wiring_.add_cable(line_number_, from, std::move(to), mode_from(width, speed));
  }

  static Wiring::Plug take_row_end(LineScanner& line) {
    line.number("a LID", 0xffff);
    const int port = take_port(line);
    const std::uint64_t guid = line.hex("a GUID");
    return {fmt::format("{:#x}", guid), port, guid};
  }

  /// These rows give only port GUIDs, so each port of an adapter becomes a node of its own.
  void note_row_node(NodeKind kind, const Wiring::Plug& plug, std::string_view description) {
    Node* node = wiring_.find(plug.node);
    if (node == nullptr) {
      node = &wiring_.add_node(line_number_, plug.node,
                               {.kind = kind,
                                .description = std::string(description),
                                .guid = plug.guid,
                                .vendor_id = static_cast<std::uint32_t>(plug.guid >> 40)});
    }
    if (node->ports() < plug.port) node->port_guids.resize(plug.port + 1);
  }

  std::string_view file_;
  Wiring wiring_;
  int line_number_ = 0;
  std::uint64_t home_ = 0;
  Node next_;            // what the lines before a node's own have said of it
  std::string current_;  // the node whose ports follow
};

}  // namespace

Topology parse_ibnetdiscover(std::string_view text, std::string_view file) {
  return DiscoveryReader(file).read(text);
}

}  // namespace lemni::fabric
