// Which packets a port accepts, and the counter that each of the others goes to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "lemni/link/crc.hpp"
#include "lemni/link/headers.hpp"

namespace lemni::link {

/// When several checks fail, the earliest here is the one counted.
enum class Verdict : std::uint8_t {
  accepted,
  delimiter,   ///< No end, no start, or an error block.
  marked_bad,  ///< Ended by EBP.
  vcrc,
  icrc,
  lver,
  length,  ///< PktLen is too small, or is not the length that arrived.
  mtu,
  dlid,
  vl,        ///< Not operational, not allowed in this port state, or multicast on VL15.
  vl15_grh,  ///< On VL15 with any LNH but the local one.
  overrun,   ///< The peer sent without credit.
  vl15_dropped,
};
inline constexpr int kVerdicts = static_cast<int>(Verdict::vl15_dropped) + 1;
const char* name(Verdict verdict);

struct ReceiveRules {
  Lid lid{};
  std::uint8_t lmc = 0;
  bool any_dlid = false;  ///< As a switch port: every DLID but 0.
  std::uint16_t max_pkt_len = 0;
  std::uint16_t open_vls = 0;  ///< One bit for each VL that may receive now.
};

enum class Ending : std::uint8_t { good, marked_bad, broken };

/// The checks that need only the LRH and the number of bytes that arrived.
Verdict check_lrh(const Lrh& lrh, std::size_t bytes, const ReceiveRules& rules);

/// Every check but that for buffer space, on a whole packet.
Verdict judge(std::span<const std::uint8_t> packet, Ending ending, const ReceiveRules& rules);

/// Empty if the LPCRC is wrong, the Op is neither normal nor init, or the packet names VL15.
std::optional<FlowControl> accept_flow_control(std::span<const std::uint8_t, 6> bytes);

}  // namespace lemni::link
