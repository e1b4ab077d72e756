// Packets for tests: real ones, random ones, and their CRCs by means that share nothing with Lemni.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "lemni/common/random.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/link/packet.hpp"
#include "tests/support/environment.hpp"

namespace lemni::test {

using Bytes = std::vector<std::uint8_t>;

inline constexpr const char* kRealCapture = "captures/infiniband-erf.pcap";

inline std::vector<Bytes> real_packets(const std::string& name = kRealCapture) {
  std::vector<Bytes> packets;
  capture::CaptureReader reader(outside_data(name));
  while (const auto record = reader.next())
    packets.emplace_back(record->bytes.begin(), record->bytes.end());
  return packets;
}

inline Bytes random_bytes(Random& random, std::size_t count) {
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.next());
  return bytes;
}

inline link::Headers random_headers(Random& random, link::Lnh lnh, std::uint8_t opcode) {
  link::Headers headers;
  link::Headers::for_each(headers, [&]<class H>(link::Header, H& header) {
    link::decode(random_bytes(random, link::kWireBytes<H>), header);
  });
  headers.lrh.lnh = lnh;
  headers.bth.opcode = opcode;
  return headers;
}

/// A bit at a time, straight from the definition.
inline std::uint32_t bitwise_crc(std::span<const std::uint8_t> bytes, int width,
                                 std::uint32_t reflected) {
  const auto ones = static_cast<std::uint32_t>(low_mask(width));
  std::uint32_t crc = ones;
  for (const std::uint8_t byte : bytes) {
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc ^ byte >> bit) & 1 ? reflected : 0);
  }
  return crc ^ ones;
}

/// The packet with its ICRC from zlib, and its VCRC from bitwise_crc().
inline Bytes with_reference_crcs(Bytes packet) {
  const std::size_t vcrc_at = packet.size() - 2;
  if (packet[1] & 2) {
    Bytes covered(packet.begin(), packet.end() - 6);
    const auto ones = [&](std::size_t at, std::uint8_t bits) {
      if (at < covered.size()) covered[at] |= bits;
    };
    if (packet[1] & 1) {
      for (const std::size_t at : {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 15, 52}) ones(at, 0xff);
      ones(8, 0x0f);
    } else {
      ones(0, 0xf0);
      ones(12, 0xff);
    }
    const uLong icrc = crc32(0, covered.data(), static_cast<uInt>(covered.size()));
    for (int i = 0; i < 4; ++i) packet[vcrc_at - 4 + i] = static_cast<std::uint8_t>(icrc >> 8 * i);
  }
  const std::uint32_t vcrc = bitwise_crc(std::span(packet).first(vcrc_at), 16, 0xd008);
  for (int i = 0; i < 2; ++i) packet[vcrc_at + i] = static_cast<std::uint8_t>(vcrc >> 8 * i);
  return packet;
}

/// Every opcode with and without a GRH, raw packets, runs of the shortest, and every pad count.
inline std::vector<Bytes> assorted_packets(Random& random) {
  using link::Lnh;
  std::vector<Bytes> packets;
  const auto add = [&](Lnh lnh, int opcode, std::size_t payload) {
    packets.push_back(with_reference_crcs(
        link::build(random_headers(random, lnh, opcode), random_bytes(random, payload))));
  };
  for (int opcode = 0; opcode < 256; ++opcode) {
    add(Lnh::local, opcode, opcode % 8);
    add(Lnh::global, opcode, random.below(40));
    add(static_cast<Lnh>(random.below(4)), opcode, opcode);
  }
  for (int i = 0; i < 300; ++i)
    add(random.chance(0.6) ? Lnh::raw_ether_type : Lnh::local, 0, 4 * random.below(2));
  for (const std::size_t mtu : {256, 512, 1024, 2048, 4093, 4096}) add(Lnh::global, 0x4b, mtu);
  return packets;
}

}  // namespace lemni::test
