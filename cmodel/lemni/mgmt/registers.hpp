// The register map of a port: the one description from which the RTL's package and
// docs/reference/registers.md are made. A driver writes `reg("lid").address`; a wrong name does not
// compile.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lemni::mgmt {

enum class Access : std::uint8_t {
  status,   ///< Read only.
  setting,  ///< Read and write.
  command,  ///< Write only; it acts once.
  table,    ///< Read and write, and held by the arbiter.
  counter,  ///< 64 bits in two words. Reading the low word latches the high one; a write clears it.
};

struct Register {
  std::uint32_t address;
  std::string_view name;
  Access access;
  int bits;  ///< Of a counter: those of the most that one cycle adds.
  std::string_view meaning;
  std::uint32_t reset = 0;
  int count = 1;

  [[nodiscard]] constexpr std::uint32_t stride() const { return access == Access::counter ? 8 : 4; }
  [[nodiscard]] constexpr std::uint32_t at(int index) const { return address + index * stride(); }
};

inline constexpr int kAddressBits = 12;
inline constexpr std::uint32_t kCountersAddress = 0x800;
inline constexpr int kCounters = 64;

// clang-format off
inline constexpr auto kRegisters = [] {
  using enum Access;
  return std::to_array<Register>({
    {0x000, "datapath_bytes", status, 8, "The BYTES parameter"},
    {0x004, "built_vls", status, 4, "The VLS parameter"},
    {0x008, "built_mtu", status, 13, "The MTU parameter"},
    {0x00c, "built_speeds", status, 9, "Bits 0 to 7: SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR"},
    {0x010, "built_widths", status, 5, "Bits 0 to 4: 1x, 4x, 8x, 12x, 2x"},
    {0x014, "built_fecs", status, 6, "Bits 0 to 5: none, Fire, RS(271,257), RS(528,514), RS(272,258), RS(544,514)"},
    {0x020, "port_state", status, 3, "1 Down, 2 Initialize, 3 Armed, 4 Active"},
    {0x024, "physical_state", status, 4, "1 Sleep, 2 Polling, 3 Disabled, 4 Configuration, 5 LinkUp, 6 error recovery, 7 PRBS test"},
    {0x028, "active_speed", status, 4, "The number of a bit of built_speeds"},
    {0x02c, "active_width", status, 4, "Lanes in use"},
    {0x030, "active_fec", status, 3, "The number of a bit of built_fecs"},
    {0x034, "prbs_locked", status, 1, "The checker follows the pattern on prbs_lane"},
    {0x040, "credits", status, 12, "64-byte blocks that the peer has room for, on each VL", 0, 15},

    {0x080, "port_command", command, 3, "The port_state to go to"},
    {0x084, "physical_command", command, 4, "1 Sleep, 2 Polling, 3 Disabled"},

    {0x100, "lid", setting, 16, "The base LID"},
    {0x104, "lmc", setting, 3, "Low bits of the DLID to ignore"},
    {0x108, "any_dlid", setting, 1, "Accept every DLID, as a switch port does"},
    {0x10c, "mtu", setting, 3, "1 to 5: 256 to 4096 bytes, at most built_mtu", 5},
    {0x110, "operational_vls", setting, 3, "1 to 5: 1, 2, 4, 8 or 15 VLs, at most built_vls", 1},
    {0x114, "high_limit", setting, 8, "4096-byte units from the high table before the low one gets a turn; 255 is no limit"},
    {0x118, "local_phy_errors", setting, 4, "The threshold of local_link_integrity_errors", 15},
    {0x120, "enabled_speeds", setting, 9, "What the next training may choose", 0x1ff},
    {0x124, "enabled_widths", setting, 5, "What the next training may choose", 0x1f},
    {0x128, "enabled_fecs", setting, 6, "What the next training may choose", 0x3f},
    {0x12c, "sleep_when_down", setting, 1, "A lost link goes to Sleep, not Polling"},
    {0x130, "prbs", setting, 1, "Send and check PRBS31 in place of traffic"},
    {0x134, "prbs_lane", setting, 4, "The lane to check"},
    {0x138, "prbs_invert", setting, 1, "The checked lane is inverted"},
    {0x140, "sl_to_vl", setting, 4, "The VL of each SL; 15 drops it", 0, 16},

    {0x200, "low_table", table, 12, "Bits 11:8 a VL, bits 7:0 its weight in blocks", 0, 64},
    {0x300, "high_table", table, 12, "As low_table", 0, 64},

    {0x800, "port_xmit_data", counter, 6, "4-byte words sent, LRH to ICRC"},
    {0x808, "port_rcv_data", counter, 11, "4-byte words accepted, LRH to ICRC"},
    {0x810, "port_xmit_pkts", counter, 4, "Packets sent"},
    {0x818, "port_rcv_pkts", counter, 5, "Packets accepted"},
    {0x820, "port_unicast_xmit_pkts", counter, 4, "Packets sent to a unicast LID"},
    {0x828, "port_unicast_rcv_pkts", counter, 5, "Packets accepted for any but a multicast LID"},
    {0x830, "port_multicast_xmit_pkts", counter, 4, "Packets sent to a multicast LID"},
    {0x838, "port_multicast_rcv_pkts", counter, 5, "Packets accepted for a multicast LID"},
    {0x840, "port_xmit_discards", counter, 16, "Packets that were not sent"},
    {0x848, "port_xmit_wait", counter, 1, "Cycles in which packets waited and none could go"},
    {0x850, "port_rcv_errors", counter, 6, "The sum of rcv_delimiter_errors to rcv_overruns, less the marked packets, plus rcv_bad_flow_control"},
    {0x858, "symbol_errors", counter, 4, "Words of a lane with a bad 8b/10b symbol or sync header"},
    {0x860, "link_error_recoveries", counter, 1, "Recoveries that kept the link up"},
    {0x868, "link_downed", counter, 1, "Recoveries that failed"},
    {0x870, "local_link_integrity_errors", counter, 1, "Times that damaged packets outnumbered good ones by more than local_phy_errors"},
    {0x878, "rcv_delimiter_errors", counter, 5, "No start, no end, or an error block"},
    {0x880, "port_rcv_remote_physical_errors", counter, 5, "Packets marked bad by their sender"},
    {0x888, "rcv_vcrc_errors", counter, 5, "Wrong VCRC"},
    {0x890, "rcv_icrc_errors", counter, 5, "Wrong ICRC"},
    {0x898, "rcv_lver_errors", counter, 5, "LVer is not 0"},
    {0x8a0, "rcv_length_errors", counter, 5, "PktLen is too small, or is not what arrived"},
    {0x8a8, "rcv_mtu_errors", counter, 5, "Longer than the MTU allows"},
    {0x8b0, "rcv_dlid_errors", counter, 5, "For another port"},
    {0x8b8, "rcv_vl_errors", counter, 5, "On a VL that may not receive"},
    {0x8c0, "rcv_vl15_grh_errors", counter, 5, "On VL15 with any LNH but the local one"},
    {0x8c8, "rcv_overruns", counter, 5, "Sent without credit (ExcessiveBufferOverrunErrors)"},
    {0x8d0, "vl15_dropped", counter, 5, "No room on VL15"},
    {0x8d8, "rcv_bad_flow_control", counter, 5, "Flow-control packets with a wrong LPCRC, Op or VL"},
    {0x8e0, "flow_control_timeouts", counter, 1, "Times that the watchdog had the link trained again"},
    {0x8e8, "fec_corrected_codewords", counter, 4, "Reed-Solomon or Fire"},
    {0x8f0, "fec_uncorrectable_codewords", counter, 4, "Reed-Solomon or Fire"},
    {0x8f8, "fec_corrected_symbols", counter, 5, "Reed-Solomon"},
    {0x900, "fec_histogram", counter, 2, "Good Reed-Solomon codewords, by symbols corrected", 0, 16},
    {0x980, "lane_errors", counter, 5, "For each lane: Reed-Solomon symbols corrected, Fire codewords corrected, or its share of symbol_errors", 0, 12},
    {0x9e0, "prbs_errors", counter, 9, "Wrong bits on prbs_lane"},
  });
}();
// clang-format on

consteval Register reg(std::string_view name) {
  std::size_t index = 0;
  while (kRegisters.at(index).name != name) ++index;
  return kRegisters[index];
}

/// As a parameter, it takes a register's name and looks it up while compiling.
struct RegisterName {
  consteval RegisterName(const char* name) : address(reg(name).address) {}
  std::uint32_t address;
};

/// The register that holds an address, or null.
constexpr const Register* register_at(std::uint32_t address) {
  for (const Register& each : kRegisters) {
    if (address >= each.address && address < each.at(each.count)) return &each;
  }
  return nullptr;
}

/// Status, settings and commands each pass through the RTL as one vector, in order of address.
/// This is where an element of a register starts in its vector.
constexpr int position(const Register& which, int index = 0) {
  int bits = index * which.bits;
  for (const Register& each : kRegisters) {
    if (each.access == which.access && each.address < which.address) bits += each.bits * each.count;
  }
  return bits;
}

constexpr int counter_index(std::uint32_t address) {
  return static_cast<int>(address - kCountersAddress) / 8;
}

}  // namespace lemni::mgmt
