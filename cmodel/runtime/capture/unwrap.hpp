// Finds the RoCE frame in a record, under whatever the capture and the network wrapped it in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "cmodel/runtime/capture/record.hpp"
#include "lemni/roce/frame.hpp"

namespace lemni::capture {

inline constexpr std::size_t kMostWrappers = 16;

struct Wrapper {
  std::string_view name;  // cooked, vlan, gre, erspan, vxlan or ip
  std::uint32_t id = 0;   // the interface, VLAN, key, session or VNI; 0 where there is none

  [[nodiscard]] bool names_no_interface() const { return name == "cooked" && id == 0; }
};

struct Unwrapped {
  /// The innermost frame. Its tag is the one next to the IP header.
  roce::Frame frame;
  bool has_ethernet = false;
  std::vector<Wrapper> wrappers;  // from the outside in
  /// What a frame that is not RoCE is instead, such as "ARP".
  std::string_view other;

  /// The frame ends before it shows whether it is RoCE.
  [[nodiscard]] bool is_cut_too_short() const { return other == kCutTooShort; }
  /// Of RoCE: the snap length, a mirror's truncation or a tunnel's fragmenting took the end off.
  [[nodiscard]] bool is_cut() const { return frame.transport.size() < frame.transport_bytes; }

  static constexpr std::string_view kCutTooShort = "cut too short to tell";
};

/// Takes a record for which is_frame() holds, and reuses the memory of `found`, which then points
/// into the record. Throws InputError past kMostWrappers.
void unwrap(const Record& record, Unwrapped& found);

}  // namespace lemni::capture
