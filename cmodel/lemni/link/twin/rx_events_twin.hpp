#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/link/receive_checks.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

/// What the receive path saw in one cycle.
struct RxEvents {
  std::array<std::uint8_t, kVerdicts> packets{};  ///< By Verdict.
  std::uint16_t words = 0;                        ///< PktLen of the accepted packets.
  std::uint8_t multicast = 0;                     ///< Among the accepted packets.
  std::uint8_t bad_flow = 0;

  std::uint8_t& operator[](Verdict verdict) { return packets[static_cast<int>(verdict)]; }

  void pins(Pins& pins, const std::string& prefix = "") {
    pins.output(prefix + "packets_o", packets, {.element_bits = 5});
    pins.output(prefix + "words_o", words);
    pins.output(prefix + "multicast_o", multicast);
    pins.output(prefix + "bad_flow_o", bad_flow);
  }
};

/// Twin of ib_rx_events, as a part of ib_link_rx.
class RxEventsTwin {
 public:
  struct Inputs {
    bool rst = false;
    SlotMask judged = 0;
    PerSlot<Verdict> verdicts{};
    PerSlot<std::uint16_t> pkt_len{};
    PerSlot<bool> multicast{};
    SlotMask stray = 0;
    SlotMask bad_flow = 0;
  } in;
  RxEvents out;

  void clock() {
    out = {};
    if (in.rst) return;
    out[Verdict::delimiter] = std::popcount(in.stray);
    out.bad_flow = std::popcount(in.bad_flow);
    for (SlotMask rest = in.judged; rest != 0; rest &= rest - 1) {
      const int slot = std::countr_zero(rest);
      ++out[in.verdicts[slot]];
      if (in.verdicts[slot] != Verdict::accepted) continue;
      out.words += in.pkt_len[slot];
      out.multicast += in.multicast[slot];
    }
  }

  void pins(Pins& pins) { out.pins(pins); }
};

}  // namespace lemni::link
