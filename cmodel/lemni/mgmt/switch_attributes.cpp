#include "lemni/mgmt/switch_attributes.hpp"

#include <algorithm>
#include <utility>

#include "lemni/switch/registers.hpp"

namespace lemni::mgmt {
namespace {

constexpr unsigned kUnicastLids = 0xc000;
constexpr unsigned kEnforceBits = 4;

}  // namespace

SwitchAttributes::SwitchAttributes(RegisterBus& registers, unsigned ports)
    : registers_(&registers),
      ports_(ports),
      lids_(registers.read(switching::reg("built_lids").address)),
      multicast_lids_(registers.read(switching::reg("built_mlids").address)),
      p_keys_(registers.read(switching::reg("built_p_keys").address)),
      hoq_lives_(ports + 1) {
  for (int port = 1; port < std::ssize(hoq_lives_); ++port) {
    hoq_lives_[port] = registers.read(switching::reg("hoq_life").at(port));
  }
}

/// A packet ages only while it waits for its output, so that one timer serves for both limits.
void SwitchAttributes::write_life(int port) {
  registers_->write(switching::reg("hoq_life").at(port),
                    std::min<unsigned>(hoq_lives_[port], life_time_));
}

MadStatus SwitchAttributes::switch_info(const Query& query) {
  using namespace switch_info;
  const auto info = query.data;
  // Multicast that is not in the table is dropped, so no cable can be its default.
  const auto is_cabled = [&](MadField port) { return port.of(info) - 1 < ports_; };
  const bool refused =
      query.set && (linear_top.of(info) >= std::min(lids_, kUnicastLids) ||
                    is_cabled(default_multicast_ports[0]) || is_cabled(default_multicast_ports[1]));
  if (query.set && !refused) {
    registers_->write(switching::reg("linear_top").address, linear_top.of(info));
    multicast_top_ = multicast_top.of(info);
    registers_->write(switching::reg("multicast_top").address,
                      multicast_top_ == 0 ? 0xffff : multicast_top_);
    if (std::exchange(life_time_, life_time.of(info)) != life_time.of(info)) {
      for (int port = 1; port < std::ssize(hoq_lives_); ++port) write_life(port);
    }
    if (state_change.of(info) != 0) link_changed_ = false;
  }
  std::ranges::fill(info, 0);
  linear_cap.put(info, lids_);
  linear_top.put(info, registers_->read(switching::reg("linear_top").address));
  multicast_cap.put(info, multicast_lids_);
  multicast_top.put(info, multicast_top_);
  default_ports.put(info, default_ports.most());
  life_time.put(info, life_time_);
  state_change.put(info, link_changed_);
  optimized_sl_to_vl.put(info, 1);
  partition_cap.put(info, p_keys_);
  can_enforce.put(info, can_enforce.most());
  return refused ? MadStatus::bad_field : MadStatus::fine;
}

MadStatus SwitchAttributes::linear_table(const Query& query) {
  if (query.modifier >= (lids_ + 63) / 64) return MadStatus::bad_field;
  for (unsigned at = 0; at < 64; at += 4) {
    const unsigned lid = query.modifier * 64 + at;
    const MadField four{8 * at, 32};
    std::uint32_t ports = ~0U;
    if (lid < lids_) {
      const std::uint32_t address = switching::reg("linear").at(lid / 4);
      // The register has the lowest LID in its low byte, and keeps all that it is given.
      ports = query.set ? four.of(query.data) : __builtin_bswap32(registers_->read(address));
      if (query.set) registers_->write(address, __builtin_bswap32(ports));
    }
    four.put(query.data, ports);
  }
  return MadStatus::fine;
}

MadStatus SwitchAttributes::multicast_table(const Query& query) {
  constexpr MadField kMask{0, 16};
  const unsigned first = (query.modifier & 0x1ff) * 32;
  const unsigned sixteen = query.modifier >> 28;  // which 16 ports
  if (first >= multicast_lids_ || sixteen * 16 > ports_) return MadStatus::bad_field;
  const unsigned shift = sixteen % 2 * 16;
  const std::uint32_t existing = (1U << std::min(16U, ports_ + 1 - sixteen * 16)) - 1;
  for (unsigned index = 0; index < 32; ++index) {
    std::uint32_t word = 0;
    if (first + index < multicast_lids_) {
      const std::uint32_t address = switching::reg("multicast").at(first + index, sixteen / 2);
      word = registers_->read(address);
      if (query.set) {
        word = (word & ~(0xffffU << shift)) | (kMask[index].of(query.data) & existing) << shift;
        registers_->write(address, word);
      }
    }
    kMask[index].put(query.data, word >> shift);
  }
  return MadStatus::fine;
}

MadStatus SwitchAttributes::sl_to_vl(const Query& query) {
  const unsigned out = query.modifier & 0xff;
  const unsigned in = query.modifier >> 8 & 0xff;
  const bool all_outs = query.set && (query.modifier >> 16 & 1);
  const bool all_ins = query.set && (query.modifier >> 17 & 1);
  if (in > ports_ || out > ports_) return MadStatus::bad_field;
  for (unsigned from = all_ins ? 0 : in; from <= (all_ins ? ports_ : in); ++from) {
    for (unsigned to = all_outs ? 1 : out; to <= (all_outs ? ports_ : out); ++to) {
      exchange(query, {0, 4}, 16, *registers_, switching::reg("sl_to_vl").at(from, to));
    }
  }
  return MadStatus::fine;
}

MadStatus SwitchAttributes::p_key_table(const Query& query) {
  const unsigned port = query.modifier >> 16;
  const unsigned first = (query.modifier & 0xffff) * 32;
  if (port > ports_ || first >= p_keys_) return MadStatus::bad_field;
  const unsigned count = std::min(32U, p_keys_ - first);
  exchange(query, {0, 16}, count, *registers_, switching::reg("p_keys").at(port, first));
  std::ranges::fill(query.data.subspan(2 * count), 0);
  return MadStatus::fine;
}

void SwitchAttributes::get(int port, std::span<std::uint8_t> info) const {
  using namespace port_info;
  hoq_life.put(info, hoq_lives_[port]);
  vl_stall_count.put(info, registers_->read(switching::reg("vl_stall_count").at(port)));
  const std::uint32_t bits = registers_->read(switching::reg("enforce").at(port));
  for (unsigned bit = 0; bit < kEnforceBits; ++bit) enforce[bit].put(info, bits >> bit);
}

void SwitchAttributes::set(int port, std::span<const std::uint8_t> info) {
  using namespace port_info;
  hoq_lives_[port] = hoq_life.of(info);
  write_life(port);
  registers_->write(switching::reg("vl_stall_count").at(port), vl_stall_count.of(info));
  std::uint32_t bits = 0;
  for (unsigned bit = 0; bit < kEnforceBits; ++bit) bits |= enforce[bit].of(info) << bit;
  registers_->write(switching::reg("enforce").at(port), bits);
}

}  // namespace lemni::mgmt
