#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "tb/bench/link/port_pair.hpp"
#include "tb/bench/link/traffic.hpp"

namespace lemni::cosim {

/// All that is above one port: it keeps the port Active as a subnet manager would, feeds it traffic
/// and takes what it delivers.
class Host {
 public:
  /// `stalled_share` is the part of the time for which each data VL refuses its packets.
  Host(PortPair::Port& port, const top::PortShape& shape, std::unique_ptr<Traffic> traffic,
       double stalled_share, std::uint64_t seed);

  std::function<void(const PacketBytes&)> on_sent;
  std::function<void(int vl, const PacketBytes&)> on_delivered;
  bool sending = false;

  /// Sets the port's inputs for its next edge.
  void drive();

  [[nodiscard]] std::uint64_t unsent() const { return traffic_->remaining(); }
  [[nodiscard]] bool all_sent() const;
  void stop_stalling();

 private:
  void manage_port();
  void fill_source();
  /// Whether the port maps a packet's SL to its VL. If not, this starts to see to it.
  bool map_sl(const link::Lrh& lrh);
  void send();
  void receive();

  PortPair::Port& port_;
  int vls_;
  int slots_;
  std::unique_ptr<Traffic> traffic_;
  Random random_;
  double stalled_share_;

  std::array<std::uint8_t, 16> sl_to_vl_{};
  std::optional<PacketBytes> waiting_;
  PacketSource source_;
  int queued_slots_ = 0;
  std::vector<PacketSink> sinks_;
  std::uint16_t stalled_ = 0;
};

}  // namespace lemni::cosim
