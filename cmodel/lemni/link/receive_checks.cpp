#include "lemni/link/receive_checks.hpp"

#include <array>

#include "lemni/link/codec.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::link {
namespace {

bool is_wanted(const Lrh& lrh, const ReceiveRules& rules) {
  if (lrh.dlid == Lid{0}) return false;
  if (rules.any_dlid || lrh.dlid.is_multicast()) return true;
  if (lrh.dlid.is_permissive()) return lrh.vl.is_management();
  return lrh.dlid.belongs_to(rules.lid, rules.lmc);
}

}  // namespace

const char* name(Verdict verdict) {
  static constexpr std::array<const char*, kVerdicts> kNames{
      "accepted", "delimiter", "marked_bad", "vcrc",     "icrc",    "lver",        "length",
      "mtu",      "dlid",      "vl",         "vl15_grh", "overrun", "vl15_dropped"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Verdict check_lrh(const Lrh& lrh, std::size_t bytes, const ReceiveRules& rules) {
  const bool management = lrh.vl.is_management();
  if (lrh.lver != 0) return Verdict::lver;
  if (lrh.pkt_len < min_pkt_len(lrh.lnh)) return Verdict::length;
  if (bytes != packet_bytes(lrh.pkt_len)) return Verdict::length;
  if (lrh.pkt_len > rules.max_pkt_len) return Verdict::mtu;
  if (!is_wanted(lrh, rules)) return Verdict::dlid;
  if ((rules.open_vls >> lrh.vl.value & 1) == 0) return Verdict::vl;
  if (management && lrh.dlid.is_multicast()) return Verdict::vl;
  if (management && lrh.lnh != Lnh::local) return Verdict::vl15_grh;
  return Verdict::accepted;
}

[[gnu::flatten]] Verdict judge(std::span<const std::uint8_t> packet, Ending ending,
                               const ReceiveRules& rules) {
  if (ending == Ending::broken || packet.size() < kWireBytes<Lrh> + kVcrcBytes) {
    return Verdict::delimiter;
  }
  if (ending == Ending::marked_bad) return Verdict::marked_bad;
  const CrcVerdict crcs = check_crcs_as_port(packet);
  if (!crcs.vcrc_ok) return Verdict::vcrc;
  if (!crcs.icrc_ok) return Verdict::icrc;
  return check_lrh(decode<Lrh>(packet), packet.size(), rules);
}

std::optional<FlowControl> accept_flow_control(std::span<const std::uint8_t, 6> bytes) {
  const auto fields = parse_flow_control(bytes);
  if (!fields || fields->op > 1 || fields->vl.is_management()) return std::nullopt;
  return fields;
}

}  // namespace lemni::link
