// The parameters of ib_link_tx.
#pragma once

#include <array>
#include <bit>

#include "lemni/link/packet.hpp"
#include "lemni/link/vl_arbiter.hpp"

namespace lemni::link {

/// The width of a grant's count of 64-byte blocks in the RTL.
inline constexpr int kGrantBlockBits = 7;

/// The data VLs, and after the last of those that are built, VL15.
template <class T>
using PerRing = std::array<T, 16>;

struct TxShape {
  int bytes = 64;
  int vls = 4;
  int mtu = 4096;
  int words = static_cast<int>(std::bit_ceil(2u * packet_words() + 24));  ///< Of each VL's ring.
  Overdraft overdraft = Overdraft::repaid;
  bool relay = false;  ///< On a switch: packets keep their VL and their CRCs.

  [[nodiscard]] constexpr int slots() const { return bytes / 8; }
  /// The most words that a packet touches, at any alignment.
  [[nodiscard]] constexpr int packet_words() const {
    const int latest_end = bytes - 8 + static_cast<int>(packet_bytes(max_pkt_len(mtu)));
    return (latest_end + bytes - 1) / bytes;
  }
};

}  // namespace lemni::link
