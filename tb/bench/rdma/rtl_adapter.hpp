// ib_transport in the shape of transport::Adapter: registers on one side, whole packets on the
// other.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "tb/bench/link/packet_stream.hpp"
#include "tb/bench/rdma/adapter_bench.hpp"

namespace lemni::rdma {

/// It starts out of reset. Its owner calls cycle() for as long as it is not idle().
class RtlAdapter final : public AdapterBench {
 public:
  explicit RtlAdapter(transport::Dma& memory, const RtlOptions& options = {});

  /// Queues a packet that the link layer has accepted, LRH to VCRC.
  void receive(std::vector<std::uint8_t> packet) { source_.push(std::move(packet)); }
  /// The packets that still wait to enter. A link holds back credit while there are many.
  [[nodiscard]] std::size_t backlog() const { return source_.queued(); }

  /// The oldest packet sent, with zeros for CRCs, or null. Like a port, this holds two largest
  /// packets, and then stalls the transport.
  [[nodiscard]] const std::vector<std::uint8_t>* next() const;
  /// Takes that packet.
  bool transmit(std::vector<std::uint8_t>& packet);

  /// Cycles would change nothing until the next receive() or write().
  [[nodiscard]] bool idle() const { return quiet() && !timers_run(); }

 private:
  void drive_link() override;
  void sample_link() override;
  [[nodiscard]] bool drained() const override { return source_.idle(); }

  cosim::PacketSource source_{kBeatBytes, cosim::Packing::plain};
  std::deque<std::vector<std::uint8_t>> outgoing_;
  std::size_t outgoing_bytes_ = 0;
  Random random_;
  tb::Signal tx_ready_, valid_, ready_, data_, keep_, last_;
  bool offered_ = false;
};

}  // namespace lemni::rdma
