#include "lemni/check/monitor.hpp"

#include <algorithm>

#include "lemni/check/connection_follower.hpp"
#include "lemni/check/link_follower.hpp"
#include "lemni/check/packet_rules.hpp"
#include "lemni/common/error.hpp"

namespace lemni::check {
namespace {

void require_direction(unsigned direction) {
  if (direction >= kDirections)
    throw InputError(fmt::format("direction {} is not 0 to 3", direction));
}

}  // namespace

struct Monitor::State {
  explicit State(Options options) : report{std::move(options)} {}

  Reporter report;
  LinkFollower links;
  ConnectionFollower connections{report};
  link::Packet packet;
};

Monitor::Monitor(Options options) : state_(std::make_unique<State>(std::move(options))) {}
Monitor::~Monitor() = default;

void Monitor::packet(std::span<const std::uint8_t> bytes, const Sighting& sighting,
                     std::size_t wire_length) {
  auto& [report, links, connections, packet] = *state_;
  require_direction(sighting.direction);
  report.now = sighting;
  ++report.summary.packets;
  link::parse(bytes, packet);
  const Framing framing = check_framing(bytes, std::max(wire_length, bytes.size()), packet, report);
  if (framing == Framing::too_short) {
    ++report.summary.too_short;
    connections.miss_packet();
    if (packet.present.has(link::Header::lrh)) return links.data(packet.headers.lrh, report);
  }
  if (framing != Framing::good) {
    links.lose_count(sighting.direction);
    return connections.lose_packet();
  }
  links.data(packet.headers.lrh, report);
  if (link::is_raw(packet.headers.lrh.lnh)) return;
  const int payload = payload_bytes(packet);
  if (!check_fields(packet, payload, report)) return connections.lose_packet();
  connections.packet(packet, payload);
}

void Monitor::damaged(Topic topic, std::string_view reason, const Sighting& sighting) {
  state_->report.now = sighting;
  ++state_->report.summary.packets;
  state_->report(topic, "{}", reason);
  state_->connections.lose_packet();
}

void Monitor::flow_control(std::span<const std::uint8_t> bytes, const Sighting& sighting,
                           std::size_t wire_length) {
  require_direction(sighting.direction);
  state_->report.now = sighting;
  ++state_->report.summary.flow_control;
  constexpr std::size_t kBytes = std::tuple_size_v<link::FlowControlBytes>;
  if (bytes.size() >= kBytes || wire_length < kBytes) {
    return state_->links.flow_control(bytes, state_->report);
  }
  ++state_->report.summary.too_short;
  state_->links.lose_limits(sighting.direction ^ 1);
  state_->links.lose_count(sighting.direction);
}

void Monitor::unreadable() { state_->connections.miss_packet(); }

void Monitor::connect(Endpoint a, Endpoint b, unsigned direction) {
  require_direction(direction);
  state_->connections.connect(a, b, direction);
}

const Summary& Monitor::summary() const { return state_->report.summary; }

}  // namespace lemni::check
