// Twins of the blocks that keep the receiver's half of flow control.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/link/headers.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/link/receive_credits.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

template <class T>
using PerDataVl = std::array<T, kMaxDataVls>;

/// Twin of ib_rx_credits.
class RxCreditsTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool clear = false;
    bool sync = false;
    std::uint16_t fctbs = 0;
    std::uint8_t blocks = 0;
    std::uint32_t free_words = 0;
  } in;
  struct Outputs {
    std::uint16_t fccl = 0;
  } out;

  explicit RxCreditsTwin(int bytes) : words_per_block_(words_per_block(bytes)) {}

  void clock();
  void pins(Pins& pins);

 private:
  unsigned words_per_block_;
  ReceiveCredits credits_;
};

/// Twin of ib_rx_flow, as a part of ib_link_rx.
class RxFlowTwin {
 public:
  struct Inputs {
    bool rst = false;
    PortState state = PortState::down;
    SlotMask flow = 0;
    PerSlot<FlowControl> fields{};
    PerDataVl<SlotMask> stored{};
    PerSlot<std::uint16_t> pkt_len{};
    PerDataVl<std::uint32_t> free_words{};
  } in;
  struct Outputs {
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    std::uint16_t heard = 0;
    bool peer_init = false;
    bool peer_normal = false;
  } out;

  RxFlowTwin(int bytes, int vls) : credits_(vls, RxCreditsTwin(bytes)) {}

  void clock();
  void pins(Pins& pins);

 private:
  void clock_vl(int vl);

  std::vector<RxCreditsTwin> credits_;
};

/// Twin of ib_flow_watchdog.
class FlowWatchdogTwin {
 public:
  struct Inputs {
    bool clear = false;
    bool word = false;
    std::uint16_t operational = 0;
    std::uint16_t heard = 0;
  } in;
  struct Outputs {
    bool expired = false;
  } out;

  explicit FlowWatchdogTwin(int period_words) : period_words_(period_words) {}

  void clock();
  void pins(Pins& pins);

 private:
  int period_words_;
  int words_ = 0;
  std::uint16_t silent_ = 0xffff;
};

}  // namespace lemni::link
