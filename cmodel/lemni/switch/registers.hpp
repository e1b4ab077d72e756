// The register map of a switch: the one description from which the RTL's package is made. Each
// port's link has the map of mgmt/registers.hpp beside it. Firmware writes
// `bus.write(reg("sl_to_vl").at(in, out, sl), vl)`; a wrong name does not compile.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lemni::switching {

struct Register {
  std::uint32_t address;
  std::string_view name;
  int bits;
  std::array<std::uint32_t, 3> strides = {};  ///< In bytes, for each index.

  [[nodiscard]] constexpr std::uint32_t at(int first, int second = 0, int third = 0) const {
    return address + first * strides[0] + second * strides[1] + third * strides[2];
  }
};

inline constexpr int kAddressBits = 23;
inline constexpr std::uint32_t kPortStride = 0x1000;

// docs/reference/switch-registers.md has the meanings at length.
// clang-format off
inline constexpr auto kRegisters = std::to_array<Register>({
  // Read only: the Shape.
  {0x000000, "built_ports", 8},
  {0x000004, "built_vls", 4},
  {0x000008, "built_lids", 16},
  {0x00000c, "built_mlids", 16},
  {0x000010, "built_groups", 16},
  {0x000014, "built_p_keys", 16},
  {0x000018, "built_marking", 1},

  {0x000100, "lid", 16},            // With lmc: these LIDs go to port 0, whatever the table says.
  {0x000104, "lmc", 3},
  {0x000108, "linear_top", 16},     // Higher unicast LIDs are dropped. Reset: 0.
  {0x00010c, "multicast_top", 16},  // Higher multicast LIDs are dropped. Reset: 0xffff.
  {0x000110, "adaptive_sls", 16},   // The SLs whose packets may take any port of a group.

  {0x010000, "linear", 32, {4}},           // [LID / 4]: a port a byte, low LID first. Reset: 0xff.
  {0x020000, "linear_groups", 32, {4}},    // [LID / 4]: a group a byte; 0 is none.
  {0x030000, "group_ports", 32, {32, 4}},  // [group][port / 32]
  {0x080000, "multicast", 32, {32, 4}},    // [MLID - 0xc000][port / 32]

  // [port], from 0.
  {0x100000, "enforce", 4, {kPortStride}},         // The bits of Enforce.
  {0x100004, "hoq_life", 5, {kPortStride}},        // 4.096 us << n; over 19 is no limit. Reset: 31.
  {0x100008, "vl_stall_count", 3, {kPortStride}},  // 0 never stalls.
  // Counters, in the order of Counter. They stop at 0xffff, and a write clears them.
  {0x100040, "rcv_constraint_errors", 16, {kPortStride}},
  {0x100044, "dlid_mapping_errors", 16, {kPortStride}},
  {0x100048, "looping_errors", 16, {kPortStride}},
  {0x10004c, "vl_mapping_errors", 16, {kPortStride}},
  {0x100050, "xmit_constraint_errors", 16, {kPortStride}},
  {0x100054, "hoq_discards", 16, {kPortStride}},
  // FECN marking. All read as 0 if it is not built.
  {0x100080, "marking_threshold", 4, {kPortStride}},  // 0 never marks, and 15 soonest.
  {0x100084, "marking_blocks", 8, {kPortStride}},     // Shorter packets are not marked.
  {0x100088, "marking_rate", 16, {kPortStride}},
  {0x10008c, "marks_victims", 1, {kPortStride}},
  {0x100090, "fecn_marks", 16, {kPortStride}},        // A counter.
  {0x100094, "marked_slid", 16, {kPortStride}},       // Of the latest. A write does nothing.
  {0x100098, "marked_dlid", 16, {kPortStride}},
  {0x10009c, "marked_sl", 4, {kPortStride}},
  {0x100800, "p_keys", 16, {kPortStride, 4}},  // [port][index]. Reset: 0xffff, then zeros.

  {0x400000, "sl_to_vl", 4, {0x4000, 0x40, 4}},  // [in port][out port][SL]; 15 drops. Reset: 0.
});
// clang-format on

consteval Register reg(std::string_view name) {
  std::size_t index = 0;
  while (kRegisters.at(index).name != name) ++index;
  return kRegisters[index];
}

/// The bits of the register `enforce`.
enum Enforce : std::uint8_t {
  partition_inbound = 1,
  partition_outbound = 2,
  raw_inbound = 4,
  raw_outbound = 8,
};

/// Why a packet was dropped. The first four count at its input port, and the others at its output.
/// PortRcvSwitchRelayErrors is the sum of dlid_mapping, looping and vl_mapping; hoq is a part of
/// PortXmitDiscards.
enum class Counter : std::uint8_t {
  rcv_constraint,
  dlid_mapping,
  looping,
  vl_mapping,
  xmit_constraint,
  hoq,
};
inline constexpr int kCounters = 6;

constexpr std::uint32_t counter_address(int port, Counter counter) {
  return reg("rcv_constraint_errors").at(port) + 4 * static_cast<std::uint32_t>(counter);
}

}  // namespace lemni::switching
