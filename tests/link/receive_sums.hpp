// The user's side of a receive path in a test: every delivered packet, and every event added up.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <vector>

#include "lemni/link/beat.hpp"
#include "lemni/link/events.hpp"
#include "tb/bench/link/packet_stream.hpp"

namespace lemni::link {

struct ReceiveSums {
  std::array<std::uint64_t, kVerdicts> packets{};
  std::uint64_t words = 0;
  std::uint64_t multicast = 0;
  std::uint64_t bad_flow = 0;

  std::uint64_t& operator[](Verdict verdict) { return packets[static_cast<int>(verdict)]; }
  [[nodiscard]] std::uint64_t dropped() const {
    return std::accumulate(packets.begin() + 1, packets.end(), std::uint64_t{0});
  }
  void add(const RxEvents& events) {
    for (int i = 0; i < kVerdicts; ++i) packets[i] += events.packets[i];
    words += events.words;
    multicast += events.multicast;
    bad_flow += events.bad_flow;
  }
};

/// Calls `deliver(stream, packet)` for each packet that this cycle's transfers complete.
inline void take_beats(const ReceiveStreams& streams, unsigned ready,
                       std::vector<cosim::PacketSink>& sinks, auto&& deliver) {
  for (int stream = 0; stream < std::ssize(sinks); ++stream) {
    if (!streams.valid(stream) || !has(ready, stream)) continue;
    sinks[stream].take(streams.beat(stream));
    while (auto packet = sinks[stream].pop()) deliver(stream, std::move(*packet));
  }
}

}  // namespace lemni::link
