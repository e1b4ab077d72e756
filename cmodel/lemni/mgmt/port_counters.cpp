#include "lemni/mgmt/port_counters.hpp"

#include <bit>
#include <cstring>

#include "lemni/link/slots.hpp"

namespace lemni::mgmt {

void PortCounters::count(const link::TxEvents& tx) {
  add("port_xmit_data", tx.words);
  add("port_xmit_pkts", tx.packets);
  add("port_unicast_xmit_pkts", tx.unicast);
  add("port_multicast_xmit_pkts", tx.multicast);
  add("port_xmit_discards", tx.discards);
  add("port_xmit_wait", tx.wait);
}

void PortCounters::count(const link::RxEvents& rx, int local_phy_errors) {
  using link::Verdict;
  add("port_rcv_data", rx.words);
  add("port_rcv_pkts", rx[Verdict::accepted]);
  add("port_unicast_rcv_pkts", rx[Verdict::accepted] - rx.multicast);
  add("port_multicast_rcv_pkts", rx.multicast);
  add("rcv_bad_flow_control", rx.bad_flow);
  int errors = rx.bad_flow - rx[Verdict::marked_bad] - rx[Verdict::vl15_dropped];
  static constexpr std::array<std::uint8_t, link::kVerdicts - 1> kNone{};
  const bool has_drops = std::memcmp(&rx.packets[1], kNone.data(), kNone.size()) != 0;
  // The counters from rcv_delimiter_errors on are in the order of the verdicts.
  for (int verdict = 1; has_drops && verdict < link::kVerdicts; ++verdict) {
    add("rcv_delimiter_errors", rx.packets[verdict], verdict - 1);
    errors += rx.packets[verdict];
  }
  add("port_rcv_errors", errors);

  if (rx[Verdict::delimiter] + rx[Verdict::vcrc] + rx[Verdict::icrc] == 0) {
    if (rx[Verdict::accepted] > 0 && damage_ > 0) --damage_;
  } else if (++damage_ > local_phy_errors) {
    damage_ = 0;
    add("local_link_integrity_errors", 1);
  }
}

void PortCounters::count(const phy::CodingEvents& coding, int lanes) {
  const unsigned lanes_hit = coding.fire_corrected | coding.symbol_errors;
  if ((coding.codeword | coding.fire_uncorrectable | lanes_hit) == 0) return;
  add("symbol_errors", std::popcount(coding.symbol_errors));
  add("fec_corrected_codewords",
      std::popcount(coding.corrected) + std::popcount(coding.fire_corrected));
  add("fec_uncorrectable_codewords",
      std::popcount(coding.uncorrectable) + std::popcount(coding.fire_uncorrectable));
  for (int word = 0; word < 2; ++word) {
    if (!link::has(coding.codeword & ~coding.uncorrectable, word)) continue;
    add("fec_corrected_symbols", coding.errors[word]);
    add("fec_histogram", 1, coding.errors[word]);
  }
  for (int lane = 0; lane < lanes; ++lane) {
    add("lane_errors", coding.lane_errors[lane] + link::has(lanes_hit, lane), lane);
  }
}

}  // namespace lemni::mgmt
