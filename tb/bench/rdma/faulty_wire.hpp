// Loses, repeats and reorders the packets between a network's sides.
#pragma once

#include <cstdint>
#include <list>
#include <vector>

#include "lemni/common/random.hpp"
#include "tb/bench/rdma/network.hpp"

namespace lemni::rdma {

/// The chance of each, for each packet.
struct WireFaults {
  double loss = 0;
  double repeat = 0;   ///< A copy comes up to 8 packets later.
  double reorder = 0;  ///< Up to 8 later packets pass it.

  [[nodiscard]] bool any() const { return loss > 0 || repeat > 0 || reorder > 0; }
};

/// It takes the network's `wire` for as long as it lives.
class FaultyWire {
 public:
  FaultyWire(Network& network, WireFaults faults, std::uint64_t seed)
      : network_(network), faults_(faults), random_(seed), delayed_(network.sides()) {
    network_.wire = [this](int side, Bytes packet) {
      if (const auto to = network_.destination(side, packet)) carry(*to, std::move(packet));
    };
  }
  FaultyWire(const FaultyWire&) = delete;
  FaultyWire& operator=(const FaultyWire&) = delete;
  ~FaultyWire() { network_.wire = nullptr; }

  std::uint64_t lost = 0, repeated = 0, reordered = 0;

 private:
  struct Delayed {
    int packets_to_wait;
    Bytes packet;
  };

  void carry(int to, Bytes packet) {
    std::list<Delayed>& delayed = delayed_[to];
    if (random_.chance(faults_.repeat)) {
      ++repeated;
      delayed.push_back({random_.between(0, 8), packet});
    }
    if (random_.chance(faults_.loss)) {
      ++lost;
    } else if (random_.chance(faults_.reorder)) {
      ++reordered;
      delayed.push_back({random_.between(1, 8), std::move(packet)});
    } else {
      network_.deliver(to, std::move(packet));
    }
    for (Delayed& late : delayed) {
      if (late.packets_to_wait-- == 0) network_.deliver(to, std::move(late.packet));
    }
    delayed.remove_if([](const Delayed& late) { return late.packets_to_wait < 0; });
  }

  Network& network_;
  WireFaults faults_;
  Random random_;
  std::vector<std::list<Delayed>> delayed_;
};

}  // namespace lemni::rdma
