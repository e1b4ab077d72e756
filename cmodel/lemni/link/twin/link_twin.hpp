#pragma once

#include <array>
#include <cstdint>

#include "lemni/link/twin/link_rx_twin.hpp"
#include "lemni/link/twin/link_tx_twin.hpp"
#include "lemni/link/twin/port_state_twin.hpp"

namespace lemni::link {

/// What a subnet manager sets, in the codes of PortInfo.
struct LinkSettings {
  Lid lid{};
  std::uint8_t lmc = 0;
  bool any_dlid = false;
  std::uint8_t mtu = 0;
  std::uint8_t operational_vls = 0;
  std::array<std::uint8_t, 16> sl_to_vl{};
  std::uint8_t high_limit = 0;
};

/// Twin of ib_link. No output depends on an input, so it needs no settle().
class LinkTwin {
 public:
  struct Inputs {
    bool rst = false;
    Beat tx;
    std::uint16_t rx_ready = 0;
    bool link_up = false;
    bool phy_tx_request = false;
    phy::FrameWord phy_rx;
    PortState command = PortState::no_change;
    LinkSettings settings;
    TablePort table;
  } in;

  explicit LinkTwin(const RxShape& shape = {}, bool relay = false);

  // The outputs stay in the halves that make them, to save copying them on every cycle.
  [[nodiscard]] PortState state() const { return state_.out.state; }
  [[nodiscard]] const LinkTxTwin::Outputs& tx() const { return tx_.out; }
  [[nodiscard]] const LinkRxTwin::Outputs& rx() const { return rx_.out; }

  void clock();
  void pins(Pins& pins);

 private:
  int vls_;
  PortStateTwin state_;
  LinkTxTwin tx_;
  LinkRxTwin rx_;
};

}  // namespace lemni::link
