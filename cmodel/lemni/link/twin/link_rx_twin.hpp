#pragma once

#include <cstdint>
#include <vector>

#include "lemni/link/beat.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/link/twin/deframer_twin.hpp"
#include "lemni/link/twin/rx_checks_twin.hpp"
#include "lemni/link/twin/rx_events_twin.hpp"
#include "lemni/link/twin/rx_flow_twin.hpp"
#include "lemni/link/twin/vl_buffer_twin.hpp"

namespace lemni::link {

/// The parameters of ib_link_rx, with its defaults.
struct RxShape {
  int bytes = 64;
  int vls = 4;
  int mtu = 4096;
  int words = default_words(bytes);
  int vl15_words = default_vl15_words(bytes, mtu);
  int watchdog_words = 800'000 / bytes;
};

/// Twin of ib_link_rx. All its outputs are registered, so it needs no settle().
class LinkRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    PortState state = PortState::down;
    Lid lid{};
    std::uint8_t lmc = 0;
    bool any_dlid = false;
    std::uint8_t mtu = 0;
    std::uint16_t operational = 0;
    phy::FrameWord word;
    std::uint16_t ready = 0;  ///< One bit for each stream.
  } in;
  struct Outputs {
    ReceiveStreams streams;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    bool peer_init = false;
    bool peer_normal = false;
    bool data_packet = false;
    bool watchdog = false;
    RxEvents events{};
  } out;

  explicit LinkRxTwin(const RxShape& shape);

  void clock();
  void pins(Pins& pins);

 private:
  void clock_accounts();
  void clock_buffers();
  void clock_checks();

  RxShape shape_;
  DeframerTwin deframer_;
  RxChecksTwin checks_;
  std::vector<VlBufferTwin> buffers_;
  FlowCheckTwin flow_check_;
  RxFlowTwin flow_;
  FlowWatchdogTwin watchdog_;
  RxEventsTwin events_;
};

}  // namespace lemni::link
