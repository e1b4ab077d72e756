// Twins of one lane of the 64B/66B coding sublayer without Reed-Solomon FEC.
#pragma once

#include "lemni/common/twin/fifo_twin.hpp"
#include "lemni/fec/twin/fire_decoder_twin.hpp"
#include "lemni/fec/twin/fire_encoder_twin.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/twin/block_lock_twin.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"

namespace lemni::phy {

/// Twin of ib_block_scrambler.
class BlockScramblerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    BlockBeat blocks;
  } in;
  struct Outputs {
    bool valid = false;
    BlockBeat blocks;
  } out;

  BlockScramblerTwin(int blocks, bool descramble)
      : blocks_(blocks), scrambler_(64 * blocks, descramble) {}

  void clock();
  void pins(Pins& pins);

 private:
  int blocks_;
  ScramblerTwin scrambler_;
};

/// Twin of ib_block_lane_tx.
class BlockLaneTxTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    BlockBeat blocks;
    bool request = false;
  } in;
  struct Outputs {
    bool room = true;
    bool valid = false;
    LaneWord word;
  } out;

  explicit BlockLaneTxTwin(const BlockPcsFormat& format);

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  bool fire_;
  BlockScramblerTwin scrambler_;
  fec::FireEncoderTwin encoder_;
  FifoTwin<BlockBeat> queue_;
  GearboxTwin<BlockBeat::kSize, kMaxSerdesBits> gearbox_;
};

/// Twin of ib_block_lane_rx.
class BlockLaneRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    LaneWord word;
  } in;
  struct Outputs {
    bool slip = false;
    bool locked = false;
    bool peer_locked = false;
    bool valid = false;
    bool first = false;
    BlockBeat blocks;
    bool bad_header = false;
    bool corrected = false;
    bool uncorrectable = false;
  } out;

  explicit BlockLaneRxTwin(const BlockPcsFormat& format);

  void clock();
  void pins(Pins& pins);

 private:
  void clock_fire();
  void clock_block_lock();

  bool fire_;
  FifoTwin<LaneWord> queue_;
  GearboxTwin<kMaxSerdesBits, BlockBeat::kSize> gearbox_;
  bool line_valid_ = false;
  BlockBeat line_;
  fec::FireDecoderTwin decoder_;
  FireLockTwin fire_lock_;
  BlockLockTwin block_lock_;
  BlockScramblerTwin descrambler_;
  BlockMarkerLockTwin markers_;
};

}  // namespace lemni::phy
