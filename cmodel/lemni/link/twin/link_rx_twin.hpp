#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/common/ring_queue.hpp"
#include "lemni/link/beat.hpp"
#include "lemni/link/events.hpp"
#include "lemni/link/link_shape.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/link/twin/deframer_twin.hpp"

namespace lemni::link {

/// Twin of ib_link_rx. Each packet is judged whole, when its last word has left the deframer. Two
/// cycles later that word enters the buffers, and after one more the counters and the credits.
class LinkRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    PortState state = PortState::down;
    Lid lid{};
    std::uint8_t lmc = 0;
    bool any_dlid = false;
    std::uint8_t mtu = 0;
    std::uint16_t operational = 0;
    phy::FrameWord word;
    std::uint16_t ready = 0;  ///< One bit for each stream.
  } in;
  struct Outputs {
    ReceiveStreams streams;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    bool peer_init = false;
    bool peer_normal = false;
    bool data_packet = false;
    bool watchdog = false;
    RxEvents events{};
  } out;

  explicit LinkRxTwin(const RxShape& shape);

  void clock() { clock(in.word); }
  /// With a word that lies elsewhere in the place of `in.word`.
  void clock(const phy::FrameWord& word);
  void pins(Pins& pins);

 private:
  struct Judgement {
    Verdict verdict{};
    Lrh lrh;
  };
  struct Arrival {
    DeframedWord word;
    std::array<SlotMask, 16> slots_of_vl{};
    PerSlot<Judgement> packets{};  // at their last slots
  };
  /// Holds the words in which a VL has slots, as they came. The last buffer is VL15's.
  struct Buffer {
    RingQueue<SlotWord> words;
    std::size_t capacity = 0;
    std::size_t closed = 0;  // the number after the last word in which a packet ends
    SlotMask shared = 0;     // the open packet's slots in that word, which waits for its verdict
    bool lost = false;       // a word of the open packet found no room
    ReceiveCredits credits;
    unsigned free_blocks = 0;  // as of the cycle before

    void erase_open_packet();
  };

  void judge_word(Arrival& arrival);
  void clock_buffer(int stream, Arrival& arrival);
  void store(Buffer& buffer, Arrival& arrival, SlotMask slots, std::size_t room_ends);
  void count(const Arrival& arrival);
  void hear(std::uint64_t slot);
  void watch(bool has_word);
  void reset();

  RxShape shape_;
  int block_word_bits_;
  DeframerTwin deframer_;
  std::vector<std::uint8_t> packet_;
  Lrh lrh_;
  ReceiveRules rules_;  // as they were when the packet began
  std::array<Arrival, 4> arrivals_;
  unsigned cycle_ = 0;
  std::vector<Buffer> buffers_;
  int watched_words_ = 0;
  std::uint16_t heard_ = 0, silent_ = 0xffff;
};

}  // namespace lemni::link
