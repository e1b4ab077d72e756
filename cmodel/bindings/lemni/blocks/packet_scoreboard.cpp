#include "lemni/blocks/packet_scoreboard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/mgmt/mad.hpp"

namespace lemni::blocks {
namespace {

using Bytes = std::span<const std::uint8_t>;

PacketDifference differs(std::size_t byte, const std::string& field, std::uint64_t design,
                         std::uint64_t model) {
  return {byte, fmt::format("{}: design {:#x}, model {:#x}", field, design, model)};
}

/// A header field, or half of a GID.
struct WireField {
  std::string name;
  mgmt::MadField place;
};

void add_field(std::vector<WireField>& fields, const std::string& name, unsigned position,
               unsigned bits) {
  if (bits <= 64) return fields.push_back({name, {position, bits}});
  fields.push_back({name + "[127:64]", {position, 64}});
  fields.push_back({name + "[63:0]", {position + 64, 64}});
}

std::vector<WireField> fields_of(const link::Packet& packet) {
  std::vector<WireField> fields;
  unsigned position = 0;
  link::Headers::for_each(packet.headers, [&]<class H>(link::Header id, const H& header) {
    if (!packet.present.has(id)) return;
    H::describe(header, [&](const char* name, unsigned bits, const auto& /*value*/) {
      add_field(fields, std::string(H::kName) + "." + name, position, bits);
      position += bits;
    });
  });
  return fields;
}

}  // namespace

std::optional<std::uint64_t> packet_field(Bytes packet, std::string_view name) {
  for (const WireField& field : fields_of(link::parse(packet))) {
    if (field.name == name) return field.place.of(packet);
  }
  return std::nullopt;
}

std::optional<PacketDifference> packet_difference(Bytes design, Bytes model) {
  if (std::ranges::equal(design, model)) return std::nullopt;
  const link::Packet packet = link::parse(model);
  for (const auto& [name, place] : fields_of(packet)) {
    if (place.offset + place.bits > 8 * design.size()) break;
    const std::uint64_t theirs = place.of(design);
    const std::uint64_t ours = place.of(model);
    if (theirs != ours) return differs(place.offset / 8, name, theirs, ours);
  }

  const std::size_t at = std::ranges::mismatch(design, model).in1 - design.begin();
  const bool well_formed = packet.malformed == link::Malformed::no;
  const std::size_t payload = link::wire_bytes(packet.present);
  if (at < design.size() && at >= payload && at - payload < packet.payload.size()) {
    return differs(at, fmt::format("payload[{}]", at - payload), design[at], model[at]);
  }
  if (design.size() != model.size()) {
    return PacketDifference{
        at, fmt::format("length: design {} bytes, model {}", design.size(), model.size())};
  }
  if (!well_formed) return differs(at, fmt::format("byte {}", at), design[at], model[at]);
  const std::size_t vcrc = model.size() - link::kVcrcBytes;
  const std::size_t icrc = model.size() - link::crc_bytes(packet.headers.lrh.lnh);
  if (at >= vcrc) {
    return differs(vcrc, "vcrc", link::load_crc<std::uint16_t>(design.subspan(vcrc)), packet.vcrc);
  }
  if (at >= icrc) {
    return differs(icrc, "icrc", link::load_crc<std::uint32_t>(design.subspan(icrc)), packet.icrc);
  }
  return differs(at, "pad", design[at], model[at]);
}

void PacketScoreboard::expect(Bytes packet) {
  expected_.emplace_back(packet.begin(), packet.end());
}

std::string PacketScoreboard::take(Bytes bytes, bool last, std::uint64_t cycle) {
  if (bytes.empty() && !last) return "";
  open_.insert(open_.end(), bytes.begin(), bytes.end());
  pieces_.push_back({open_.size(), cycle});
  if (!last && open_.size() <= kMostBytes) return "";

  std::optional found = PacketDifference{0, "no packet was expected"};
  if (!expected_.empty()) {
    found = packet_difference(open_, expected_.front());
    expected_.pop_front();
  }
  ++packets_;
  std::string report;
  if (found) {
    const auto piece = std::ranges::upper_bound(pieces_, found->byte, {}, &Piece::end);
    report = fmt::format("packet {}, cycle {}: {}", packets_,
                         piece == pieces_.end() ? cycle : piece->cycle, found->text);
  }
  open_.clear();
  pieces_.clear();
  return report;
}

}  // namespace lemni::blocks
