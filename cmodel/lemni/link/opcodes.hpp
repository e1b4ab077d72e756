// Which headers a packet carries, by its LNH and its opcode.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "lemni/link/headers.hpp"

namespace lemni::link {

/// Bits 7:5 of an opcode. DC is Lemni's own, in the range that is left to manufacturers: this file
/// and the tables of opcodes.cpp define its packets, and docs/reference/dynamic.md explains them.
enum class Service : std::uint8_t { rc, uc, rd, ud, cnp, xrc, dc = 7 };

/// Bits 4:0 of an opcode.
enum class Operation : std::uint8_t {
  send_first,
  send_middle,
  send_last,
  send_last_immediate,
  send_only,
  send_only_immediate,
  write_first,
  write_middle,
  write_last,
  write_last_immediate,
  write_only,
  write_only_immediate,
  read_request,
  read_response_first,
  read_response_middle,
  read_response_last,
  read_response_only,
  acknowledge,
  atomic_acknowledge,
  compare_swap,
  fetch_add,
  resync,
  send_last_invalidate,
  send_only_invalidate,
  connect,     ///< DC. The DETH's Q_Key is the access key, and the ImmDt the MSN to start from.
  accept,      ///< DC. The DETH names the responder, and its Q_Key is the connection's token,
  disconnect,  ///< which this and every request of the connection carry there.
};

constexpr std::uint8_t make_opcode(Service service, Operation operation) {
  return static_cast<std::uint8_t>(static_cast<int>(service) << 5 | static_cast<int>(operation));
}
inline constexpr std::uint8_t kCnpOpcode = 0x80;
inline constexpr std::uint8_t kConnectOpcode = make_opcode(Service::dc, Operation::connect);
inline constexpr std::uint8_t kAcceptOpcode = make_opcode(Service::dc, Operation::accept);

struct HeaderSet {
  std::uint16_t bits = 0;  // bit n is Header n

  constexpr HeaderSet() = default;
  constexpr HeaderSet(std::initializer_list<Header> headers) {
    for (const Header header : headers) add(header);
  }
  constexpr void add(Header header) { bits |= 1u << static_cast<int>(header); }
  constexpr void remove(Header header) { bits &= ~(1u << static_cast<int>(header)); }
  constexpr bool has(Header header) const { return (bits >> static_cast<int>(header) & 1) != 0; }
  bool operator==(const HeaderSet&) const = default;
};

/// False for reserved opcodes and other manufacturers', which carry no header after the BTH.
bool is_defined(std::uint8_t opcode);
/// Such as "RC SEND Only"; "reserved" if the opcode is not defined.
std::string opcode_name(std::uint8_t opcode);

/// The headers after the BTH, by opcode.
extern const std::array<HeaderSet, 256> kExtendedHeaders;

/// The opcode is ignored for raw packets.
inline HeaderSet headers_of(Lnh lnh, std::uint8_t opcode) {
  HeaderSet headers = is_raw(lnh) ? HeaderSet{} : kExtendedHeaders[opcode];
  headers.add(Header::lrh);
  if (lnh == Lnh::raw_ether_type) headers.add(Header::rwh);
  if (has_grh(lnh)) headers.add(Header::grh);
  if (!is_raw(lnh)) headers.add(Header::bth);
  return headers;
}
inline HeaderSet headers_of(const Headers& h) { return headers_of(h.lrh.lnh, h.bth.opcode); }

/// The size of these headers together on the wire.
std::size_t wire_bytes(HeaderSet headers);
/// The most that any packet carries: a global atomic request of a reliable datagram.
inline constexpr std::size_t kMaxHeaderBytes = 100;

}  // namespace lemni::link
