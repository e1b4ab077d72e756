// What a record of a capture holds, and the verdict on each of its CRCs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "cmodel/runtime/capture/unwrap.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/link/reduction_header.hpp"
#include "lemni/roce/frame.hpp"

namespace lemni::decode {

enum class Verdict : std::uint8_t {
  absent,  // this kind of packet has no such CRC
  ok,
  bad,
  not_checked,  // the packet is cut by the snap length, or malformed
};

constexpr std::string_view to_string(Verdict verdict) {
  constexpr std::string_view kNames[] = {"absent", "ok", "bad", "not checked"};
  return kNames[static_cast<int>(verdict)];
}

/// Room for what only Ethernet needs, so that InfiniBand does not pay to clear it.
struct FrameSpace {
  capture::Unwrapped unwrapped;
  roce::Bytes packet;
};

struct Dissection {
  /// It points into `space`.
  Dissection(const capture::Record& captured, FrameSpace& space);

  /// Calls visit(name, header) for each header of a frame that comes before the BTH or the GRH.
  void for_each_frame_header(auto&& visit) const {
    if (frame == nullptr) return;
    if (unwrapped->has_ethernet) visit("ethernet", frame->ethernet);
    if (frame->vlan) visit("vlan", *frame->vlan);
    if (frame->carries == roce::Carries::pause) visit("pause", frame->pause);
    if (frame->carries == roce::Carries::ipv4) visit("ipv4", frame->ipv4);
    if (frame->carries == roce::Carries::ipv6) visit("ipv6", frame->grh);
    if (frame->is_roce_v2()) visit("udp", frame->udp);
  }
  [[nodiscard]] std::string_view operation() const;
  /// Of a datagram to or from the reduction queue pair.
  [[nodiscard]] std::optional<link::Reduction> reduction() const {
    const link::Headers& h = packet.headers;
    if (h.bth.opcode != link::kReductionOpcode ||
        packet.payload.size() < link::kWireBytes<link::Reduction> ||
        (h.bth.dest_qp != link::kReductionQp && h.deth.src_qp != link::kReductionQp)) {
      return {};
    }
    return link::decode<link::Reduction>(packet.payload);
  }

  const capture::Record& record;
  capture::Kind kind;  // of a frame: RoCE is a packet, and a pause is flow control
  const capture::Unwrapped* unwrapped = nullptr;
  const roce::Frame* frame = nullptr;  // within `unwrapped`
  link::Packet packet;
  std::optional<link::FlowControl> flow_control;
  const char* malformed = nullptr;  // the reason, if it is
  Verdict icrc = Verdict::absent;
  Verdict vcrc = Verdict::absent;
  Verdict lpcrc = Verdict::absent;
};

struct Totals {
  std::uint64_t packets = 0;
  std::uint64_t flow_control = 0;
  std::uint64_t other = 0;   // records that are neither InfiniBand nor RoCE
  std::uint64_t roce = 0;    // of the packets
  std::uint64_t pauses = 0;  // of the flow control
  std::uint64_t icrc_ok = 0, icrc_bad = 0;
  std::uint64_t vcrc_ok = 0, vcrc_bad = 0;
  std::uint64_t lpcrc_ok = 0, lpcrc_bad = 0;
  std::uint64_t malformed = 0;
  std::uint64_t not_checked = 0;  // cut by the snap length

  void add(const Dissection& dissection);
  std::uint64_t records() const { return packets + flow_control + other; }
  std::uint64_t checked() const { return icrc_ok + vcrc_ok + lpcrc_ok + failures(); }
  std::uint64_t failures() const { return icrc_bad + vcrc_bad + lpcrc_bad + malformed; }
};

}  // namespace lemni::decode
