// Packets and tables for the tests of the switch.
#pragma once

#include <gmock/gmock.h>

#include <vector>

#include "lemni/link/crc.hpp"
#include "tb/bench/switch/rtl_switch.hpp"
#include "tests/link/sample_packets.hpp"

namespace lemni::switching {

using link::Lid;
using link::Lnh;
using link::Vl;
using test::Bytes;

/// The one build that the quick tests compile. Its shortest lifetime is 32 cycles.
inline constexpr Build kQuickBuild{
    .vls = 2, .lids = 64, .mlids = 8, .groups = 4, .p_keys = 4, .cycles_per_ms = 8000};

/// The LID of whatever lies behind a port.
constexpr Lid lid_at(int port) { return {static_cast<std::uint16_t>(10 + port)}; }

struct Sent {
  Lid dlid;
  std::uint8_t sl = 0;
  std::uint8_t vl = 0;
  std::size_t payload = 0;
  std::uint16_t p_key = 0xffff;
  Lnh lnh = Lnh::local;
  std::uint16_t serial = 0;  ///< Carried as the SLID.

  [[nodiscard]] Bytes bytes() const {
    link::Headers headers;
    headers.lrh = {.vl = {vl}, .sl = sl, .lnh = lnh, .dlid = dlid, .slid = {serial}};
    headers.bth.p_key = p_key;
    Random random(serial);
    return link::build(headers, test::random_bytes(random, payload));
  }
};

inline void set_byte(RegisterBus& bus, const Register& table, Lid lid, unsigned value) {
  const std::uint32_t address = table.at(lid.value / 4);
  const int shift = 8 * (lid.value % 4);
  bus.write(address, (bus.read(address) & ~(0xffU << shift)) | value << shift);
}

/// Routes lid_at(port) to each port, and maps SL n to VL n for the VLs that are built.
inline void route_every_port(RegisterBus& bus) {
  const int ports = static_cast<int>(bus.read(reg("built_ports").address));
  const int vls = static_cast<int>(bus.read(reg("built_vls").address));
  bus.write(reg("linear_top").address, lid_at(ports).value);
  for (int in = 0; in <= ports; ++in) {
    set_byte(bus, reg("linear"), lid_at(in), in);
    for (int out = 0; out <= ports; ++out) {
      for (int sl = 1; sl < vls; ++sl) bus.write(reg("sl_to_vl").at(in, out, sl), sl);
    }
  }
}

inline void run(tb::RtlSwitch& sw, int cycles) {
  for (int i = 0; i < cycles; ++i) sw.cycle();
}

inline void drain(tb::RtlSwitch& sw) {
  for (int i = 0; i < 200'000 && !sw.idle(); ++i) sw.cycle();
  ASSERT_TRUE(sw.idle());
}

inline std::vector<Bytes> departed(tb::RtlSwitch& sw, int port) {
  std::vector<Bytes> packets;
  while (auto departure = sw.pop(port)) packets.push_back(departure->bytes);
  return packets;
}

/// The packet on another VL, with a VCRC that shares no code with the switch's, and its own ICRC.
inline Bytes on_vl(Bytes packet, int vl) {
  packet[0] = vl << 4 | (packet[0] & 15);
  const auto vcrc = test::bitwise_crc(std::span(packet).first(packet.size() - 2), 16, 0xd008);
  packet[packet.size() - 2] = vcrc;
  packet[packet.size() - 1] = vcrc >> 8;
  return packet;
}

}  // namespace lemni::switching
