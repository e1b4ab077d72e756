#include "cmodel/runtime/capture/unwrap.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lemni/common/error.hpp"
#include "lemni/link/codec.hpp"

namespace lemni::capture {
namespace {

using roce::kTypeIpv4;
using roce::kTypeIpv6;

// EtherTypes, which GRE and cooked captures use too.
constexpr std::uint16_t kTypeArp = 0x0806, kTypeEthernet = 0x6558, kTypeLldp = 0x88cc;
constexpr std::uint16_t kTypeServiceVlan = 0x88a8, kTypeOldServiceVlan = 0x9100;
constexpr std::uint16_t kTypeErspan = 0x88be, kTypeErspan3 = 0x22eb;

enum IpProtocol : std::uint8_t {
  kHopByHop = 0,
  kIcmp = 1,
  kIpv4InIp = 4,
  kTcp = 6,
  kIpv6InIp = 41,
  kRouting = 43,
  kFragment = 44,
  kGre = 47,
  kIcmpv6 = 58,
  kDestinationOptions = 60,
};

constexpr unsigned kVxlanPort = 4789, kLinuxVxlanPort = 8472;

/// Each step takes one header off the front, and either sets `type_` to what follows or stops.
class Peeler {
 public:
  Peeler(const Record& record, Unwrapped& found)
      : found_(found), bytes_(record.bytes), cut_off_(record.wire_length - record.bytes.size()) {}

  void run(Kind kind) {
    if (kind == Kind::cooked) cooked(16, 14, 0);
    if (kind == Kind::cooked_v2) cooked(20, 0, number(4, 4));
    if (kind == Kind::ip) bare_ip();
    while (!done_) step();
  }

 private:
  void step() {
    switch (type_) {
      case kTypeEthernet:
        return ethernet();
      case roce::kTypeVlan:
      case kTypeServiceVlan:
      case kTypeOldServiceVlan:
        return vlan();
      case kTypeIpv4:
        return ipv4();
      case kTypeIpv6:
        return ipv6();
      case roce::kTypeRoceV1:
        return is_roce() ? void() : ends_early();
      case kTypeArp:
        return stop("ARP");
      case kTypeLldp:
        return stop("LLDP");
      case roce::kTypeControl:
        return stop("pause");
      default:
        return stop("of another EtherType");
    }
  }

  void cooked(std::size_t size, std::size_t type_at, std::uint32_t interface) {
    type_ = number(type_at, 2);
    if (skip(size)) enter("cooked", interface);
  }

  void bare_ip() { type_ = number(0, 1) >> 4 == 6 ? kTypeIpv6 : kTypeIpv4; }

  void ethernet() {
    found_.frame = roce::parse(bytes_, bytes_.size() + cut_off_);
    found_.has_ethernet = true;
    done_ = found_.frame.is_roce();
    if (done_) return;
    found_.frame.vlan.reset();
    type_ = found_.frame.ethernet.ether_type;
    skip(link::kWireBytes<roce::Ethernet>);
  }

  void vlan() {
    const auto tag = bytes_;
    if (!skip(link::kWireBytes<roce::Vlan>)) return;
    keep_tag_as_wrapper();
    type_ = found_.frame.vlan.emplace(link::decode<roce::Vlan>(tag)).ether_type;
  }

  bool is_roce() {
    roce::parse_network(type_, bytes_, cut_off_, found_.frame);
    return done_ = found_.frame.is_roce();
  }

  void ipv4() {
    if (is_roce()) return;
    const std::size_t header = std::max(20U, 4 * (number(0, 1) & 15));
    const unsigned fragment = number(6, 2), protocol = number(9, 1);
    end_at(number(2, 2));
    if (skip(header) && is_first_fragment(fragment & 0x1fff, fragment & 0x2000)) tunnel(protocol);
  }

  void ipv6() {
    if (is_roce()) return;
    unsigned next = number(6, 1);
    if (number(4, 2) != 0) end_at(40 + number(4, 2));
    if (!skip(40)) return;
    while (next == kHopByHop || next == kRouting || next == kDestinationOptions ||
           next == kFragment) {
      if (next == kFragment && !is_first_fragment(number(2, 2) >> 3, number(2, 2) & 1)) return;
      const std::size_t size = next == kFragment ? 8 : 8 + 8 * number(1, 1);
      next = number(0, 1);
      if (!skip(size)) return;
    }
    tunnel(next);
  }

  bool is_first_fragment(unsigned offset, bool more) {
    if (offset != 0) stop("later IP fragments");
    if (more) lose_end();
    return offset == 0;
  }

  void tunnel(unsigned protocol) {
    switch (protocol) {
      case roce::kProtocolUdp:
        return udp();
      case kGre:
        return gre();
      case kIpv4InIp:
      case kIpv6InIp:
        bare_ip();
        return enter("ip", 0);
      case kTcp:
        return stop("TCP");
      case kIcmp:
      case kIcmpv6:
        return stop("ICMP");
      default:
        return stop("of another IP protocol");
    }
  }

  void udp() {
    if (bytes_.size() < 4) return ends_early();
    const unsigned port = number(2, 2), vni = number(12, 3);
    if (port == roce::kUdpPort) return stop("UDP to port 4791 in fragments or with IP options");
    if (port != kVxlanPort && port != kLinuxVxlanPort) return stop("UDP to another port than 4791");
    type_ = kTypeEthernet;
    if (skip(16)) enter("vxlan", vni);
  }

  // RFC 1701 and RFC 2890.
  void gre() {
    constexpr unsigned kChecksum = 0x8000, kRoutes = 0x4000, kKey = 0x2000, kSequence = 0x1000;
    const unsigned flags = number(0, 2);
    if ((flags & 7) != 0) return stop("GRE of another version");
    type_ = number(2, 2);
    std::size_t size = (flags & (kChecksum | kRoutes)) != 0 ? 8 : 4;
    const std::uint32_t key = (flags & kKey) != 0 ? number(size, 4) : 0;
    size += ((flags & kKey) != 0 ? 4 : 0) + ((flags & kSequence) != 0 ? 4 : 0);
    for (bool more = (flags & kRoutes) != 0; more; size += 4 + number(size + 3, 1)) {
      more = number(size + 3, 1) != 0;
    }
    if (!skip(size)) return;
    if (type_ == kTypeErspan && (flags & kSequence) == 0) return erspan_without_header();
    type_ == kTypeErspan || type_ == kTypeErspan3 ? erspan() : enter("gre", key);
  }

  // Type I cannot say that it truncated a frame.
  void erspan_without_header() {
    lose_end();
    type_ = kTypeEthernet;
    enter("erspan", 0);
  }

  void erspan() {
    constexpr unsigned kTruncated = 0x400, kIpPacket = 2;
    const bool is_type_3 = number(0, 1) >> 4 == 2;
    const unsigned session = number(2, 2), options = is_type_3 ? number(10, 2) : 0;
    if (!skip(!is_type_3 ? 8 : (options & 1) != 0 ? 20 : 12)) return;
    if ((session & kTruncated) != 0) lose_end();
    type_ = kTypeEthernet;
    if ((options >> 10 & 31) == kIpPacket) bare_ip();
    enter("erspan", session & 0x3ff);
  }

  /// Big-endian. Past the end it is 0, and the skip() that follows stops.
  [[nodiscard]] std::uint32_t number(std::size_t at, std::size_t size) const {
    std::uint32_t value = 0;
    if (at + size > bytes_.size()) return value;
    for (const std::uint8_t byte : bytes_.subspan(at, size)) value = value << 8 | byte;
    return value;
  }

  bool skip(std::size_t size) {
    if (size > bytes_.size()) {
      ends_early();
      return false;
    }
    bytes_ = bytes_.subspan(size);
    return true;
  }

  /// Drops padding and the FCS. With segmentation offload, an IP header gives a length of 0.
  void end_at(std::size_t length) {
    if (length == 0 || length > bytes_.size() + cut_off_) return;
    bytes_ = bytes_.first(std::min(length, bytes_.size()));
    cut_off_ = length - bytes_.size();
  }

  /// Any amount may be missing, so the lengths inside are taken at their word.
  void lose_end() { cut_off_ = 1 << 16; }

  void keep_tag_as_wrapper() {
    if (found_.frame.vlan) add({"vlan", found_.frame.vlan->id});
  }

  void enter(std::string_view name, std::uint32_t id) {
    keep_tag_as_wrapper();
    add({name, id});
    found_.frame = {};
    found_.has_ethernet = false;
  }

  void add(const Wrapper& wrapper) {
    if (found_.wrappers.size() == kMostWrappers) {
      throw InputError(fmt::format("a frame is inside more than the limit of {} tags and tunnels",
                                   kMostWrappers));
    }
    found_.wrappers.push_back(wrapper);
  }

  void ends_early() {
    stop(cut_off_ != 0 ? Unwrapped::kCutTooShort : "shorter than their headers");
  }

  void stop(std::string_view what) {
    found_.other = what;
    done_ = true;
  }

  Unwrapped& found_;
  std::span<const std::uint8_t> bytes_;
  std::size_t cut_off_;
  std::uint16_t type_ = kTypeEthernet;
  bool done_ = false;
};

}  // namespace

void unwrap(const Record& record, Unwrapped& found) {
  found.wrappers.clear();
  found.other = {};
  found.has_ethernet = false;
  if (record.kind != Kind::ethernet) found.frame = {};
  Peeler(record, found).run(record.kind);
}

}  // namespace lemni::capture
