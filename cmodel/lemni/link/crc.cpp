#include "lemni/link/crc.hpp"

#include <algorithm>
#include <string>

#include "lemni/common/error.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/crc_fold.hpp"

namespace lemni::link {

constinit const CrcTables kIcrcTables(kIcrcCode), kVcrcTables(kVcrcCode);

namespace {

constexpr IcrcMask make_mask(bool global) {
  const Grh grh{.ip_ver = 0, .tclass = 0xff, .flow_label = 0xfffff, .nxt_hdr = 0, .hop_lmt = 0xff};
  const Bth bth{.fecn = true, .becn = true, .reserved6 = 0x3f};
  std::array<std::uint8_t, kWireBytes<Lrh> + kWireBytes<Grh> + kWireBytes<Bth>> mask{};
  const auto after_lrh = std::span(mask).subspan(kWireBytes<Lrh>);
  if (global) {
    std::fill_n(mask.begin(), kWireBytes<Lrh>, 0xff);
    encode(grh, after_lrh);
    encode(bth, after_lrh.subspan(kWireBytes<Grh>));
  } else {
    encode(Lrh{.vl = Vl{0xf}, .lnh = Lnh{0}}, mask);
    encode(bth, after_lrh);
  }
  IcrcMask whole_slots{};
  std::copy_n(mask.begin(), whole_slots.size(), whole_slots.begin());
  return whole_slots;
}

// Zero if the packet cannot hold an LRH and its CRCs.
std::size_t covered_bytes(std::span<const std::uint8_t> packet) {
  if (packet.size() < kWireBytes<Lrh>) return 0;
  const std::size_t trailer = crc_bytes(decode<Lrh>(packet).lnh);
  return packet.size() < kWireBytes<Lrh> + trailer ? 0 : packet.size() - trailer;
}

[[gnu::noinline]] CrcRegisters after_tables(std::span<const std::uint8_t> covered, Lnh lnh) {
  IcrcMask head = icrc_mask(lnh);
  const std::size_t head_bytes = std::min(head.size(), covered.size());
  for (std::size_t i = 0; i < head_bytes; ++i) head[i] |= covered[i];
  const auto state = kIcrcTables.advance(kIcrcCode.ones(), std::span(head).first(head_bytes));
  return {kIcrcTables.advance(state, covered.subspan(head_bytes)),
          kVcrcTables.advance(kVcrcCode.ones(), covered)};
}

CrcRegisters after(std::span<const std::uint8_t> covered, Lnh lnh, [[maybe_unused]] CrcPath path) {
#ifdef __x86_64__
  if (path != CrcPath::tables && covered.size() >= least_to_fold(lnh))
    return fold(covered, lnh, path);
#endif
  return after_tables(covered, lnh);
}

bool ends_within_mask(std::span<const std::uint8_t> packet, Lnh lnh) {
  const std::size_t masked_bytes = has_grh(lnh) ? kIcrcMaskBytes : 16;
  return !is_raw(lnh) && packet.size() - kVcrcBytes <= masked_bytes;
}

std::uint16_t vcrc_of(std::span<const std::uint8_t> packet) {
  return ~kVcrcTables.advance(kVcrcCode.ones(), packet.first(packet.size() - kVcrcBytes));
}

/// What the ICRC of such a packet is off by, with the mask laid over the ICRC too.
std::uint32_t masked_syndrome(std::span<const std::uint8_t> packet, Lnh lnh) {
  IcrcMask masked = icrc_mask(lnh);
  for (std::size_t i = 0; i < packet.size() - kVcrcBytes; ++i) masked[i] |= packet[i];
  const std::size_t covered = packet.size() - crc_bytes(lnh);
  return ~kIcrcTables.advance(kIcrcCode.ones(), std::span(masked).first(covered)) ^
         load_crc<std::uint32_t>(std::span(masked).subspan(covered));
}

}  // namespace

constinit const IcrcMask kIcrcMasks[] = {make_mask(false), make_mask(true)};

// Read before its initialiser has run, it is zero: the tables, which are always right.
const CrcPath kFastestCrcPath = [] {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq"))
    return CrcPath::clmul256;
  if (__builtin_cpu_supports("pclmul")) return CrcPath::clmul128;
#endif
  return CrcPath::tables;
}();

std::uint16_t lpcrc(std::span<const std::uint8_t, 4> fields) {
  return ~kVcrcTables.advance<4>(kVcrcCode.ones(), load_crc<std::uint32_t>(fields));
}

[[gnu::flatten]] CrcVerdict check_crcs(std::span<const std::uint8_t> packet, CrcPath path) {
  const std::size_t covered = covered_bytes(packet);
  if (covered == 0) return {};
  const Lnh lnh = decode<Lrh>(packet).lnh;
  auto [icrc, vcrc] = after(packet.first(covered), lnh, path);
  CrcVerdict verdict{.icrc_ok = true};
  if (!is_raw(lnh)) {
    const auto carried = load_crc<std::uint32_t>(packet.subspan(covered));
    verdict.icrc_ok = carried == ~icrc;
    vcrc = kVcrcTables.advance<kIcrcBytes>(vcrc, carried);
  }
  verdict.vcrc_ok = load_crc<std::uint16_t>(packet.last(kVcrcBytes)) == (vcrc ^ kVcrcCode.ones());
  return verdict;
}

void fill_crcs(std::span<std::uint8_t> packet, CrcPath path) {
  const std::size_t covered = covered_bytes(packet);
  if (covered == 0) {
    throw InputError("a packet of " + std::to_string(packet.size()) +
                     " bytes has no room for an LRH and its CRCs");
  }
  const Lnh lnh = decode<Lrh>(packet).lnh;
  auto [icrc, vcrc] = after(packet.first(covered), lnh, path);
  if (!is_raw(lnh)) {
    store_crc(~icrc, packet.subspan(covered));
    vcrc = kVcrcTables.advance<kIcrcBytes>(vcrc, ~icrc);
  }
  store_crc(static_cast<std::uint16_t>(~vcrc), packet.last(kVcrcBytes));
}

CrcVerdict check_crcs_as_port(std::span<const std::uint8_t> packet) {
  const Lnh lnh = decode<Lrh>(packet).lnh;
  if (!ends_within_mask(packet, lnh)) return check_crcs(packet);
  return {masked_syndrome(packet, lnh) == 0,
          vcrc_of(packet) == load_crc<std::uint16_t>(packet.last(kVcrcBytes))};
}

void fill_crcs_as_port(std::span<std::uint8_t> packet) {
  const Lnh lnh = decode<Lrh>(packet).lnh;
  if (!ends_within_mask(packet, lnh)) return fill_crcs(packet);
  const std::span icrc = packet.last(crc_bytes(lnh));
  store_crc(load_crc<std::uint32_t>(icrc) ^ masked_syndrome(packet, lnh), icrc);
  store_crc(vcrc_of(packet), packet.last(kVcrcBytes));
}

}  // namespace lemni::link
