// Two ib_roce_nics on 100 Gb/s Ethernet.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "lemni/common/random.hpp"
#include "tb/bench/rdma/hosted_network.hpp"
#include "tb/bench/rdma/roce_adapter.hpp"

namespace lemni::rdma {

struct EthernetOptions {
  bool ipv6 = false;
  std::optional<std::uint16_t> vlan{};
  bool pfc = true;     ///< All priorities are lossless.
  double marks = 0;    ///< The chance that a frame gets a congestion mark.
  double damage = 0;   ///< The chance that a frame has a bit wrong. The MAC misses half of these.
  bool dcqcn = false;  ///< Marks are answered with CNPs, which slow their queue pair.
  roce::PortShape port{};

  [[nodiscard]] roce::Ip address(int side) const;
};

/// `tap` sees the transports' packets. `frame_tap`, `wire` and deliver() have frames, pauses too.
class EthernetNetwork final : public HostedNetwork {
 public:
  EthernetNetwork(const RtlOptions& options, const EthernetOptions& ethernet);
  ~EthernetNetwork() override { stop_drivers(); }

  RoceAdapter& adapter(int side) override { return adapters_.at(side); }
  void deliver(int side, Bytes frame) override;
  void cycle() override;

  /// The sums of the two ports' counters that are not zero.
  std::map<std::string, std::uint64_t> counters();

  std::function<void(int side, const Bytes& frame)> frame_tap;

 private:
  struct InFlight {
    std::uint64_t arrives;
    Bytes frame;
    bool marked_bad;
  };

  EthernetOptions ethernet_;
  Random random_;
  std::array<RoceAdapter, 2> adapters_;
  std::array<std::deque<InFlight>, 2> cables_;
  std::uint64_t now_ = 0;
};

}  // namespace lemni::rdma
