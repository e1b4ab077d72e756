// What a link layer reports to its port's counters, for one cycle.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "lemni/common/pins.hpp"
#include "lemni/link/receive_checks.hpp"

namespace lemni::link {

struct TxEvents {
  std::uint8_t packets = 0;
  std::uint8_t unicast = 0;
  std::uint8_t multicast = 0;
  std::uint8_t words = 0;
  std::uint16_t discards = 0;
  bool wait = false;

  void pins(Pins& pins, const std::string& prefix = "") {
    pins.output(prefix + "packets_o", packets);
    pins.output(prefix + "unicast_o", unicast);
    pins.output(prefix + "multicast_o", multicast);
    pins.output(prefix + "words_o", words);
    pins.output(prefix + "discards_o", discards);
    pins.output(prefix + "wait_o", wait);
  }
};

struct RxEvents {
  std::array<std::uint8_t, kVerdicts> packets{};  ///< By Verdict.
  std::uint16_t words = 0;                        ///< PktLen of the accepted packets.
  std::uint8_t multicast = 0;                     ///< Among the accepted packets.
  std::uint8_t bad_flow = 0;

  std::uint8_t& operator[](Verdict verdict) { return packets[static_cast<int>(verdict)]; }
  std::uint8_t operator[](Verdict verdict) const { return packets[static_cast<int>(verdict)]; }

  void pins(Pins& pins, const std::string& prefix = "") {
    pins.output(prefix + "packets_o", packets, {.element_bits = 5});
    pins.output(prefix + "words_o", words);
    pins.output(prefix + "multicast_o", multicast);
    pins.output(prefix + "bad_flow_o", bad_flow);
  }
};

}  // namespace lemni::link
