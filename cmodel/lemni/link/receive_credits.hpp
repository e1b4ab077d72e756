// The receiver's half of flow control. Credits count 64-byte blocks, modulo 4096.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace lemni::link {

inline constexpr int kMaxDataVls = 15;
template <class T>
using PerDataVl = std::array<T, kMaxDataVls>;

/// A packet's size, VCRC included, rounded up to blocks.
constexpr unsigned blocks_of(unsigned pkt_len) { return (4 * pkt_len + 2 + 63) / 64; }

/// The most buffer words that a packet takes for each of its blocks, at any alignment, rounded up
/// to a power of two.
constexpr unsigned words_per_block(int bytes) {
  const unsigned slots = bytes / 8;
  return std::bit_ceil((8 + 2 * (slots - 1)) / slots);
}

/// Enough for one VL to fill the line with the shortest packets over a 250-cycle round trip.
constexpr int default_words(int bytes) { return bytes == 128 ? 4096 : 2048; }

/// Room for a largest packet at any alignment, and at least the depth of one block RAM.
constexpr int default_vl15_words(int bytes, int mtu) {
  return (mtu + 128) / bytes < 512 ? 512 : 1024;
}

/// One VL's ABR, and the FCCL that follows from it.
class ReceiveCredits {
 public:
  void accept(unsigned blocks) { abr_ = (abr_ + blocks) % 4096; }
  /// The peer's count replaces ours, which returns the credits of packets that were lost.
  void overwrite(std::uint16_t fctbs) { abr_ = fctbs; }
  [[nodiscard]] std::uint16_t fccl(unsigned free_blocks) const {
    return (abr_ + std::min(free_blocks, 2048u)) % 4096;
  }

 private:
  unsigned abr_ = 0;
};

}  // namespace lemni::link
