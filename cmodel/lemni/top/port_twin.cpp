#include "lemni/top/port_twin.hpp"

#include <bit>
#include <utility>

namespace lemni::top {

PortTwin::PortTwin(const PortShape& shape)
    : shape_(shape),
      link_({.bytes = shape.phy.bytes, .vls = shape.vls, .mtu = shape.mtu}, shape.relay),
      phy_(shape.phy) {}

void PortTwin::clock() {
  constexpr std::uint8_t kPolling = 2;
  const mgmt::RegisterRequest request = bus_.out.request;
  if (request.valid) show_status();
  if (std::exchange(settings_changed_, in.rst || request.valid)) apply_settings();
  const bool retrains = link_.rx().watchdog && registers_.get("physical_command") == 0;
  phy_.in.command = retrains ? kPolling : registers_.get("physical_command");
  link_.in.command = static_cast<link::PortState>(registers_.get("port_command"));
  link_.in.table = {.write = registers_.writes_table(),
                    .index = static_cast<std::uint8_t>(request.address >> 2 & 0x7f),
                    .entry = {{static_cast<std::uint8_t>(request.data >> 8 & 0xf)},
                              static_cast<std::uint8_t>(request.data)}};

  bus_.in = {in.rst, in.bus, registers_.reply()};
  bus_.clock();
  const link::ArbitrationEntry& entry = link_.tx().table_entry;
  registers_.clock(request, entry.vl.value << 8 | entry.weight);
  count_link();
  count_phy();
  if (in.rst) {
    registers_ = {};
    damage_ = 0;
  }

  link_.in.rst = phy_.in.rst = in.rst;
  link_.in.rx_ready = in.rx_ready;
  link_.in.link_up = phy_.out.link_up;
  link_.in.phy_tx_request = phy_.out.tx_request;
  phy_.in.tx = link_.tx().word;
  link_.clock(in.tx, phy_.out.rx);
  phy_.clock();
}

void PortTwin::show_status() {
  mgmt::RegistersTwin& status = registers_;
  status.set("datapath_bytes", shape_.phy.bytes);
  status.set("built_vls", shape_.vls);
  status.set("built_mtu", shape_.mtu);
  status.set("built_speeds", shape_.phy.abilities.speeds);
  status.set("built_widths", shape_.phy.abilities.widths);
  status.set("built_fecs", shape_.phy.abilities.fecs);
  status.set("port_state", static_cast<int>(link_.state()));
  status.set("physical_state", phy_.out.state);
  status.set("active_speed", static_cast<int>(phy_.out.serdes.speed));
  status.set("active_width", lanes(phy_.out.width));
  status.set("active_fec", static_cast<int>(phy_.out.fec));
  status.set("prbs_locked", phy_.out.prbs_locked);
  for (int vl = 0; vl < shape_.vls; ++vl) status.set("credits", link_.tx().credits[vl], vl);
}

void PortTwin::apply_settings() {
  const mgmt::RegistersTwin& settings = registers_;
  link::LinkSettings& link = link_.in.settings;
  link.lid.value = settings.get("lid");
  link.lmc = settings.get("lmc");
  link.any_dlid = settings.get("any_dlid");
  link.mtu = settings.get("mtu");
  link.operational_vls = settings.get("operational_vls");
  link.high_limit = settings.get("high_limit");
  for (int sl = 0; sl < 16; ++sl) link.sl_to_vl[sl] = settings.get("sl_to_vl", sl);
  phy_.in.enabled = {settings.get("enabled_speeds"), settings.get("enabled_widths"),
                     settings.get("enabled_fecs")};
  phy_.in.sleep_when_down = settings.get("sleep_when_down");
  phy_.in.prbs = settings.get("prbs");
  phy_.in.prbs_lane = settings.get("prbs_lane");
  phy_.in.prbs_invert = settings.get("prbs_invert");
  most_damage_ = settings.get("local_phy_errors");
}

void PortTwin::count_link() {
  using link::Verdict;
  const link::TxEvents& tx = link_.tx().events;
  const link::RxEvents& rx = link_.rx().events;
  registers_.count("port_xmit_data", tx.words);
  registers_.count("port_xmit_pkts", tx.packets);
  registers_.count("port_unicast_xmit_pkts", tx.unicast);
  registers_.count("port_multicast_xmit_pkts", tx.multicast);
  registers_.count("port_xmit_discards", tx.discards);
  registers_.count("port_xmit_wait", tx.wait);
  registers_.count("port_rcv_data", rx.words);
  registers_.count("port_rcv_pkts", rx[Verdict::accepted]);
  registers_.count("port_unicast_rcv_pkts", rx[Verdict::accepted] - rx.multicast);
  registers_.count("port_multicast_rcv_pkts", rx.multicast);
  registers_.count("rcv_bad_flow_control", rx.bad_flow);
  registers_.count("flow_control_timeouts", link_.rx().watchdog);
  int errors = rx.bad_flow - rx[Verdict::marked_bad] - rx[Verdict::vl15_dropped];
  // The counters from rcv_delimiter_errors on are in the order of the verdicts.
  for (int verdict = 1; verdict < link::kVerdicts; ++verdict) {
    if (rx.packets[verdict] == 0) continue;
    registers_.count("rcv_delimiter_errors", rx.packets[verdict], verdict - 1);
    errors += rx.packets[verdict];
  }
  registers_.count("port_rcv_errors", errors);

  if (rx[Verdict::delimiter] + rx[Verdict::vcrc] + rx[Verdict::icrc] == 0) {
    if (rx[Verdict::accepted] > 0 && damage_ > 0) --damage_;
  } else if (++damage_ > most_damage_) {
    damage_ = 0;
    registers_.count("local_link_integrity_errors", 1);
  }
}

void PortTwin::count_phy() {
  const phy::CodingEvents& coding = phy_.out.events;
  const unsigned lanes_hit = coding.fire_corrected | coding.symbol_errors;
  registers_.count("link_error_recoveries", phy_.out.recovered);
  registers_.count("link_downed", phy_.out.downed);
  registers_.count("prbs_errors", phy_.out.prbs_errors);
  if ((coding.codeword | coding.fire_uncorrectable | lanes_hit) == 0) return;
  registers_.count("symbol_errors", std::popcount(coding.symbol_errors));
  registers_.count("fec_corrected_codewords",
                   std::popcount(coding.corrected) + std::popcount(coding.fire_corrected));
  registers_.count("fec_uncorrectable_codewords",
                   std::popcount(coding.uncorrectable) + std::popcount(coding.fire_uncorrectable));
  for (int word = 0; word < 2; ++word) {
    if (!link::has(coding.codeword & ~coding.uncorrectable, word)) continue;
    registers_.count("fec_corrected_symbols", coding.errors[word]);
    registers_.count("fec_histogram", 1, coding.errors[word]);
  }
  for (int lane = 0; lane < shape_.phy.lanes; ++lane) {
    registers_.count("lane_errors", coding.lane_errors[lane] + link::has(lanes_hit, lane), lane);
  }
}

void PortTwin::pins(Pins& pins) {
  pins.block("u_bus", bus_);
  pins.block("u_link", link_);
  pins.block("u_phy", phy_);

  pins.input("rst_i", in.rst);
  in.tx.inputs(pins, "tx_");
  pins.input("rx_tready_i", in.rx_ready);
  pins.input("rx_words_i", rx_words(), {.element_bits = shape_.phy.serdes_bits});
  in.bus.pins(pins, "reg_");

  bus_.out.bus.pins(pins, "reg_");
  for (const char* name : {"tx_tready_o", "tx_room_o", "rx_tvalid_o", "rx_tdata_o", "rx_tkeep_o",
                           "rx_tlast_o", "state_o"}) {
    pins.forward(name, "u_link");
  }
  for (const char* name : {"speed_o", "tx_words_o", "tx_enable_o"}) pins.forward(name, "u_phy");
}

}  // namespace lemni::top
