#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"
#include "lemni/link/twin/tx_shape.hpp"

namespace lemni::link {

/// Neighbouring slots of a word, on their way to the line.
struct Run {
  std::uint8_t count = 0;  ///< 0 if there is no run.
  std::uint8_t start = 0;
  SlotMask keep = 0;  ///< The run's other slots are idles.
  bool open = false;  ///< Its last frame goes on.
  phy::Kinds kinds{};
  SlotData data{};
};

/// Twin of ib_tx_store, as a part of ib_link_tx. settle() needs `grant` and `flow`.
class TxStoreTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    SlotMask keep = 0, first = 0, last = 0;
    PerSlot<std::uint8_t> vls{};
    phy::FrameWord blocks;  ///< Of the word whose masks came CrcInsertTwin::kLatency earlier.
    std::uint16_t seen = 0;
    std::uint16_t grant = 0;
    bool flow = false;
    std::uint64_t flow_packet = 0;
    bool advance = false;
  } in;
  struct Outputs {
    bool ready = true;
    std::uint16_t room = 0;
    std::uint16_t waiting = 0;
    PerRing<std::uint8_t> blocks{};
    bool grant_ready = true;
    bool idle = true;
    Run run;
  } out;

  explicit TxStoreTwin(const TxShape& shape);

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  static constexpr unsigned kGroups = 32;
  static constexpr unsigned kJobs = 16;
  static constexpr int kFlowControl = -1;

  // Rows and slots are numbered from reset, and wrap only to index the storage.
  using Place = std::uint64_t;

  // The packets of one VL that end in one word, or a flow-control packet.
  struct Group {
    int ring = kFlowControl;
    Place begin = 0, end = 1;  // slots
    SlotMask keep = 1;         // of its last row
    std::uint8_t blocks = 0;
    std::uint64_t flow_packet = 0;
  };
  struct Ring {
    Place read_row = 0, committed_row = 0, tail_row = 0;
    Place packet_begin = 0;
    unsigned ended = 0, seen = 0, granted = 0;
  };
  struct Block {
    phy::Kind kind{};
    std::uint64_t data = 0;
  };
  struct Write {
    SlotMask slots = 0;
    PerSlot<std::uint32_t> at{};
  };

  [[nodiscard]] Place row_of(Place slot) const { return slot >> slot_bits_; }
  [[nodiscard]] int slot_of(Place slot) const { return static_cast<int>(slot) & (slots_ - 1); }
  [[nodiscard]] int rows_of(const Group& group) const;
  [[nodiscard]] std::uint32_t index_of(int ring, Place slot) const;
  [[nodiscard]] const Group& granted_group() const;

  void report_room();
  void read_run();
  void read_row(Group& group);
  void take_word(Write& write);
  void take_slots(int ring, SlotMask slots, Write& write);

  TxShape shape_;
  int slots_, slot_bits_, packet_words_;
  std::vector<Block> storage_;
  DelayLine<Write> writes_;
  std::vector<Ring> rings_;
  std::vector<std::array<Group, kGroups>> groups_;
  std::array<Group, kJobs> jobs_{};
  unsigned jobs_written_ = 0, jobs_done_ = 0;
  int backlog_rows_ = 0;
  bool has_run_ = false;
};

}  // namespace lemni::link
