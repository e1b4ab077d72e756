#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "lemni/link/beat.hpp"
#include "lemni/link/header_bits.hpp"
#include "lemni/link/packet.hpp"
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
    std::array<std::uint8_t, kMaxGroups> header_bytes{};
    std::array<std::uint16_t, kMaxGroups> payload_bytes{};
    /// Last, to leave no padding at the end: see -mno-align-stringops in CMakeLists.txt.
    std::array<HeaderBits, kMaxGroups> headers{};
  } out;

  explicit ParserTwin(int bytes)
      : slots_(bytes / 8), window_(1 + (kSight - 1 + slots_ - 1) / slots_) {}

  /// Cycles from a word to its result, if no gap falls inside a packet.
  int latency() const { return static_cast<int>(window_.size()) + 3; }
  void clock() {
    Outputs results;
    if (in.word.valid || !open_) {
      std::shift_left(window_.begin(), window_.end(), 1);
      window_.back() = in.word.valid ? in.word : SlotWord{};
      open_ = ((window_.back().keep & ~window_.back().last) >> (slots_ - 1) & 1) != 0;
      results.word = window_.front();
      for (int s = 0; s < slots_; ++s) {
        const SlotMask rest_of_group = low_mask(kGroupSlots - s % kGroupSlots);
        if ((results.word.first >> s & rest_of_group) == 1) describe_packet(s, results);
      }
    }
    out = delay_.shift(results);
    if (in.rst) {
      std::fill(window_.begin(), window_.end(), SlotWord{});
      open_ = false;
      delay_.clear();
      out = {};
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    input_pins(pins, in.word);
    output_pins(pins, out.word);
    pins.output("malformed_o", out.malformed);
    pins.output("parsed_o", out.parsed);
    const auto if_parsed = [&](int bits) {
      return PinOptions{.element_bits = bits, .elements = &out.parsed};
    };
    pins.output("present_o", out.present, if_parsed(kHeaderCount));
    pins.output("headers_o", out.headers, if_parsed(HeaderBits::kSize));
    pins.output("header_bytes_o", out.header_bytes, if_parsed(7));
    pins.output("payload_bytes_o", out.payload_bytes, if_parsed(13));
  }

 private:
  /// Slots that hold the longest headers, the pad and the CRCs.
  static constexpr int kSight = (kMaxHeaderBytes + 3 + kIcrcBytes + kVcrcBytes + 7) / 8;

  void describe_packet(int start, Outputs& results) const {
    std::array<std::uint8_t, 8 * kSight> bytes{};
    std::size_t seen = 0;
    for (int at = start; seen < bytes.size() && seen % 8 == 0; ++at) {
      const SlotWord& word = window_[at / slots_];
      const SlotMask slot = 1u << at % slots_;
      if (!(word.keep & slot) || (at != start && word.first & slot)) break;
      std::memcpy(&bytes[seen], &word.data[at % slots_], 8);
      seen += !(word.last & slot) ? 8 : word.six & slot ? 6 : 2;
    }

    const Packet packet = parse(std::span(bytes).first(seen));
    const Lrh& lrh = packet.headers.lrh;
    const std::size_t header_bytes = wire_bytes(headers_of(packet.headers));
    const std::size_t overhead = header_bytes + packet.headers.bth.pad_cnt + crc_bytes(lrh.lnh);
    const int group = start / kGroupSlots;
    if (std::min(seen, packet_bytes(lrh.pkt_len)) < overhead ||
        lrh.pkt_len < min_pkt_len(lrh.lnh)) {
      results.malformed |= 1u << group;
      return;
    }
    results.parsed |= 1u << group;
    results.present[group] = packet.present.bits;
    results.headers[group] = to_bits(packet.headers, packet.present);
    results.header_bytes[group] = static_cast<std::uint8_t>(header_bytes);
    results.payload_bytes[group] = static_cast<std::uint16_t>(packet_bytes(lrh.pkt_len) - overhead);
  }

  int slots_;
  std::vector<SlotWord> window_;  // oldest first
  bool open_ = false;
  DelayLine<Outputs> delay_{4};
};

}  // namespace lemni::link
