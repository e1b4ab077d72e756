#include "lemni/link/twin/link_twin.hpp"

namespace lemni::link {

LinkTwin::LinkTwin(const RxShape& shape, bool relay)
    : vls_(shape.vls),
      tx_({.bytes = shape.bytes, .vls = shape.vls, .mtu = shape.mtu, .relay = relay}),
      rx_(shape) {}

void LinkTwin::clock() {
  const LinkSettings& settings = in.settings;
  const std::uint16_t operational = operational_mask(settings.operational_vls, vls_);
  state_.in = {.rst = in.rst,
               .link_up = in.link_up,
               .command = in.command,
               .peer_init = rx_.out.peer_init,
               .peer_normal = rx_.out.peer_normal,
               .data_packet = rx_.out.data_packet};
  tx_.in = {.rst = in.rst,
            .beat = in.tx,
            .state = state(),
            .operational = operational,
            .mtu = settings.mtu,
            .sl_to_vl = settings.sl_to_vl,
            .high_limit = settings.high_limit,
            .table = in.table,
            .fccl = rx_.out.fccl,
            .limit = rx_.out.limit,
            .request = in.phy_tx_request};
  rx_.in = {.rst = in.rst,
            .state = state(),
            .lid = settings.lid,
            .lmc = settings.lmc,
            .any_dlid = settings.any_dlid,
            .mtu = settings.mtu,
            .operational = operational,
            .word = in.phy_rx,
            .ready = in.rx_ready};
  state_.clock();
  tx_.clock();
  rx_.clock();
}

void LinkTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("tx_tvalid_i", in.tx.valid);
  pins.input("tx_tdata_i", in.tx.data);
  pins.input("tx_tkeep_i", in.tx.keep);
  pins.input("tx_tlast_i", in.tx.last);
  pins.input("rx_tready_i", in.rx_ready);
  pins.input("link_up_i", in.link_up);
  pins.input("phy_tx_request_i", in.phy_tx_request);
  pins.input("phy_rx_valid_i", in.phy_rx.valid);
  pins.input("phy_rx_kinds_i", in.phy_rx.kinds, {.element_bits = phy::kKindBits});
  pins.input("phy_rx_data_i", in.phy_rx.data);
  pins.input("command_i", in.command);
  pins.input("lid_i", in.settings.lid.value);
  pins.input("lmc_i", in.settings.lmc);
  pins.input("any_dlid_i", in.settings.any_dlid);
  pins.input("mtu_i", in.settings.mtu);
  pins.input("operational_vls_i", in.settings.operational_vls);
  pins.input("sl_to_vl_i", in.settings.sl_to_vl, {.element_bits = 4});
  pins.input("high_limit_i", in.settings.high_limit);

  pins.block("u_state", state_);
  pins.block("u_tx", tx_);
  pins.block("u_rx", rx_);

  phy::FrameWord& word = tx_.out.word;
  pins.output("state_o", state_.out.state);
  pins.output("tx_tready_o", tx_.out.ready);
  pins.output("tx_room_o", tx_.out.room);
  pins.output("phy_tx_valid_o", word.valid);
  pins.output("phy_tx_kinds_o", word.kinds, {.element_bits = phy::kKindBits, .when = &word.valid});
  pins.output("phy_tx_data_o", word.data, {.when = &word.valid});
  pins.output("credits_o", tx_.out.credits, {.element_bits = 12});
  pins.output("watchdog_o", rx_.out.watchdog);
  in.table.pins(pins, tx_.out.table_entry);
  tx_.out.events.pins(pins, "tx_");
  rx_.out.streams.pins(pins, "rx_");
  rx_.out.events.pins(pins, "rx_");
}

}  // namespace lemni::link
