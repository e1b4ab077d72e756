#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "lemni/common/ring_queue.hpp"
#include "lemni/link/beat.hpp"
#include "lemni/link/events.hpp"
#include "lemni/link/framing.hpp"
#include "lemni/link/transmit_rules.hpp"
#include "lemni/link/twin/flow_schedule.hpp"
#include "lemni/link/twin/vl_arbiter_twin.hpp"

namespace lemni::link {

/// Twin of ib_link_tx. Each packet is sealed and framed whole, when its last beat has come. All
/// that follows only counts words and blocks, to tell when the frame leaves.
class LinkTxTwin {
 public:
  /// From the beat that ends a packet to its first block, on an idle line.
  static constexpr int kLatency = 7;

  struct Inputs {
    bool rst = false;
    Beat beat;
    PortState state = PortState::down;
    std::uint16_t operational = 0;
    std::uint8_t mtu = 0;
    std::array<std::uint8_t, 16> sl_to_vl{};
    std::uint8_t high_limit = 0;
    TablePort table;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    bool request = false;
  } in;
  struct Outputs {
    bool ready = true;
    std::uint16_t room = 0;
    ArbitrationEntry table_entry;
    PerDataVl<std::uint16_t> credits{};
    phy::FrameWord word;
    TxEvents events;
  } out;

  explicit LinkTxTwin(const TxShape& shape);

  void clock() { clock(in.beat); }
  /// With a beat that lies elsewhere in the place of `in.beat`.
  void clock(const Beat& beat);
  void pins(Pins& pins);

 private:
  /// Of a slot in a ring, counted from reset. A packet keeps the slots in which it came.
  using Place = std::uint64_t;

  /// What one grant sends: the packets of one VL that end in one beat, or a flow-control packet.
  struct Group {
    Frames frames;
    int ring = 0;
    Place begin = 0, end = 0;  // of what is still to be read
    std::uint8_t credits = 0;
  };
  /// There is one for each data VL, then one for VL15, and last one for flow control.
  struct Ring {
    RingQueue<Group> groups;
    std::size_t offered = 0;  // the number of the next group to go before the scheduler
    Place read_word = 0, closed_words = 0, words = 0;
  };
  /// The blocks that were read from the rings in one cycle.
  struct Run {
    int blocks = 0;
    bool open = false;  // its last frame goes on
  };

  [[nodiscard]] int words_of(const Group& group) const;
  void count_events();
  void report_room();
  void send_word();
  void send_blocks(int slot, int count);
  Run read_run();
  void schedule();
  bool offer_groups();
  void choose();
  void take_beat();
  Group& add_group(int ring, Place begin);
  void close_packet(int ring, Place end, bool joins_group);
  void discard_all();

  TxShape shape_;
  int slots_, slot_bits_, packet_words_;
  unsigned permitted_ = 0;
  bool flush_ = true, flushed_ = false, request_ = false;

  Beat beat_;  // of the cycle before, with the rules that held then
  TransmitRules rules_;
  bool open_ = false, good_ = false;
  Lrh lrh_;
  Place packet_begin_ = 0;
  std::vector<std::uint8_t> packet_;
  std::vector<Ring> rings_;

  VlArbiterTwin arbiter_;
  FlowSchedule flow_;
  unsigned offers_ = 0;  // a bit for each ring
  PerDataVl<std::uint16_t> fctbs_{};
  std::optional<int> chosen_, granted_;  // the ring of this cycle's grant, and of the one before

  RingQueue<Group> line_;    // granted, and not yet sent in full
  std::size_t reading_ = 0;  // the number of the first that is not read in full
  std::size_t sent_ = 0;     // blocks of the front one
  int unread_words_ = 0, unsent_blocks_ = 0;
  Run run_;

  bool blocked_ = false;
  int packets_inside_ = 0;
  TxEvents counted_;
};

}  // namespace lemni::link
