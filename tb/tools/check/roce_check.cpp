#include "tb/tools/check/roce_check.hpp"

#include "lemni/common/error.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/roce/translate.hpp"

namespace lemni::decode {

std::uint32_t RoceCheck::network_of(const capture::Unwrapped& found) {
  constexpr std::uint32_t kVlans = 4096;
  const std::uint32_t vlan = found.frame.vlan ? found.frame.vlan->id : 0;
  if (found.wrappers.empty()) return vlan;
  ids_.assign(1, vlan);
  for (const capture::Wrapper& wrapper : found.wrappers) ids_.push_back(wrapper.id);
  return networks_.try_emplace(ids_, kVlans + networks_.size()).first->second;
}

link::Lid RoceCheck::lid_of(std::uint32_t network, const roce::Ip& ip) {
  if (roce::is_multicast(ip)) return roce::kGroupLid;
  const link::Lid next{static_cast<std::uint16_t>(lids_.size() + 1)};
  const link::Lid lid = lids_.try_emplace({network, ip}, next).first->second;
  if (!lid.is_unicast())
    throw InputError("the capture has RoCE between more than 49,151 addresses");
  return lid;
}

bool RoceCheck::is_second_sighting(const capture::Unwrapped& found, std::uint64_t time_ns) {
  // The kernel passes a frame between devices in microseconds; a sender's timeout takes longer.
  constexpr std::uint64_t kLongestHandOverNs = 50'000;
  if (found.wrappers.empty() || !found.wrappers.front().names_no_interface()) return false;
  const bool repeats = time_ns - last_time_ns_ <= kLongestHandOverNs && packet_ == last_packet_;
  last_packet_ = packet_;
  last_time_ns_ = time_ns;
  return repeats;
}

void RoceCheck::frame(const capture::Unwrapped& found, const check::Sighting& sighting,
                      check::Monitor& monitor) {
  const roce::Frame& frame = found.frame;
  if (frame.malformed != nullptr) {
    monitor.damaged(check::Topic::packet_length, frame.malformed, sighting);
  } else if (!found.is_cut() && !roce::has_good_icrc(frame)) {
    monitor.damaged(check::Topic::icrc, "the ICRC is wrong", sighting);
  } else {
    const std::uint32_t network = network_of(found);
    const link::Lid to = lid_of(network, frame.destination()),
                    from = lid_of(network, frame.source());
    const std::size_t size = roce::to_packet(frame, to, from, packet_);
    if (packet_.size() == size) link::fill_crcs(packet_);
    if (!is_second_sighting(found, sighting.time_ns)) monitor.packet(packet_, sighting, size);
  }
}

}  // namespace lemni::decode
