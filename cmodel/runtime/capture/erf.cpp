#include "cmodel/runtime/capture/erf.hpp"

#include <algorithm>
#include <stdexcept>

namespace lemni::capture::erf {
namespace {

// The header opens with the time: little-endian, in seconds with 32 bits after the point.
constexpr std::size_t kTypeAt = 8;
constexpr std::size_t kFlagsAt = 9;
constexpr std::size_t kRecordLengthAt = 10;
constexpr std::size_t kWireLengthAt = 14;

constexpr std::uint8_t kEthernetTypes[] = {2, 11, 16, 20};  // plain, and with colours or hashes
constexpr std::size_t kEthernetPadBytes = 2;
constexpr std::uint8_t kTypePacket = 21;
constexpr std::uint8_t kTypeFlowControl = 25;
constexpr std::uint8_t kLastTrafficType = 29;
constexpr std::uint8_t kTypePad = 48;
constexpr std::uint8_t kExtensionFollows = 0x80;  // in the type, and in each extension's first byte
constexpr std::size_t kExtensionBytes = 8;
constexpr std::uint8_t kDirectionMask = 0x03;
constexpr std::uint8_t kVaryingLength = 0x04;

std::size_t load_length(const std::uint8_t* bytes) { return bytes[0] << 8 | bytes[1]; }

void store_length(std::size_t length, std::uint8_t* bytes) {
  bytes[0] = static_cast<std::uint8_t>(length >> 8);
  bytes[1] = static_cast<std::uint8_t>(length);
}

std::uint64_t load_time_ns(const std::uint8_t* bytes) {
  std::uint64_t time = 0;
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) time |= std::uint64_t{bytes[i]} << 8 * i;
  const std::uint64_t fraction = ((time & 0xffffffff) * kNanosecondsPerSecond + (1u << 31)) >> 32;
  return (time >> 32) * kNanosecondsPerSecond + fraction;
}

void store_time_ns(std::uint64_t time_ns, std::uint8_t* bytes) {
  const std::uint64_t fraction = (time_ns % kNanosecondsPerSecond << 32) / kNanosecondsPerSecond;
  const std::uint64_t time = time_ns / kNanosecondsPerSecond << 32 | fraction;
  for (int i = 0; i < 8; ++i) bytes[i] = static_cast<std::uint8_t>(time >> 8 * i);
}

unsigned type_of(Header header) { return header[kTypeAt] & ~kExtensionFollows; }

Kind kind_of(Header header) {
  if (type_of(header) == kTypePacket) return Kind::packet;
  if (std::ranges::count(kEthernetTypes, type_of(header)) != 0) return Kind::ethernet;
  return type_of(header) == kTypeFlowControl ? Kind::flow_control : Kind::other;
}

}  // namespace

std::size_t record_bytes(Header header) { return load_length(&header[kRecordLengthAt]); }

bool is_plausible(Header header) {
  const unsigned type = type_of(header);
  return (type <= kLastTrafficType || type == kTypePad) && record_bytes(header) >= kHeaderBytes;
}

Record unwrap(std::span<const std::uint8_t> bytes) {
  const Header header = bytes.first<kHeaderBytes>();
  std::size_t start = kHeaderBytes;
  for (bool more = header[kTypeAt] & kExtensionFollows; more && start < bytes.size();) {
    more = bytes[start] & kExtensionFollows;
    start = std::min(start + kExtensionBytes, bytes.size());
  }
  const Kind kind = kind_of(header);
  if (kind == Kind::ethernet) start = std::min(start + kEthernetPadBytes, bytes.size());
  // Taps round the record length up, with or without storing the padding, so it says nothing about
  // where the packet ends.
  const std::size_t wire_length = load_length(&header[kWireLengthAt]);
  return {.kind = kind,
          .bytes = bytes.subspan(start, std::min(wire_length, bytes.size() - start)),
          .wire_length = wire_length,
          .time_ns = load_time_ns(header.data()),
          .direction = unsigned{header[kFlagsAt]} & kDirectionMask};
}

void wrap(const Record& record, std::vector<std::uint8_t>& bytes) {
  const std::size_t total = kHeaderBytes + record.bytes.size();
  if (total > 0xffff || record.direction > kDirectionMask) {
    throw std::invalid_argument("an ERF record holds at most 65,519 bytes and directions 0 to 3");
  }
  bytes.assign(kHeaderBytes, 0);
  store_time_ns(record.time_ns, bytes.data());
  bytes[kTypeAt] = record.kind == Kind::flow_control ? kTypeFlowControl : kTypePacket;
  bytes[kFlagsAt] = static_cast<std::uint8_t>(kVaryingLength | record.direction);
  store_length(total, &bytes[kRecordLengthAt]);
  store_length(record.bytes.size(), &bytes[kWireLengthAt]);
  bytes.insert(bytes.end(), record.bytes.begin(), record.bytes.end());
}

}  // namespace lemni::capture::erf
