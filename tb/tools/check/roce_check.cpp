#include "tb/tools/check/roce_check.hpp"

#include "lemni/common/error.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/roce/translate.hpp"

namespace lemni::decode {

link::Lid RoceCheck::lid_of(const roce::Frame& frame, const roce::Ip& ip) {
  if (roce::is_multicast(ip)) return roce::kGroupLid;
  const link::Lid next{static_cast<std::uint16_t>(lids_.size() + 1)};
  const link::Lid lid =
      lids_.try_emplace({frame.vlan ? frame.vlan->id : 0, ip}, next).first->second;
  if (!lid.is_unicast())
    throw InputError("the capture has RoCE between more than 49,151 addresses");
  return lid;
}

bool RoceCheck::frame(const capture::Record& record, const check::Sighting& sighting,
                      check::Monitor& monitor) {
  const roce::Frame frame = roce::parse(record.bytes, record.wire_length);
  if (!frame.is_roce()) return false;
  const bool whole = frame.transport.size() == frame.transport_bytes;
  if (frame.malformed != nullptr) {
    monitor.damaged(check::Topic::packet_length, frame.malformed, sighting);
  } else if (whole && !roce::has_good_icrc(frame)) {
    monitor.damaged(check::Topic::icrc, "the ICRC is wrong", sighting);
  } else {
    const link::Lid to = lid_of(frame, frame.destination()), from = lid_of(frame, frame.source());
    const std::size_t size = roce::to_packet(frame, to, from, packet_);
    if (packet_.size() == size) link::fill_crcs(packet_);
    monitor.packet(packet_, sighting, size);
  }
  return true;
}

}  // namespace lemni::decode
