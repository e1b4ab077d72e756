#include "lemni/check/link_follower.hpp"

#include <algorithm>

#include "lemni/link/packet.hpp"
#include "lemni/link/transmit_rules.hpp"

namespace lemni::check {

void LinkFollower::flow_control(std::span<const std::uint8_t> bytes, Reporter& report) {
  constexpr std::size_t kBytes = std::tuple_size_v<link::FlowControlBytes>;
  constexpr unsigned kInit = 1;
  if (bytes.size() < kBytes) {
    return report(Topic::packet_length, "a flow-control packet of {} bytes", bytes.size());
  }
  const unsigned direction = report.now.direction;
  const auto packet = link::parse_flow_control(bytes.first<kBytes>());
  if (!packet) {
    lose_limits(direction ^ 1);
    return report(Topic::lpcrc, "the LPCRC is wrong");
  }
  if (packet->op > kInit || packet->vl.is_management()) {
    return report(Topic::flow_control_fields,
                  "Op {} on VL{}: Op is 0 or 1, and VL15 has no credits", packet->op,
                  packet->vl.value);
  }
  Lane& outward = lanes_[direction][packet->vl.value];
  Lane& inward = lanes_[direction ^ 1][packet->vl.value];
  if (packet->op == kInit) outward = inward = {};
  count_sent(outward, *packet, report);
  raise_limit(inward, packet->fccl, report.now.time_ns);
}

void LinkFollower::count_sent(Lane& lane, const link::FlowControl& packet, Reporter& report) {
  const unsigned unseen = link::credits_left(packet.fctbs, lane.sent.value_or(packet.fctbs));
  if (unseen > 2048 && !report.options.tap_loses_packets) {
    report(Topic::blocks_sent, "FCTBS of VL{} is {}, {} blocks short of those sent",
           packet.vl.value, packet.fctbs, 4096 - unseen);
  } else if (unseen != 0) {
    report(Topic::lost_on_link, "{} blocks on VL{} were sent and did not pass the tap", unseen,
           packet.vl.value);
  }
  lane.sent = packet.fctbs;
}

void LinkFollower::raise_limit(Lane& lane, std::uint16_t fccl, std::uint64_t time_ns) {
  constexpr unsigned kLargest = link::blocks_of(link::max_pkt_len(link::kMaxMtu));
  // A sender may still act on a limit that the receiver has since lowered a little.
  if (lane.limit && link::credits_left(*lane.limit, fccl) < kLargest) return;
  const bool was_short =
      lane.limit && lane.sent && !link::has_credit(*lane.limit, *lane.sent, kLargest);
  if (was_short && lane.grants.size() <= kLargest) lane.grants.push_back({fccl, time_ns});
  lane.limit = fccl;
}

void LinkFollower::data(const link::Lrh& lrh, Reporter& report) {
  if (lrh.vl.is_management()) return;
  Lane& lane = lanes_[report.now.direction][lrh.vl.value];
  if (!lane.sent) return;
  const unsigned blocks = link::blocks_of(lrh.pkt_len);
  if (lane.limit) {
    if (link::has_credit(*lane.limit, *lane.sent, blocks)) {
      explain_wait(lane, lrh.vl, blocks, report);
    } else if (!report.options.tap_loses_packets) {
      report(Topic::credits_overspent, "{} blocks on VL{} take FCTBS from {} past the limit of {}",
             blocks, lrh.vl.value, *lane.sent, *lane.limit);
    }
    lane.grants.assign(1, {*lane.limit, report.now.time_ns});
  }
  lane.sent = (*lane.sent + blocks) % 4096;
}

void LinkFollower::explain_wait(const Lane& lane, link::Vl vl, unsigned blocks, Reporter& report) {
  const auto enough = std::ranges::find_if(lane.grants, [&](const Grant& grant) {
    return link::has_credit(grant.limit, lane.sent.value_or(0), blocks);
  });
  if (enough == lane.grants.begin() || enough == lane.grants.end()) return;
  const std::uint64_t wait = enough->time_ns - std::min(enough->time_ns, lane.grants[0].time_ns);
  report.summary.out_of_credit_ns += wait;
  report(Topic::out_of_credit, "VL{} had no credit for these {} blocks for {} ns", vl.value, blocks,
         wait);
}

void LinkFollower::lose_limits(unsigned direction) {
  for (Lane& lane : lanes_[direction]) lane.limit.reset();
}

void LinkFollower::lose_count(unsigned direction) {
  for (Lane& lane : lanes_[direction]) {
    lane.sent.reset();
    lane.grants.clear();
  }
}

}  // namespace lemni::check
