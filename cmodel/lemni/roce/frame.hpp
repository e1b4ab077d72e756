// Ethernet frames, from the destination address to the last byte before the FCS.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lemni/link/packet.hpp"
#include "lemni/roce/headers.hpp"

namespace lemni::roce {

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::size_t kMinFrameBytes = 60;
inline constexpr std::size_t kMaxFrameBytes = 4224;
/// The FCS, the preamble and the least gap: what a frame takes of the line besides its bytes.
inline constexpr std::size_t kLineOverheadBytes = 4 + 8 + 12;
/// From the BTH to the ICRC.
inline constexpr std::size_t kMinTransportBytes = 16;
inline constexpr std::size_t kMaxTransportBytes = 4 * link::max_pkt_len(link::kMaxMtu) - 48;

enum class Carries : std::uint8_t { other, pause, roce_v1, ipv4, ipv6 };

/// Of `ipv4`, `grh`, `udp` and `pause`, only those that `carries` calls for mean anything.
struct Frame {
  Carries carries = Carries::other;  ///< `ipv4` and `ipv6` are RoCEv2; other IP traffic is `other`.
  Ethernet ethernet;
  std::optional<Vlan> vlan;
  Ipv4 ipv4;
  link::Grh grh;  ///< The GRH of RoCE v1, or the IPv6 header.
  Udp udp;
  Pause pause;

  /// The rest is set by parse(), for RoCE.
  const char* malformed = nullptr;  ///< Why its lengths cannot be right, if so.
  std::size_t transport_bytes = 0;  ///< From the BTH to the ICRC, as the IP header or GRH says.
  std::span<const std::uint8_t> network;    ///< The IP and UDP headers, or the GRH.
  std::span<const std::uint8_t> transport;  ///< Shorter than transport_bytes if the frame is cut.

  [[nodiscard]] bool is_roce() const { return carries >= Carries::roce_v1; }
  [[nodiscard]] bool is_roce_v2() const { return carries >= Carries::ipv4; }
  [[nodiscard]] Ip source() const;
  [[nodiscard]] Ip destination() const;
  [[nodiscard]] std::uint8_t traffic_class() const {
    return carries == Carries::ipv4 ? ipv4.tos : grh.tclass;
  }
  [[nodiscard]] Ecn ecn() const { return static_cast<Ecn>(traffic_class() & 3); }
  /// The tag's, or else the top three bits of the DSCP.
  [[nodiscard]] std::uint8_t priority() const { return vlan ? vlan->pcp : traffic_class() >> 5; }
};

/// Takes any bytes at all. If a snap length cut the frame, `wire_length` is the size that it had.
Frame parse(std::span<const std::uint8_t> bytes, std::size_t wire_length = 0);
/// The part of parse() that follows the EtherType, of which `cut_off` bytes are missing at the end.
void parse_network(std::uint16_t type, std::span<const std::uint8_t> bytes, std::size_t cut_off,
                   Frame& frame);

/// Both take a RoCE frame that is whole and not malformed.
bool has_good_icrc(const Frame& frame);
bool has_good_checksum(const Frame& frame);

/// Makes a RoCE frame of the BTH and what follows it before the ICRC, in whole words. Fills in the
/// EtherTypes, the lengths, the IPv4 checksum, the ICRC and the pad to kMinFrameBytes.
void build(Frame headers, std::span<const std::uint8_t> transport, Bytes& bytes);
Bytes build_pause(Mac source, const Pause& pause);

/// What a congested switch does to a RoCEv2 frame. False, with no change, unless it is ECN-capable.
bool mark_congestion(std::span<std::uint8_t> bytes);

/// The bits that the ICRC takes as ones, from the IP header or GRH to the BTH's second word.
Bytes icrc_mask(Carries carries);
/// The CRC register after the eight bytes of ones that stand for an LRH.
std::uint32_t icrc_start();

}  // namespace lemni::roce
