#include "lemni/mgmt/twin/port_events_twin.hpp"

#include <bit>

namespace lemni::mgmt {

using link::Verdict;

void PortEventsTwin::clock() {
  out = {};
  if (in.rst) {
    damage_ = 0;
    return;
  }
  count_link();
  count_integrity();
  count_phy();
}

void PortEventsTwin::count_link() {
  count("port_xmit_data", in.tx.words);
  count("port_xmit_pkts", in.tx.packets);
  count("port_unicast_xmit_pkts", in.tx.unicast);
  count("port_multicast_xmit_pkts", in.tx.multicast);
  count("port_xmit_discards", in.tx.discards);
  count("port_xmit_wait", in.tx.wait);
  count("port_rcv_data", in.rx.words);
  count("port_rcv_pkts", in.rx[Verdict::accepted]);
  count("port_unicast_rcv_pkts", in.rx[Verdict::accepted] - in.rx.multicast);
  count("port_multicast_rcv_pkts", in.rx.multicast);
  count("rcv_bad_flow_control", in.rx.bad_flow);
  count("flow_control_timeouts", in.watchdog);
  int errors = in.rx.bad_flow - in.rx[Verdict::marked_bad] - in.rx[Verdict::vl15_dropped];
  // The counters from rcv_delimiter_errors on are in the order of the verdicts.
  for (int verdict = 1; verdict < link::kVerdicts; ++verdict) {
    count("rcv_delimiter_errors", in.rx.packets[verdict], verdict - 1);
    errors += in.rx.packets[verdict];
  }
  count("port_rcv_errors", errors);
}

void PortEventsTwin::count_integrity() {
  if (in.rx[Verdict::delimiter] + in.rx[Verdict::vcrc] + in.rx[Verdict::icrc] == 0) {
    if (in.rx[Verdict::accepted] > 0 && damage_ > 0) --damage_;
  } else if (++damage_ > in.local_phy_errors) {
    damage_ = 0;
    count("local_link_integrity_errors", 1);
  }
}

void PortEventsTwin::count_phy() {
  const phy::CodingEvents& coding = in.coding;
  count("link_error_recoveries", in.recovered);
  count("link_downed", in.downed);
  count("prbs_errors", in.prbs_errors);
  if (coding.codeword == 0 &&
      (coding.fire_corrected | coding.fire_uncorrectable | coding.symbol_errors) == 0) {
    return;
  }
  count("symbol_errors", std::popcount(coding.symbol_errors));
  count("fec_corrected_codewords",
        std::popcount(coding.corrected) + std::popcount(coding.fire_corrected));
  count("fec_uncorrectable_codewords",
        std::popcount(coding.uncorrectable) + std::popcount(coding.fire_uncorrectable));
  for (int word = 0; word < 2; ++word) {
    if (((coding.codeword & ~coding.uncorrectable) >> word & 1) == 0) continue;
    count("fec_corrected_symbols", coding.errors[word]);
    count("fec_histogram", 1, coding.errors[word]);
  }
  for (int lane = 0; lane < phy::kMaxLanes; ++lane) {
    const int others = (coding.fire_corrected | coding.symbol_errors) >> lane & 1;
    count("lane_errors", coding.lane_errors[lane] + others, lane);
  }
}

}  // namespace lemni::mgmt
