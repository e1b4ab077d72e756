// Twins of the blocks that packets pass through on their way out, as parts of ib_link_tx.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "lemni/common/pins.hpp"
#include "lemni/link/beat.hpp"
#include "lemni/link/slots.hpp"
#include "lemni/link/transmit_rules.hpp"
#include "lemni/link/twin/tx_store_twin.hpp"

namespace lemni::link {

/// Twin of ib_tx_admit.
class TxAdmitTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool flush = false;
    TransmitRules rules;
    Beat beat;
  } in;
  struct Outputs {
    SlotWord word;
    PerSlot<std::uint8_t> vls{};
    std::uint8_t blocks = 0;
    SlotMask dropped = 0;
  } out;

  explicit TxAdmitTwin(int bytes) : slots_(bytes / 8) {}

  void clock();
  void pins(Pins& pins);

 private:
  void begin_packet(std::uint64_t& lrh_slot);
  void take_beat();

  int slots_;
  bool open_ = false;
  bool good_ = false;
  bool carried_ = false;
  Lrh lrh_;
  int bytes_left_ = 0;
};

/// Twin of ib_framer.
class FramerTwin {
 public:
  struct Inputs {
    SlotWord word;
  } in;
  phy::FrameWord out;

  explicit FramerTwin(int bytes) : slots_(bytes / 8) {}

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  int slots_;
  std::uint64_t previous_slot_ = 0;
  SlotMask framed_ = 0;
};

/// Twin of ib_block_packer.
class BlockPackerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool flush = false;
    Run run;
    bool request = false;
  } in;
  struct Outputs {
    bool advance = true;
    phy::FrameWord word;
  } out;

  explicit BlockPackerTwin(int bytes) : slots_(bytes / 8) {}

  void clock();
  void pins(Pins& pins);

 private:
  static constexpr int kWords = 8;
  static constexpr unsigned kCapacity = kWords * kMaxSlots;

  [[nodiscard]] int level() const { return static_cast<int>(written_ - read_); }
  void push(phy::Kind kind, std::uint64_t data);
  void pad_to(int level);

  int slots_;
  std::array<phy::Kind, kCapacity> kinds_{};
  std::array<std::uint64_t, kCapacity> data_{};
  unsigned written_ = 0, read_ = 0;
};

/// What the transmit counters add in one cycle.
struct TxEvents {
  std::uint8_t packets = 0;
  std::uint8_t unicast = 0;
  std::uint8_t multicast = 0;
  std::uint8_t words = 0;
  std::uint16_t discards = 0;
  bool wait = false;

  void pins(Pins& pins, const std::string& prefix = "");
};

/// Twin of ib_tx_events.
class TxEventsTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool flush = false;
    SlotMask admitted = 0;
    SlotMask dropped = 0;
    bool blocked = false;
    phy::FrameWord word;
  } in;
  TxEvents out;

  explicit TxEventsTwin(int bytes) : slots_(bytes / 8) {}

  void clock();
  void pins(Pins& pins) { out.pins(pins); }

 private:
  [[nodiscard]] TxEvents count_word() const;

  int slots_;
  TxEvents counted_;
  int inside_ = 0;
  bool flushed_ = false;
};

}  // namespace lemni::link
