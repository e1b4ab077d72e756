// The two forms in which ibnetdiscover prints a fabric, and the net files of ibsim.
#include <algorithm>
#include <utility>

#include "lemni/fabric/topology/iblinkinfo.hpp"
#include "lemni/fabric/topology/line_scanner.hpp"
#include "lemni/fabric/topology/listing_lines.hpp"
#include "lemni/fabric/topology/topology.hpp"
#include "lemni/fabric/topology/wiring.hpp"

namespace lemni::fabric {
namespace {

/// The GUID in a name such as H-0002c90300e6b7c0. A short one, such as S-1, is only a name.
std::uint64_t guid_of_name(std::string_view name) {
  constexpr std::size_t kLeastDigits = 8;
  LineScanner line(name);
  if (!line.take("s-") && !line.take("h-") && !line.take("r-")) return 0;
  line.take("0x");
  const std::string_view digits = line.rest();
  line.take_digits(16);
  const bool is_guid = line.rest().empty() && digits.size() >= kLeastDigits && digits.size() <= 16;
  return is_guid ? LineScanner(digits).hex("a GUID") : 0;
}

/// ibsim's masks of what a port has enabled: those of PortInfo.
struct EnabledMasks {
  std::optional<std::uint32_t> widths, speeds, extended_speeds;

  /// `option` is w, s or e.
  void read(char option, LineScanner& line) {
    const auto take = [&](std::string_view what, std::uint32_t most) {
      return static_cast<std::uint32_t>(line.number(what, most, line.take("0x") ? 16 : 10));
    };
    if (option == 'w') widths = take("a mask of widths from 1 to 31", 31);
    if (option == 's') speeds = take("a mask of speeds up to 7", 7);
    if (option == 'e') extended_speeds = take("a mask of extended speeds up to 15", 15);
    if (widths == 0) throw InputError("a mask of widths is from 1 to 31, not 0");
    if (speeds == 0) speeds = mask(phy::Speed::qdr);
  }

  [[nodiscard]] std::uint32_t all_speeds() const {
    if (!speeds && !extended_speeds) return 0;
    return speeds.value_or(mask(phy::Speed::sdr)) |
           extended_speeds.value_or(0) * mask(phy::Speed::fdr);
  }
};

/// An old ibnetdiscover prints question marks for what is newer than itself.
phy::Mode mode_from(std::string_view width, std::string_view speed) {
  if (width.starts_with('?')) width = "4x";
  return phy::parse_mode(speed.starts_with('?') ? "EDR" : speed, width);
}

/// A word such as 4xEDR.
std::optional<phy::Mode> mode_in_word(std::string_view word) {
  const std::size_t x = word.find_first_not_of("0123456789");
  if (x == 0 || x == word.npos || word[x] != 'x' || word[0] == '0') return std::nullopt;
  return mode_from(word.substr(0, x), word.substr(x + 1));
}

/// A comment that is cut off in the description has lost what follows that, too.
void require_whole_description(std::string_view comment) {
  LineScanner line(comment);
  if ((comment.starts_with('"') || line.take("lid ")) && std::ranges::count(comment, '"') == 1) {
    LineScanner(comment.substr(comment.find('"'))).missing("a description between two quotes");
  }
}

/// What follows a cable's ends: a rate or ibsim's options, before a comment or at the end of one.
Wiring::Rate take_rate(LineScanner& line, EnabledMasks masks) {
  std::optional<phy::Mode> mode;
  for (bool in_comment = false; !line.rest().empty() && !(mode && in_comment);) {
    if (line.take("#") && !std::exchange(in_comment, true)) {
      require_whole_description(line.rest());
      line = LineScanner(line.rest().substr(line.rest().rfind('"') + 1));
      continue;
    }
    const LineScanner start = line;
    const std::string word = lower_case(line.word("#"));
    if (word.starts_with("w=") || word.starts_with("s=") || word.starts_with("e=")) {
      LineScanner value(std::string_view(word).substr(2));
      masks.read(word[0], value);
      if (!value.rest().empty()) start.missing("an option such as w=2");
    } else if (const std::optional<phy::Mode> named = mode_in_word(word)) {
      mode = named;
    } else if (!in_comment && !word.starts_with("v=") && !(word == "lid" && line.take_digits(10))) {
      start.missing("'#', a rate such as 4xEDR, or an option such as w=2");
    }
  }
  return {mode, masks.widths.value_or(0), masks.all_speeds()};
}

/// "[3]", then perhaps "[ext 12]", then perhaps "(GUID)". The first bracket is already taken.
Wiring::Plug take_plug(LineScanner& line, std::string node) {
  Wiring::Plug plug{std::move(node), line.port()};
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
  explicit DiscoveryReader(std::string_view file) : file_(file), wiring_(file) {}

  Topology read(std::string_view text) {
    for_each_listing_line(text, file_, [this](LineKind kind, std::string_view line, int number) {
      line_number_ = number;
      read_line(kind, LineScanner(line));
    });
    if (!link_info_.empty()) home_ = link_info_.finish(wiring_);
    return wiring_.finish(home_);
  }

 private:
  void read_line(LineKind kind, LineScanner line) {
    if (kind >= LineKind::link_heading ? !wiring_.empty()
                                       : kind >= LineKind::node && !link_info_.empty()) {
      throw InputError("the file has the output of both ibnetdiscover and iblinkinfo; keep one");
    }
    switch (kind) {
      case LineKind::origin:
        return read_origin(line);
      case LineKind::setting:
        return read_setting(line);
      case LineKind::node:
        return read_node(line);
      case LineKind::cable:
        return read_cable(line);
      case LineKind::port_row:
        return read_port_row(line);
      case LineKind::link_heading:
        return link_info_.read_heading(line_number_, line);
      default:
        return link_info_.read_row(line_number_, line);
    }
  }

  void read_origin(LineScanner& line) {
    line.expect("# initiated from node");
    line.word();
    if (line.take("port")) home_ = line.hex("a port GUID");
  }

  void read_setting(LineScanner& line) {
    const auto sets = [&](std::string_view name) { return line.take(name) && line.take("="); };
    if (sets("vendid")) {
      next_.vendor_id = static_cast<std::uint32_t>(line.hex("a 24-bit vendor ID", 0xffffff));
    } else if (sets("devid")) {
      next_.device_id = static_cast<std::uint16_t>(line.hex("a 16-bit device ID", 0xffff));
    } else if (sets("sysimgguid")) {
      next_.system_guid = line.hex("a GUID");
    } else if (sets("switchguid") || sets("caguid") || sets("hcaguids") || sets("rtguid")) {
      next_.guid = line.hex("a GUID");
      if (line.take("(")) next_.port_guids = {line.hex("a port GUID")};
    } else if (const char option = sets("width")      ? 'w'
                                   : sets("speed")    ? 's'
                                   : sets("extspeed") ? 'e'
                                                      : '\0') {
      masks_.read(option, line);
    } else if (!sets("pdebug")) {
      throw InputError(
          fmt::format("{}: ibsim's commands, includes, modules and aliases are not read; "
                      "give what ibnetdiscover prints under ibsim instead",
                      quote(line.rest(), 40)));
    }
  }

  // Switch 36 "S-0002c90200400098"  # "leaf 1" base port 0 lid 3 lmc 0
  void read_node(LineScanner& line) {
    Node node = std::exchange(next_, {});
    node.kind = take_kind(line);
    node.port_guids.resize(line.port() + 1);
    current_ = line.quoted("the node's name in quotes");
    if (current_.empty()) throw InputError("the node's name is empty");
    if (node.guid == 0) node.guid = guid_of_name(current_);
    if (!line.rest().empty()) line.expect("#");
    require_whole_description(line.rest());
    const bool is_described = std::ranges::count(line.rest(), '"') >= 2;
    node.description = is_described ? between(line.rest(), '"') : current_;
    wiring_.add_node(line_number_, current_, std::move(node));
  }

  // [1]  "H-0002c90300e6b7c0"[1](2c90300e6b7c1)  # "node1 HCA-1" lid 12 4xFDR
  void read_cable(LineScanner& line) {
    if (current_.empty()) throw InputError("this cable comes before any node");
    line.expect("[");
    Wiring::Plug from = take_plug(line, current_);
    const std::string_view peer = line.quoted("the name of the node at the other end, in quotes");
    // ibsim takes port 1 if none is given, but ibnetdiscover always gives one.
    const bool has_port = line.take("[");
    if (!has_port && guid_of_name(peer) != 0) line.missing("'[' and a port");
    Wiring::Plug to =
        has_port ? take_plug(line, std::string(peer)) : Wiring::Plug{std::string(peer), 1};
    wiring_.add_cable(line_number_, std::move(from), std::move(to), take_rate(line, masks_));
  }

  static NodeKind take_kind(LineScanner& line) {
    const std::optional<NodeKind> kind = line.take_node_kind();
    if (!kind) line.missing("SW, CA or RT and a LID");
    return *kind;
  }

  // SW 18 36 0x00066a00ec002dd9 4x QDR - CA 2 1 0x00066a00eb002cb2 ( 'leaf 1' - 'node1 HCA-1' )
  void read_port_row(LineScanner& line) {
    const NodeKind kind = take_kind(line);
    const Wiring::Plug from = take_row_end(line);
    const std::string_view width = line.word();
    const std::string_view speed = line.word();
    if (!line.take("-")) {
      if (!line.rest().starts_with('\'') || std::ranges::count(line.rest(), '\'') < 2)
        line.missing("'-' and the other end, or a description");
      if (kind == NodeKind::switch_node) note_row_node(kind, from, between(line.rest(), '\''));
      return;
    }
    take_kind(line);
    Wiring::Plug to = take_row_end(line);
    line.expect("(");
    if (line.rest().find(')', line.rest().rfind('\'')) == std::string_view::npos)
      line.missing("two descriptions and ')'");
    const std::string_view both = between(line.rest(), '\'');
    note_row_node(kind, from, both.substr(0, both.find("' - '")));
    wiring_.add_cable(line_number_, from, std::move(to), {.mode = mode_from(width, speed)});
  }

  static Wiring::Plug take_row_end(LineScanner& line) {
    line.number("a LID", 0xffff);
    const int port = line.port();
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
  LinkInfoReader link_info_;
  EnabledMasks masks_;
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
