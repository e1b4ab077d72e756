#pragma once

#include <cstdint>

#include "lemni/link/twin/rx_events_twin.hpp"
#include "lemni/link/twin/tx_stream_twin.hpp"
#include "lemni/mgmt/twin/counters_twin.hpp"
#include "lemni/phy/twin/phy_events.hpp"

namespace lemni::mgmt {

/// Twin of ib_port_events: which event goes to which counter.
class PortEventsTwin {
 public:
  struct Inputs {
    bool rst = false;
    link::TxEvents tx;
    link::RxEvents rx;
    bool watchdog = false;
    std::uint8_t local_phy_errors = 0;
    bool recovered = false;
    bool downed = false;
    phy::CodingEvents coding;
    std::uint16_t prbs_errors = 0;
  } in;
  struct Outputs {
    Steps steps{};
  } out;

  void clock();
  void pins(Pins& pins) { pins.output("steps_o", out.steps); }

 private:
  struct Counter {
    consteval Counter(const char* name) : index(counter_index(reg(name).address)) {}
    int index;
  };
  void count(Counter counter, int step, int element = 0) {
    out.steps[counter.index + element] += step;
  }
  void count_link();
  void count_integrity();
  void count_phy();

  int damage_ = 0;
};

}  // namespace lemni::mgmt
