#include "lemni/check/packet_rules.hpp"

#include <bit>

#include "lemni/link/crc.hpp"
#include "lemni/transport/formats.hpp"
#include "lemni/transport/operations.hpp"

namespace lemni::check {
namespace {

using link::Header;
using link::Service;
using transport::Answer;
using transport::OperationKind;

/// Manufacturers' own opcodes, and those that later editions added: FLUSH and ATOMIC WRITE.
constexpr bool is_foreign(std::uint8_t opcode) {
  return opcode >= 0xc0 || opcode == 0x81 || opcode % 32 == 0x1c || opcode % 32 == 0x1d;
}

class FieldCheck {
 public:
  FieldCheck(const link::Packet& packet, int payload, Reporter& report)
      : packet_(packet), h_(packet.headers), payload_(payload), report_(report) {}

  bool run() {
    check_versions();
    check_addresses();
    if (link::is_defined(h_.bth.opcode)) {
      check_payload();
      if (packet_.present.has(Header::reth)) check_rdma_length();
      if (packet_.present.has(Header::aeth)) check_syndrome();
    } else {
      require(is_foreign(h_.bth.opcode), Topic::opcode, "opcode {:#04x} is reserved",
              h_.bth.opcode);
    }
    return fine_;
  }

 private:
  template <class... Args>
  void require(bool rule, Topic topic, fmt::format_string<Args&...> reason, Args... args) {
    if (rule) [[likely]] {
      return;
    }
    report_(topic, reason, args...);
    fine_ = false;
  }

  void check_versions() {
    require(h_.lrh.lver == 0, Topic::version, "LRH.LVer is {}, not 0", h_.lrh.lver);
    require(h_.bth.tver == 0, Topic::version, "BTH.TVer is {}, not 0", h_.bth.tver);
    if (h_.lrh.lnh != link::Lnh::global) return;
    require(h_.grh.ip_ver == 6, Topic::version, "GRH.IPVer is {}, not 6", h_.grh.ip_ver);
    require(h_.grh.nxt_hdr == link::Grh{}.nxt_hdr, Topic::version,
            "GRH.NxtHdr is {:#04x}, not a BTH", h_.grh.nxt_hdr);
    const int rest = 4 * h_.lrh.pkt_len - 48;
    require(h_.grh.pay_len == rest, Topic::packet_length,
            "GRH.PayLen is {}, but {} bytes follow the GRH", h_.grh.pay_len, rest);
  }

  void check_addresses() {
    const link::Lrh& lrh = h_.lrh;
    const bool datagram = transport::service_of(h_.bth.opcode) == Service::ud;
    if (lrh.vl.is_management()) {
      require(datagram && h_.bth.dest_qp == 0 && lrh.lnh == link::Lnh::local &&
                  !lrh.dlid.is_multicast(),
              Topic::management_lane, "VL15 carries only unicast datagrams to QP0, without a GRH");
      return;
    }
    require(h_.bth.dest_qp != 0, Topic::management_lane, "a packet to QP0 is on VL{}, not VL15",
            lrh.vl.value);
    require(lrh.slid.is_unicast(), Topic::address, "SLID {:#x} is not unicast", lrh.slid.value);
    require(lrh.dlid.is_unicast() || lrh.dlid.is_multicast(), Topic::address,
            "DLID {:#x} is not for data", lrh.dlid.value);
    require(!lrh.dlid.is_multicast() ||
                (datagram && h_.bth.dest_qp == 0xffffff && lrh.lnh == link::Lnh::global),
            Topic::multicast, "DLID {:#x} needs a datagram with a GRH, to QP 0xffffff",
            lrh.dlid.value);
  }

  void check_payload() {
    const transport::OperationShape shape = transport::shape_of(h_.bth.opcode);
    if (h_.bth.opcode == link::kCnpOpcode) return;
    if (!shape.has_payload()) {
      require(payload_ == 0, Topic::payload_length,
              "opcode {:#04x} takes no payload, but has {} bytes", h_.bth.opcode, payload_);
    } else if (!shape.last) {
      require(payload_ >= 256 && payload_ <= 4096 && std::has_single_bit(unsigned(payload_)),
              Topic::payload_length, "a First or Middle packet has {} bytes, which is no MTU",
              payload_);
    } else {
      require(payload_ <= 4096, Topic::payload_length, "{} bytes exceed every MTU", payload_);
      require(payload_ > 0 || shape.first, Topic::payload_length, "a Last packet is empty");
    }
  }

  void check_rdma_length() {
    const transport::OperationShape shape = transport::shape_of(h_.bth.opcode);
    const std::uint32_t length = h_.reth.dma_len, carried = payload_;
    require(length <= transport::kMaxMessageBytes, Topic::message_length,
            "RETH.DMALen is {}, more than 2 GB", length);
    require(
        shape.kind != OperationKind::write || (shape.last ? length == carried : length > carried),
        Topic::message_length, "RETH.DMALen is {}, but the WRITE {} has {} bytes", length,
        shape.last ? "Only" : "First", carried);
  }

  void check_syndrome() {
    const std::uint8_t syndrome = h_.aeth.syndrome;
    const Answer answer = transport::answer_of(syndrome);
    const bool known_nak =
        transport::NakCode{transport::code_of(syndrome)} <= transport::NakCode::invalid_rd_request;
    require(answer != Answer::reserved && (answer != Answer::nak || known_nak), Topic::syndrome,
            "AETH.Syndrome {:#04x} is reserved", syndrome);
    require(answer == Answer::ack ||
                transport::shape_of(h_.bth.opcode).kind == OperationKind::acknowledge,
            Topic::syndrome, "a response with data has the NAK syndrome {:#04x}", syndrome);
  }

  const link::Packet& packet_;
  const link::Headers& h_;
  const int payload_;
  Reporter& report_;
  bool fine_ = true;
};

}  // namespace

int payload_bytes(const link::Packet& packet) {
  if (packet.malformed == link::Malformed::no) return static_cast<int>(packet.payload.size());
  const std::size_t overhead = link::wire_bytes(link::headers_of(packet.headers)) +
                               packet.headers.bth.pad_cnt + link::kIcrcBytes;
  return 4 * packet.headers.lrh.pkt_len - static_cast<int>(overhead);
}

Framing check_framing(std::span<const std::uint8_t> bytes, std::size_t wire_length,
                      const link::Packet& packet, Reporter& report) {
  if (bytes.size() < wire_length) {
    if (!packet.present.has(Header::lrh)) return Framing::too_short;
    const std::size_t claimed = link::packet_bytes(packet.headers.lrh.pkt_len);
    if (claimed == wire_length) {
      const bool enough = link::is_raw(packet.headers.lrh.lnh) || packet.present.has(Header::bth);
      return enough ? Framing::good : Framing::too_short;
    }
    report(Topic::packet_length, "{} bytes, but LRH.PktLen says {}", wire_length, claimed);
    return Framing::broken;
  }
  if (packet.malformed != link::Malformed::no) {
    report(Topic::packet_length, "{} bytes: {}", wire_length, link::explain(packet.malformed));
    return Framing::broken;
  }
  const link::CrcVerdict crcs = link::check_crcs(bytes);
  if (!crcs.vcrc_ok) {
    report(Topic::vcrc, "the VCRC is wrong: damaged on this link, or spoiled by a switch");
  } else if (!crcs.icrc_ok) {
    report(Topic::icrc, "the ICRC is wrong under a good VCRC: damaged before this link");
  }
  return crcs.ok() ? Framing::good : Framing::broken;
}

bool check_fields(const link::Packet& packet, int payload, Reporter& report) {
  if (payload >= 0) return FieldCheck(packet, payload, report).run();
  report(Topic::packet_length, "{}", link::explain(link::Malformed::pkt_len_too_small));
  return false;
}

}  // namespace lemni::check
