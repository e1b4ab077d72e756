// Ports, packets and frames for the tests of RoCE.
#pragma once

#include <string>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/roce/port.hpp"
#include "tests/link/sample_packets.hpp"
#include "tests/support/environment.hpp"

namespace lemni::roce {

using test::random_bytes;

/// The 68 of a connection, and a CNP.
inline std::vector<Bytes> real_v2_frames() {
  std::vector<Bytes> frames = test::real_packets("captures/rocev2-rc-send.pcap");
  frames.push_back(test::real_packets("captures/roce-mellanox.pcap").at(0));
  return frames;
}

/// The two ends of a frame, as they must have been set up.
inline Config sender_of(const Frame& frame) {
  return {.mac = frame.ethernet.source,
          .ecn = true,
          .source_port = frame.udp.source_port,
          .ip_id = frame.ipv4.id};
}
inline Config receiver_of(const Frame& frame) {
  return {frame.ethernet.destination, {frame.destination()}, {1}};
}

constexpr Mac mac_of(int host) { return {0x020000c0ffeeULL + host}; }
constexpr Ip ip_of(int host, bool ipv6) {
  if (!ipv6) return mapped(0x0a010200 + host);
  return {0x20, 1, 0xd, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, static_cast<std::uint8_t>(host)};
}

/// Host n has LID n.
inline Config config_of(int host, std::optional<std::uint16_t> vlan = {}) {
  return {mac_of(host),
          {std::nullopt, ip_of(host, false), std::nullopt, ip_of(host, true)},
          {static_cast<std::uint16_t>(host)},
          vlan,
          true};
}

inline Neighbours first_hosts(std::uint16_t count) {
  Neighbours neighbours;
  for (std::uint16_t host = 1; host <= count; ++host) {
    for (const bool ipv6 : {false, true}) neighbours.add({host}, mac_of(host), ip_of(host, ipv6));
  }
  return neighbours;
}

inline link::Headers headers_between(int from, int to, bool ipv6, std::uint8_t opcode,
                                     Random& random) {
  link::Headers h;
  h.lrh.lnh = link::Lnh::global;
  h.lrh.sl = random.below(8);
  h.lrh.dlid.value = to;
  h.lrh.slid.value = from;
  h.grh.tclass = random.next();
  h.grh.flow_label = random.chance(0.5) ? random.below(1 << 20) : 0;
  h.grh.hop_lmt = random.between(8, 255);
  h.grh.sgid = ip_of(from, ipv6);
  h.grh.dgid = ip_of(to, ipv6);
  h.bth.opcode = opcode;
  h.bth.p_key = random.next();
  h.bth.dest_qp = 2 + random.below(0xfffffd);
  h.bth.psn.value = random.below(1 << 24);
  h.reth.va = h.atomic_eth.va = random.next();
  return h;
}

}  // namespace lemni::roce
