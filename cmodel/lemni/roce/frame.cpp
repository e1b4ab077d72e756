#include "lemni/roce/frame.hpp"

#include <algorithm>
#include <array>

#include "lemni/link/crc.hpp"

namespace lemni::roce {
namespace {

using link::kWireBytes;
using View = std::span<const std::uint8_t>;

constexpr std::size_t kUdpPortsBytes = 4;
constexpr std::size_t kMaskedBthBytes = 8;

constexpr std::size_t network_bytes(Carries carries) {
  if (carries == Carries::roce_v1) return kWireBytes<link::Grh>;
  return (carries == Carries::ipv4 ? kWireBytes<Ipv4> : kWireBytes<link::Grh>)+kWireBytes<Udp>;
}

// The one header that is no whole number of words, and so is beyond link::decode().
Ethernet decode_ethernet(View bytes) {
  Ethernet header;
  const std::uint8_t* next = bytes.data();
  Ethernet::describe(header, [&]<class Field>(const char*, unsigned bits, Field& field) {
    std::uint64_t number = 0;
    for (; bits != 0; bits -= 8) number = number << 8 | *next++;
    field = link::from_number<Field>(number);
  });
  return header;
}

void append_ethernet(const Ethernet& header, Bytes& bytes) {
  Ethernet::describe(header, [&](const char*, unsigned bits, const auto& field) {
    for (; bits != 0; bits -= 8) bytes.push_back(link::to_number(field) >> (bits - 8));
  });
}

template <class H>
void append(const H& header, Bytes& bytes) {
  bytes.resize(bytes.size() + kWireBytes<H>);
  link::encode(header, std::span(bytes).last(kWireBytes<H>));
}

void append_network(const Frame& frame, Bytes& bytes) {
  if (frame.carries == Carries::ipv4) {
    append(frame.ipv4, bytes);
  } else {
    append(frame.grh, bytes);
  }
  if (frame.is_roce_v2()) append(frame.udp, bytes);
}

std::uint16_t ones_complement_sum(const Ipv4& header) {
  std::array<std::uint8_t, kWireBytes<Ipv4>> bytes{};
  link::encode(header, bytes);
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < bytes.size(); i += 2) sum += bytes[i] << 8 | bytes[i + 1];
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  return sum;
}

void fill_checksum(Ipv4& header) {
  header.checksum = 0;
  header.checksum = ~ones_complement_sum(header);
}

std::uint32_t icrc_of(Carries carries, View covered) {
  static const std::array kMasks{icrc_mask(Carries::roce_v1), icrc_mask(Carries::ipv4),
                                 icrc_mask(Carries::ipv6)};
  const Bytes& mask = kMasks.at(static_cast<int>(carries) - static_cast<int>(Carries::roce_v1));
  std::array<std::uint8_t, network_bytes(Carries::ipv6) + kMaskedBthBytes> head{};
  for (std::size_t i = 0; i < mask.size(); ++i) head[i] = covered[i] | mask[i];
  const std::uint32_t state = link::kIcrcTables.advance(icrc_start(), {head.data(), mask.size()});
  return ~link::kIcrcTables.advance(state, covered.subspan(mask.size()));
}

// A frame counts as RoCEv2 from its UDP port on, which is always within the first 64 bytes.
bool reads_udp(View bytes, std::size_t at, Udp& udp) {
  if (bytes.size() < at + kUdpPortsBytes) return false;
  std::array<std::uint8_t, kWireBytes<Udp>> present{};
  std::copy_n(&bytes[at], std::min(present.size(), bytes.size() - at), present.begin());
  link::decode(present, udp);
  return udp.destination_port == kUdpPort;
}

Carries read_network(std::uint16_t type, View bytes, Frame& frame) {
  if (type == kTypeIpv4 && reads_udp(bytes, kWireBytes<Ipv4>, frame.udp)) {
    const Ipv4& ip = frame.ipv4 = link::decode<Ipv4>(bytes);
    const bool plain = ip.version == 4 && ip.ihl == 5 && ip.protocol == kProtocolUdp;
    if (plain && !ip.more_fragments && ip.fragment_offset == 0) return Carries::ipv4;
  } else if (type == kTypeIpv6 && reads_udp(bytes, kWireBytes<link::Grh>, frame.udp)) {
    link::decode(bytes, frame.grh);
    if (frame.grh.ip_ver == 6 && frame.grh.nxt_hdr == kProtocolUdp) return Carries::ipv6;
  } else if (type == kTypeRoceV1 && bytes.size() >= kWireBytes<link::Grh>) {
    link::decode(bytes, frame.grh);
    return Carries::roce_v1;
  } else if (type == kTypeControl && !frame.vlan && bytes.size() >= kWireBytes<Pause>) {
    link::decode(bytes, frame.pause);
    if (frame.ethernet.destination == kPauseMac && frame.pause.opcode == Pause{}.opcode) {
      return Carries::pause;
    }
  }
  return Carries::other;
}

/// `bytes` start at the network header, and were `room` long on the wire.
const char* find_transport(View bytes, std::size_t room, Frame& frame) {
  const std::size_t headers = network_bytes(frame.carries);
  const std::size_t claimed = frame.carries == Carries::ipv4
                                  ? frame.ipv4.total_length
                                  : kWireBytes<link::Grh> + frame.grh.pay_len;
  if (claimed > room) return "shorter than its IP header or GRH says";
  if (claimed < headers + kMinTransportBytes) return "no room for a BTH and an ICRC";
  if (claimed > headers + kMaxTransportBytes) return "longer than any MTU allows";
  if (claimed % 4 != 0) return "not a whole number of words";
  frame.transport_bytes = claimed - headers;
  if (bytes.size() < headers) return nullptr;
  if (frame.is_roce_v2() && frame.udp.length != kWireBytes<Udp> + frame.transport_bytes) {
    return "the UDP length disagrees with the IP header";
  }
  frame.network = bytes.first(headers);
  frame.transport = bytes.first(std::min(claimed, bytes.size())).subspan(headers);
  return nullptr;
}

}  // namespace

Ip Frame::source() const { return carries == Carries::ipv4 ? mapped(ipv4.source) : grh.sgid; }
Ip Frame::destination() const {
  return carries == Carries::ipv4 ? mapped(ipv4.destination) : grh.dgid;
}

Frame parse(View bytes, std::size_t wire_length) {
  const std::size_t cut_off = std::max(wire_length, bytes.size()) - bytes.size();
  Frame frame;
  if (bytes.size() < kWireBytes<Ethernet>) return frame;
  frame.ethernet = decode_ethernet(bytes);
  bytes = bytes.subspan(kWireBytes<Ethernet>);
  if (frame.ethernet.ether_type == kTypeVlan && bytes.size() >= kWireBytes<Vlan>) {
    frame.vlan = link::decode<Vlan>(bytes);
    bytes = bytes.subspan(kWireBytes<Vlan>);
  }
  parse_network(frame.vlan ? frame.vlan->ether_type : frame.ethernet.ether_type, bytes, cut_off,
                frame);
  return frame;
}

void parse_network(std::uint16_t type, View bytes, std::size_t cut_off, Frame& frame) {
  frame.carries = read_network(type, bytes, frame);
  if (frame.is_roce()) frame.malformed = find_transport(bytes, bytes.size() + cut_off, frame);
}

bool has_good_icrc(const Frame& frame) {
  const View icrc = frame.transport.last(link::kIcrcBytes);
  return icrc_of(frame.carries, {frame.network.data(), icrc.data()}) ==
         link::load_crc<std::uint32_t>(icrc);
}

bool has_good_checksum(const Frame& frame) {
  return frame.carries != Carries::ipv4 || ones_complement_sum(frame.ipv4) == 0xffff;
}

void build(Frame headers, View transport, Bytes& bytes) {
  const Carries carries = headers.carries;
  const std::size_t total = network_bytes(carries) + transport.size() + link::kIcrcBytes;
  const std::uint16_t type = carries == Carries::ipv4   ? kTypeIpv4
                             : carries == Carries::ipv6 ? kTypeIpv6
                                                        : kTypeRoceV1;
  headers.ethernet.ether_type = headers.vlan ? kTypeVlan : type;
  if (headers.vlan) headers.vlan->ether_type = type;
  headers.ipv4.total_length = total;
  fill_checksum(headers.ipv4);
  headers.grh.pay_len = total - kWireBytes<link::Grh>;
  if (carries == Carries::ipv6) headers.grh.nxt_hdr = kProtocolUdp;
  headers.udp.length = kWireBytes<Udp> + transport.size() + link::kIcrcBytes;

  bytes.clear();
  bytes.reserve(kWireBytes<Ethernet> + kWireBytes<Vlan> + total);
  append_ethernet(headers.ethernet, bytes);
  if (headers.vlan) append(*headers.vlan, bytes);
  const std::size_t start = bytes.size();
  append_network(headers, bytes);
  bytes.insert(bytes.end(), transport.begin(), transport.end());
  const std::uint32_t icrc = icrc_of(carries, std::span(bytes).subspan(start));
  bytes.resize(start + total);
  link::store_crc(icrc, std::span(bytes).last(link::kIcrcBytes));
  bytes.resize(std::max(bytes.size(), kMinFrameBytes));
}

Bytes build_pause(Mac source, const Pause& pause) {
  Bytes bytes;
  append_ethernet({kPauseMac, source, kTypeControl}, bytes);
  append(pause, bytes);
  bytes.resize(kMinFrameBytes);
  return bytes;
}

bool mark_congestion(std::span<std::uint8_t> bytes) {
  Frame frame = parse(bytes);
  if (!frame.is_roce_v2() || frame.network.empty() || frame.ecn() == Ecn::incapable) return false;
  const auto header = bytes.subspan(frame.network.data() - bytes.data());
  constexpr auto kMark = static_cast<std::uint8_t>(Ecn::congested);
  if (frame.carries == Carries::ipv4) {
    frame.ipv4.tos |= kMark;
    fill_checksum(frame.ipv4);
    link::encode(frame.ipv4, header);
  } else {
    frame.grh.tclass |= kMark;
    link::encode(frame.grh, header);
  }
  return true;
}

Bytes icrc_mask(Carries carries) {
  const auto global = std::span(link::icrc_mask(link::Lnh::global)).subspan(kWireBytes<link::Lrh>);
  const Frame ones{.carries = carries,
                   .ipv4 = {.version = 0,
                            .ihl = 0,
                            .tos = 0xff,
                            .dont_fragment = false,
                            .ttl = 0xff,
                            .protocol = 0,
                            .checksum = 0xffff},
                   .grh = link::decode<link::Grh>(global),
                   .udp = {.destination_port = 0, .checksum = 0xffff}};
  Bytes mask;
  append_network(ones, mask);
  mask.insert(mask.end(), global.end() - kMaskedBthBytes, global.end());
  return mask;
}

std::uint32_t icrc_start() {
  return link::kIcrcTables.advance<kWireBytes<link::Lrh>>(link::kIcrcCode.ones(), ~0ULL);
}

}  // namespace lemni::roce
