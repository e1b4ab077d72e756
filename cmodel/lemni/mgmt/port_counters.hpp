#pragma once

#include <array>
#include <cstdint>

#include "lemni/link/events.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/phy/coding_events.hpp"

namespace lemni::mgmt {

/// Which event of a port goes to which of its counters.
class PortCounters {
 public:
  std::array<std::uint64_t, kCounters> totals{};

  void add(RegisterName name, int step, int index = 0) {
    totals[counter_index(name.address) + index] += step;
  }
  void count(const link::TxEvents& tx);
  void count(const link::RxEvents& rx, int local_phy_errors);
  void count(const phy::CodingEvents& coding, int lanes);

 private:
  int damage_ = 0;  // by how many the damaged packets outnumber the good
};

}  // namespace lemni::mgmt
