#include "lemni/mgmt/link_attributes.hpp"

#include <algorithm>
#include <bit>

#include "lemni/link/port_state.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/phy/link_mode.hpp"

namespace lemni::mgmt {
namespace {

// PortInfo has SDR to QDR in one field and FDR to NDR in another. FDR10 lies between them.
constexpr std::uint32_t kBaseSpeeds = 0x07, kFastSpeeds = 0xf0;
constexpr int kExtendedShift = 4;
constexpr std::uint32_t kFdr10 = phy::mask(phy::Speed::fdr10);
constexpr std::uint32_t kQdr = phy::mask(phy::Speed::qdr);
constexpr unsigned kNoExtendedSpeeds = 30;
constexpr unsigned kSleep = 1, kPolling = 2, kDisabled = 3;
constexpr int kArbitrationEntries = reg("low_table").count;

/// The number of each phy::Fec in PortInfoExtended, which is also its bit in a mask.
constexpr std::array<unsigned, phy::kFecs.size()> kFecNumbers{0, 1, 3, 2, 5, 4};

/// A field that is a register, where 0 may stand for "no change".
struct Mirror {
  MadField field;
  std::uint32_t address;
  bool zero_keeps;
};
constexpr std::array<Mirror, 4> kMirrors{{
    {port_info::neighbor_mtu, reg("mtu").address, true},
    {port_info::operational_vls, reg("operational_vls").address, true},
    {port_info::high_limit, reg("high_limit").address, false},
    {port_info::phy_threshold, reg("local_phy_errors").address, false},
}};

unsigned vl_code(unsigned vls) { return vls >= 15 ? 5 : std::bit_width(vls); }

bool may_command(link::PortState from, unsigned to) {
  using enum link::PortState;
  switch (static_cast<link::PortState>(to)) {
    case no_change:
    case down:
      return true;
    case armed:
      return from == initialize || from == armed;
    case active:
      return from == armed || from == active;
    default:
      return false;
  }
}

}  // namespace

LinkAttributes::LinkAttributes(RegisterBus& registers)
    : registers_(&registers),
      built_speeds_(registers.read(reg("built_speeds").address)),
      enabled_speeds_(built_speeds_),
      built_widths_(registers.read(reg("built_widths").address)),
      vl_cap_(vl_code(registers.read(reg("built_vls").address))),
      mtu_cap_(std::bit_width(registers.read(reg("built_mtu").address)) - 8) {
  registers.write(reg("operational_vls").address, vl_cap_);
  registers.write(reg("mtu").address, mtu_cap_);
}

void LinkAttributes::get(std::span<std::uint8_t> info) const {
  using namespace port_info;
  RegisterBus& bus = *registers_;
  for (const Mirror& each : kMirrors) each.field.put(info, bus.read(each.address));
  state.put(info, bus.read(reg("port_state").address));
  physical_state.put(info, bus.read(reg("physical_state").address));
  down_state.put(info, bus.read(reg("sleep_when_down").address) != 0 ? kSleep : kPolling);

  const std::uint32_t lanes = bus.read(reg("active_width").address);
  width_supported.put(info, built_widths_);
  width_enabled.put(info, bus.read(reg("enabled_widths").address) & built_widths_);
  width_active.put(info, phy::mask(static_cast<phy::Width>(lanes)));

  // Tools that know no faster speed are told of QDR.
  const std::uint32_t speed = 1U << bus.read(reg("active_speed").address);
  speed_supported.put(info, built_speeds_ & kBaseSpeeds);
  speed_enabled.put(info, enabled_speeds_ & kBaseSpeeds);
  speed_active.put(info, std::min(speed, kQdr));
  extended_supported.put(info, built_speeds_ >> kExtendedShift);
  extended_active.put(info, speed >> kExtendedShift);
  const bool disabled = (built_speeds_ & kFastSpeeds) && !(enabled_speeds_ & kFastSpeeds);
  extended_enabled.put(
      info, disabled ? kNoExtendedSpeeds : (enabled_speeds_ & kFastSpeeds) >> kExtendedShift);

  vl_cap.put(info, vl_cap_);
  mtu_cap.put(info, mtu_cap_);
  high_cap.put(info, kArbitrationEntries);
  low_cap.put(info, kArbitrationEntries);
}

std::uint32_t LinkAttributes::wanted_speeds(const Query& query) const {
  std::uint32_t speeds = enabled_speeds_;
  if (const std::uint32_t base = port_info::speed_enabled.of(query.data)) {
    speeds = (speeds & ~kBaseSpeeds) | (base & kBaseSpeeds);
  }
  const std::uint32_t extended = port_info::extended_enabled.of(query.data);
  if (extended != 0 && (query.modifier & port_info::kKnowsExtendedSpeeds)) {
    speeds &= ~kFastSpeeds;
    if (extended != kNoExtendedSpeeds) speeds |= extended << kExtendedShift & kFastSpeeds;
  }
  return speeds & built_speeds_;
}

bool LinkAttributes::accepts(const Query& query) const {
  using namespace port_info;
  const auto info = query.data;
  const auto present = static_cast<link::PortState>(registers_->read(reg("port_state").address));
  const auto names_one_of = [&](MadField field, std::uint32_t built) {
    return field.of(info) == 0 || built == 0 || (field.of(info) & built) != 0;
  };
  return may_command(present, state.of(info)) && physical_state.of(info) <= kDisabled &&
         down_state.of(info) <= kPolling && neighbor_mtu.of(info) <= mtu_cap_ &&
         operational_vls.of(info) <= vl_cap_ && wanted_speeds(query) != 0 &&
         names_one_of(speed_enabled, built_speeds_ & kBaseSpeeds) &&
         names_one_of(width_enabled, built_widths_);
}

void LinkAttributes::set(const Query& query) {
  using namespace port_info;
  RegisterBus& bus = *registers_;
  const auto info = query.data;
  for (const Mirror& each : kMirrors) {
    const std::uint32_t value = each.field.of(info);
    if (value != 0 || !each.zero_keeps) bus.write(each.address, value);
  }
  if (const std::uint32_t widths = width_enabled.of(info)) {
    bus.write(reg("enabled_widths").address, widths & built_widths_);
  }
  if (const unsigned after_loss = down_state.of(info)) {
    bus.write(reg("sleep_when_down").address, after_loss == kSleep ? 1 : 0);
  }
  if (const std::uint32_t speeds = wanted_speeds(query); speeds != enabled_speeds_) {
    enable_speeds(speeds);
  }
  if (const std::uint32_t command = state.of(info)) bus.write(reg("port_command").address, command);
}

void LinkAttributes::command_physical_state(unsigned state) {
  registers_->write(reg("physical_command").address, state);
}

void LinkAttributes::enable_speeds(std::uint32_t speeds) {
  enabled_speeds_ = speeds;
  // PortInfo shows FDR10 as QDR, so a manager that forbids QDR must not get either.
  const bool forbids_qdr = (built_speeds_ & kQdr & ~speeds) != 0;
  registers_->write(reg("enabled_speeds").address,
                    speeds & cable_speeds_ & ~(forbids_qdr ? kFdr10 : 0));
}

void LinkAttributes::plug(const Module& module) {
  cable_speeds_ = module.usable_speeds();
  enable_speeds(enabled_speeds_);
}

std::uint32_t LinkAttributes::capabilities2() const {
  return port_info::kInfoExtended |
         (built_widths_ & phy::mask(phy::Width::x2) ? port_info::kWidth2x : 0) |
         (built_speeds_ & phy::mask(phy::Speed::hdr) ? port_info::kHdr : 0) |
         (built_speeds_ & phy::mask(phy::Speed::ndr) ? port_info::kNdr : 0);
}

MadStatus LinkAttributes::port_info_extended(const Query& query) {
  using namespace port_info_extended;
  if (query.set) return MadStatus::bad_attribute;
  capabilities.put(query.data, 1);
  fec_active.put(query.data, kFecNumbers.at(registers_->read(reg("active_fec").address)));
  const std::uint32_t built = registers_->read(reg("built_fecs").address);
  const std::uint32_t enabled = built & registers_->read(reg("enabled_fecs").address);
  unsigned index = 0;
  for (const auto speed : {phy::Speed::fdr, phy::Speed::edr, phy::Speed::hdr, phy::Speed::ndr}) {
    const std::uint32_t possible = built_speeds_ & phy::mask(speed) ? phy::fecs_of(speed) : 0;
    for (const std::uint32_t fecs : {built & possible, enabled & possible}) {
      std::uint32_t numbers = 0;
      for (unsigned fec = 0; fec < kFecNumbers.size(); ++fec) {
        numbers |= (fecs >> fec & 1) << kFecNumbers[fec];
      }
      fec_masks[index++].put(query.data, numbers);
    }
  }
  return MadStatus::fine;
}

MadStatus LinkAttributes::fdr10_info(const Query& query) {
  using namespace fdr10_info;
  if (query.set && change.of(query.data) != 0) {
    const std::uint32_t wanted = enabled.of(query.data) != 0 ? kFdr10 & built_speeds_ : 0;
    enable_speeds((enabled_speeds_ & ~kFdr10) | wanted);
  }
  std::ranges::fill(query.data, 0);
  supported.put(query.data, (built_speeds_ & kFdr10) != 0);
  enabled.put(query.data, (enabled_speeds_ & kFdr10) != 0);
  active.put(query.data, 1U << registers_->read(reg("active_speed").address) == kFdr10);
  return MadStatus::fine;
}

MadStatus LinkAttributes::sl_to_vl(const Query& query) {
  exchange(query, {0, 4}, reg("sl_to_vl").count, *registers_, reg("sl_to_vl").address);
  return MadStatus::fine;
}

MadStatus LinkAttributes::vl_arbitration(const Query& query) {
  constexpr int kPerBlock = 32;
  const std::uint32_t block = (query.modifier >> 16) - 1;  // two of the low table, then two high
  if (block > 3) return MadStatus::bad_field;
  const Register table = block < 2 ? reg("low_table") : reg("high_table");
  exchange(query, {0, 16}, kPerBlock, *registers_, table.at(block % 2 * kPerBlock));
  return MadStatus::fine;
}

}  // namespace lemni::mgmt
