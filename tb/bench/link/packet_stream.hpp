// Packets to and from the AXI4-Stream beats of a port.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/link/beat.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::cosim {

/// A whole packet, LRH to VCRC.
using PacketBytes = std::vector<std::uint8_t>;

enum class Packing {
  dense,  ///< Each packet starts in the slot after the one before.
  plain,  ///< One packet a frame, from byte 0.
};

class PacketSource {
 public:
  PacketSource(int bytes, Packing packing) : slots_(bytes / 8), packing_(packing) {}

  /// Its size is two more than a multiple of four.
  void push(PacketBytes packet);
  /// The packets of which some part is not yet in a beat.
  [[nodiscard]] std::size_t queued() const { return packets_.size(); }
  [[nodiscard]] bool idle() const { return packets_.empty() && !beat_.valid; }

  /// What to drive in this cycle. A valid beat stays the same until pop().
  const link::Beat& beat();
  /// Call it when the beat was taken.
  void pop() { beat_.valid = false; }

 private:
  int slots_;
  Packing packing_;
  std::deque<PacketBytes> packets_;
  std::size_t offset_ = 0;
  link::Beat beat_;
};

class PacketSink {
 public:
  explicit PacketSink(int bytes) : slots_(bytes / 8) {}

  /// Takes a beat that was transferred. Throws std::runtime_error if its tkeep or tlast breaks the
  /// rules of a packed stream.
  void take(const link::Beat& beat);
  /// The oldest whole packet that was not yet returned.
  std::optional<PacketBytes> pop();
  [[nodiscard]] bool in_packet() const { return !open_.empty(); }

 private:
  int slots_;
  PacketBytes open_;
  std::deque<PacketBytes> packets_;
};

/// `open` carries from beat to beat whether a packet goes on.
link::SlotWord to_slots(const link::Beat& beat, int slots, bool& open);

}  // namespace lemni::cosim
