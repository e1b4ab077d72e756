#include "lemni/fabric/topology/iblinkinfo.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace lemni::fabric {

// Before a subnet manager has run, every LID is 0.
std::string LinkInfoReader::End::key(bool by_guid) const {
  if (by_guid) return fmt::format("{:#x}:{}", guid, port);
  return fmt::format("{}:{}:{}", lid, port, lid == 0 ? description : "");
}

// Switch: 0x0002c90200400098 leaf 1:
void LinkInfoReader::read_heading(int number, LineScanner line) {
  Node node{.kind = line.take("switch")   ? NodeKind::switch_node
                    : line.take("router") ? NodeKind::router
                                          : NodeKind::adapter};
  if (node.kind == NodeKind::adapter) line.expect("ca");
  line.take(":");
  if (node.is_switch()) node.guid = line.hex("the switch's GUID");
  if (!line.rest().ends_with(':')) line.missing("a description that ends with ':'");
  node.description = LineScanner(line.rest().substr(0, line.rest().size() - 1)).rest();
  nodes_.push_back({number, std::move(node)});
  has_headings_ = true;
}

// 12 3[  ]
void LinkInfoReader::read_place(LineScanner& line, End& end) {
  end.lid = line.number("a LID", 0xffff);
  end.port = line.port();
  line.expect("[");
  line.take_digits(10);
  line.expect("]");
}

// 4X 25.78125 Gbps Active/ LinkUp
std::optional<phy::Mode> LinkInfoReader::read_state(LineScanner state) {
  const std::string_view width = state.word();
  if (!lower_case(width).ends_with('x')) return std::nullopt;
  const std::string_view rate = state.word();
  if (lower_case(rate) == "undefined") return phy::parse_mode("EDR", width);
  if (state.take("gbps") && state.take("(fdr10)")) return phy::parse_mode("FDR10", width);
  double gbps = 0;
  std::from_chars(rate.begin(), rate.end(), gbps);
  const auto speed = std::ranges::find_if(
      phy::kSpeeds, [&](phy::Speed each) { return std::abs(lane_rate(each) / 1e9 - gbps) < 0.01; });
  if (speed == phy::kSpeeds.end()) LineScanner(rate).missing("the rate of a lane in Gbps");
  return phy::parse_mode(to_string(*speed), width);
}

// [GUID ["description"]] 12 3[  ] ==( 4X 10.0 Gbps Active/ LinkUp)==> [GUID] 7 1[  ] "node1" ( )
void LinkInfoReader::read_row(int number, LineScanner line) {
  Row row{.line = number};
  if (LineScanner(line).take("0x")) row.near.guid = line.hex("a port GUID");
  if (line.rest().starts_with('"')) {
    if (has_headings_) line.missing("a row that belongs under the heading before it");
    const std::string_view own = line.rest().substr(0, line.rest().find("==("));
    row.near.description = LineScanner(between(own, '"')).rest();
    line = LineScanner(line.rest().substr(own.rfind('"') + 1));
    // A switch has one GUID for all of its ports, and nothing else here tells it from an adapter.
    if (!nodes_.empty() && nodes_.back().node.guid == row.near.guid) {
      nodes_.back().node.kind = NodeKind::switch_node;
    } else {
      nodes_.push_back({number, {.description = row.near.description}});
    }
  } else if (!has_headings_) {
    throw InputError("this port comes before any heading such as 'Switch:' or 'CA:'");
  }
  row.node = nodes_.size() - 1;
  Node& node = nodes_.back().node;
  if (has_headings_ && node.is_switch() != (row.near.guid == 0)) {
    throw InputError("this port does not fit the heading before it; is a heading missing?");
  }
  if (node.guid == 0) node.guid = row.near.guid;
  row.near.description = node.description;
  read_place(line, row.near);
  if (node.ports() < row.near.port) node.port_guids.resize(row.near.port + 1);

  line.expect("==(");
  const std::size_t arrow = line.rest().find("==>");
  if (arrow == std::string_view::npos) line.missing("the link's state and '==>'");
  row.mode = read_state(LineScanner(line.rest().substr(0, arrow)));
  line = LineScanner(line.rest().substr(arrow + 3));
  if (!line.take("\"port not available\"")) {
    if (!line.take("[")) {
      End& far = row.far.emplace(End{});
      if (!has_headings_) far.guid = line.hex("a port GUID");
      read_place(line, far);
      far.description = LineScanner(between(line.rest(), '"')).rest();
    }
    if (std::ranges::count(line.rest(), '"') < 2 || !line.rest().ends_with(')')) {
      line.missing("the other end's description in quotes, then '( )'");
    }
  }
  rows_.push_back(std::move(row));
}

// With --switches-only, and in old versions, an adapter appears only at the far end of a row. So
// does a switch whose rows are lost, which must not be taken for one.
void LinkInfoReader::add_unlisted_adapters() {
  const auto id = [&](const End& end) { return has_headings_ ? end.lid : end.guid; };
  std::map<std::uint64_t, int> mentions;
  for (const Row& row : rows_) {
    mentions[id(row.near)] += 2;
    if (row.far) ++mentions[id(*row.far)];
  }
  for (std::size_t at = 0, listed = rows_.size(); at < listed; ++at) {
    const Row row = rows_[at];
    if (!row.far || mentions[id(*row.far)] != 1 || row.far->port > 2 ||
        lower_case(row.far->description).starts_with("mf0;")) {
      continue;
    }
    rows_.push_back({row.line, nodes_.size(), *row.far, row.near, row.mode});
    nodes_.push_back({row.line,
                      {.description = row.far->description,
                       .guid = row.far->guid,
                       .port_guids = std::vector<std::uint64_t>(row.far->port + 1)}});
  }
}

Wiring::Plug LinkInfoReader::plug_of(const Row& row) const {
  return {fmt::format("node {}", row.node), row.near.port, row.near.guid};
}

std::uint64_t LinkInfoReader::finish(Wiring& wiring) {
  if (std::ranges::all_of(nodes_, &Node::is_switch, &Listed::node)) add_unlisted_adapters();
  for (std::size_t at = 0; at < nodes_.size(); ++at) {
    auto& [line, node] = nodes_[at];
    if (node.ports() < 1) wiring.fail(line, "this node has no ports; is the file cut short?");
    if (at == kMostNodes) wiring.fail(line, fmt::format("more than {} nodes", kMostNodes));
    node.vendor_id = static_cast<std::uint32_t>(node.guid >> 40);
    wiring.add_node(line, fmt::format("node {}", at), node);
  }

  const auto cable = [&](const End& from, const End& to) {
    return from.key(!has_headings_) + "\n" + to.key(!has_headings_);
  };
  std::unordered_map<std::string, const Row*> cables;
  for (const Row& row : rows_) {
    if (!row.far || cables.emplace(cable(row.near, *row.far), &row).second) continue;
    wiring.fail(row.line,
                "an earlier row has the same two ends; if LIDs are missing or repeated, "
                "make the listing with 'iblinkinfo -l', which gives GUIDs");
  }
  std::uint64_t home = 0;
  for (const Row& row : rows_) {
    if (!row.far) continue;
    const auto back = cables.find(cable(*row.far, row.near));
    if (back == cables.end()) {
      wiring.fail(row.line,
                  fmt::format("this cable leads to port {} of {}, which has no row that leads "
                              "back; is the file cut short?",
                              row.far->port, quote(row.far->description, 64)));
    }
    wiring.add_cable(row.line, plug_of(row), plug_of(*back->second), {.mode = row.mode});
    if (nodes_[row.node].node.kind == NodeKind::adapter) home = row.near.guid;
  }
  return home;
}

}  // namespace lemni::fabric
