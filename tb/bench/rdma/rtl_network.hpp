// Networks of RTL adapters. Each adapter is held to the model by an EventChecker.
#pragma once

#include <cstdint>
#include <memory>

#include "tb/bench/rdma/adapter_bench.hpp"
#include "tb/bench/rdma/network.hpp"

namespace lemni::rdma {

class RtlNetwork : public Network {
 public:
  virtual AdapterBench& adapter(int side) = 0;
  /// A cycle of every adapter.
  virtual void cycle() = 0;
};

/// Of the 64-byte words that a core can move, a 4x EDR line carries eight in nine.
inline constexpr double kLineBytesPerCycle = 64.0 * 8 / 9;

/// ib_transports on a wire of whole packets. A packet takes whole 8-byte slots of the line, and
/// `tap` and `wire` see it as it ends. The wire pauses while another side has a backlog.
std::unique_ptr<RtlNetwork> make_rtl_network(const RtlOptions& options = {}, int sides = 2);

/// Two ib_hcas, Active, on a 4x EDR cable with skew and this bit error rate before the FEC. `tap`
/// sees a packet as it enters the port. Packets cannot be taken off the cable or added to it.
std::unique_ptr<RtlNetwork> make_cable_network(const RtlOptions& options = {}, double ber = 0);

}  // namespace lemni::rdma
