#include "tb/bench/link/scoreboard.hpp"

#include <algorithm>
#include <numeric>

#include "lemni/link/codec.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::cosim {
namespace {

std::size_t frame_bytes(const PacketBytes& packet) { return (packet.size() + 2 + 7) / 8 * 8; }

}  // namespace

void Scoreboard::sent(const PacketBytes& packet, double seconds) {
  if (totals_.sent++ == 0) first_sent_ = seconds;
  in_flight_[link::decode<link::Lrh>(packet).vl.value].push_back({packet, seconds});
}

void Scoreboard::delivered(int vl, const PacketBytes& packet, double seconds) {
  auto& queue = in_flight_[vl];
  const auto match = std::ranges::find(queue, packet, &InFlight::bytes);
  if (match == queue.end()) {
    ++totals_.corrupt;
    return;
  }
  const double latency = seconds - match->since;
  queue.erase(queue.begin(), match + 1);
  ++totals_.delivered;
  totals_.payload_bytes += link::parse(packet).payload.size();
  totals_.frame_bytes[vl] += frame_bytes(packet);
  totals_.least_latency = std::min(totals_.least_latency, latency);
  totals_.most_latency = std::max(totals_.most_latency, latency);
  totals_.summed_latency += latency;
  last_delivered_ = seconds;
}

double Scoreboard::goodput() const {
  return totals_.delivered == 0 ? 0 : 8.0 * totals_.payload_bytes / (last_delivered_ - first_sent_);
}

double Scoreboard::goodput_limit(double frame_rate) const {
  if (totals_.delivered == 0) return 0;
  return frame_rate * totals_.payload_bytes /
         std::reduce(totals_.frame_bytes.begin(), totals_.frame_bytes.end());
}

}  // namespace lemni::cosim
