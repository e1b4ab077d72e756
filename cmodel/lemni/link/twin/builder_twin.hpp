#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "lemni/link/beat.hpp"
#include "lemni/link/header_bits.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/link/twin/crc_twin.hpp"

namespace lemni::link {

/// Twin of ib_builder.
class BuilderTwin {
 public:
  static constexpr int kLatency = 3;

  /// Element g describes the packet that starts in slots 3g to 3g + 2 of `word`.
  struct Inputs {
    bool rst = false;
    SlotWord word;
    std::array<HeaderBits, kMaxGroups> headers{};
    std::array<std::uint16_t, kMaxGroups> payload_bytes{};
  } in;
  struct Outputs {
    SlotWord word;
  } out;

  explicit BuilderTwin(int bytes) : slots_(bytes / 8) {}

  void clock() {
    SlotWord word = in.word;
    for (int s = 0; word.valid && s < slots_; ++s) {
      if (word.first >> s & 1) start_packet(s / kGroupSlots);
      const std::size_t count = std::min<std::size_t>(8, head_bytes_ - written_);
      std::memcpy(&word.data[s], head_.data() + written_, count);
      written_ += count;
    }
    delay_.shift(word);
    if (in.rst) {
      written_ = head_bytes_;
      delay_.clear();
    }
    out.word = delay_.output();
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    input_pins(pins, in.word);
    pins.input("headers_i", in.headers, {.element_bits = HeaderBits::kSize});
    pins.input("payload_bytes_i", in.payload_bytes, {.element_bits = 13});
    output_pins(pins, out.word);
  }

 private:
  void start_packet(int group) {
    Headers headers = from_bits(in.headers[group]);
    fill_lengths(headers, in.payload_bytes[group]);
    head_bytes_ = encode_headers(headers, head_);
    written_ = 0;
  }

  int slots_;
  std::array<std::uint8_t, kMaxHeaderBytes> head_{};
  std::size_t head_bytes_ = 0, written_ = 0;
  DelayLine<SlotWord> delay_{kLatency};
};

}  // namespace lemni::link
