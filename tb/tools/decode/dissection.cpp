#include "tb/tools/decode/dissection.hpp"

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/roce/translate.hpp"
#include "tb/tools/decode/formats.hpp"

namespace lemni::decode {
namespace {

using capture::Kind;
using link::Malformed;

Verdict verdict(bool ok) { return ok ? Verdict::ok : Verdict::bad; }

// The parser finds every cut packet too short, so the length on the wire has to decide.
Malformed judge_cut_packet(const link::Packet& packet, std::size_t wire_length) {
  if (!packet.present.has(link::Header::lrh)) return Malformed::no;
  const std::size_t claimed = link::packet_bytes(packet.headers.lrh.pkt_len);
  if (wire_length == claimed) return Malformed::no;
  return wire_length < claimed ? Malformed::shorter_than_pkt_len : Malformed::longer_than_pkt_len;
}

void judge_packet(Dissection& dissection) {
  const capture::Record& record = dissection.record;
  link::Packet& packet = dissection.packet;
  link::parse(record.bytes, packet);
  const Malformed malformed =
      record.is_whole() ? packet.malformed : judge_cut_packet(packet, record.wire_length);
  if (malformed != Malformed::no) dissection.malformed = link::explain(malformed);

  dissection.icrc = dissection.vcrc = Verdict::not_checked;
  if (record.is_whole() && malformed == Malformed::no) {
    const link::CrcVerdict crcs = link::check_crcs(record.bytes);
    dissection.icrc = verdict(crcs.icrc_ok);
    dissection.vcrc = verdict(crcs.vcrc_ok);
  }
  if (link::is_raw(packet.headers.lrh.lnh)) dissection.icrc = Verdict::absent;
}

void judge_flow_control(Dissection& dissection) {
  constexpr std::size_t kBytes = std::tuple_size_v<link::FlowControlBytes>;
  const capture::Record& record = dissection.record;
  dissection.lpcrc = Verdict::not_checked;
  if (record.bytes.size() >= link::kWireBytes<link::FlowControl>) {
    dissection.flow_control = link::decode<link::FlowControl>(record.bytes);
  }
  if (record.wire_length < kBytes) {
    dissection.malformed = "shorter than a flow-control packet";
  } else if (record.is_whole()) {
    dissection.lpcrc = verdict(link::parse_flow_control(record.bytes.first<kBytes>()).has_value());
  }
}

// The transport's headers are found by way of the packet that the frame stands for.
void judge_roce(Dissection& dissection, const roce::Frame& frame, roce::Bytes& translated) {
  link::Packet& packet = dissection.packet;
  dissection.icrc = Verdict::not_checked;
  dissection.malformed = frame.malformed;
  if (frame.malformed != nullptr) return;
  roce::to_packet(frame, {}, {}, translated);
  link::parse(translated, packet);
  packet.present.remove(link::Header::lrh);
  if (frame.is_roce_v2()) packet.present.remove(link::Header::grh);
  packet.headers.grh = frame.grh;
  if (packet.present.has(link::Header::bth)) link::decode(frame.transport, packet.headers.bth);

  if (packet.malformed == Malformed::pkt_len_too_small) {
    dissection.malformed = "too short for its headers";
  } else if (!roce::has_good_checksum(frame)) {
    dissection.malformed = "the IPv4 checksum is wrong";
  } else if (frame.transport.size() == frame.transport_bytes) {
    dissection.icrc = verdict(roce::has_good_icrc(frame));
  }
}

[[gnu::noinline]] void judge_frame(Dissection& dissection, FrameSpace& space) {
  capture::unwrap(dissection.record, space.unwrapped);
  const roce::Frame& frame = space.unwrapped.frame;
  dissection.unwrapped = &space.unwrapped;
  dissection.frame = &frame;
  dissection.kind = frame.is_roce()                         ? Kind::packet
                    : frame.carries == roce::Carries::pause ? Kind::flow_control
                                                            : Kind::other;
  if (frame.is_roce()) judge_roce(dissection, frame, space.packet);
}

}  // namespace

std::string_view Dissection::operation() const {
  const std::uint8_t opcode = packet.headers.bth.opcode;
  const bool is_cnp = frame != nullptr && frame->is_roce_v2() && opcode == roce::kCnpOpcode;
  return cached_opcode_name(is_cnp ? link::kCnpOpcode : opcode);
}

Dissection::Dissection(const capture::Record& captured, FrameSpace& space)
    : record(captured), kind(captured.kind) {
  if (record.is_frame()) judge_frame(*this, space);
  if (record.kind == Kind::packet) judge_packet(*this);
  if (record.kind == Kind::flow_control) judge_flow_control(*this);
}

void Totals::add(const Dissection& dissection) {
  const capture::Record& record = dissection.record;
  if (dissection.kind == Kind::other) {
    ++other;
    return;
  }
  ++(dissection.kind == Kind::packet ? packets : flow_control);
  if (dissection.frame != nullptr) ++(dissection.kind == Kind::packet ? roce : pauses);
  icrc_ok += dissection.icrc == Verdict::ok;
  icrc_bad += dissection.icrc == Verdict::bad;
  vcrc_ok += dissection.vcrc == Verdict::ok;
  vcrc_bad += dissection.vcrc == Verdict::bad;
  lpcrc_ok += dissection.lpcrc == Verdict::ok;
  lpcrc_bad += dissection.lpcrc == Verdict::bad;
  malformed += dissection.malformed != nullptr;
  not_checked +=
      dissection.malformed == nullptr &&
      (dissection.frame == nullptr ? !record.is_whole() : dissection.icrc == Verdict::not_checked);
}

}  // namespace lemni::decode
