#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

/// A slot word with what the delimiters said. Every mask is zero in a word that is not valid.
struct DeframedWord : SlotWord {
  SlotMask broken = 0;  ///< A last slot with no end delimiter.
  SlotMask marked = 0;  ///< A last slot ended by EBP.
  SlotMask flow = 0;    ///< Bytes 0 to 5 are a flow-control packet.
  SlotMask stray = 0;   ///< The next block begins a frame that has no start.
};

/// Twin of ib_deframer: each block that arrives completes the slot of the block before it.
class DeframerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool enable = false;
    phy::FrameWord word;
  } in;
  struct Outputs {
    DeframedWord word;
  } out;

  explicit DeframerTwin(int bytes) : slots_(bytes / 8) {}

  void clock();
  void pins(Pins& pins);

 private:
  void take(int slot, phy::Kind kind, std::uint64_t data);

  int slots_;
  phy::Kind held_kind_ = phy::Kind::idle;
  std::uint64_t held_data_ = 0;
  bool in_packet_ = false;  ///< The held block belongs to a packet.
  SlotMask meaningful_ = 0;
};

}  // namespace lemni::link
