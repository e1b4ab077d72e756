#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/link/header_bits.hpp"
#include "lemni/link/twin/crc_twin.hpp"

namespace lemni::link {

/// Twin of ib_parser.
class ParserTwin {
 public:
  struct Inputs {
    bool rst = false;
    SlotWord word;
  } in;
  /// Bit or element g describes the packet that starts in slots 3g to 3g + 2 of `word`.
  struct Outputs {
    SlotWord word;
    std::uint32_t malformed = 0;
    std::uint32_t parsed = 0;
    std::array<std::uint16_t, kMaxGroups> present{};  ///< HeaderSet::bits
    std::array<HeaderBits, kMaxGroups> headers{};
    std::array<std::uint8_t, kMaxGroups> header_bytes{};
    std::array<std::uint16_t, kMaxGroups> payload_bytes{};
  } out;

  explicit ParserTwin(int bytes);

  /// Cycles from a word to its result, if no gap falls inside a packet.
  int latency() const { return static_cast<int>(window_.size()) + 3; }
  void clock();
  void pins(Pins& pins);

 private:
  void describe_packet(int start, Outputs& results) const;

  int slots_;
  std::vector<SlotWord> window_;  // oldest first
  bool open_ = false;
  DelayLine<Outputs> delay_{4};
};

}  // namespace lemni::link
