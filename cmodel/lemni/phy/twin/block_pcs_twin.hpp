// Twins of the 64B/66B coding sublayer without Reed-Solomon FEC.
#pragma once

#include <cstdint>
#include <vector>

#include "lemni/phy/twin/block_lane_twin.hpp"
#include "lemni/phy/twin/deskew_twin.hpp"

namespace lemni::phy {

/// A word of the link, and a beat on every lane, as runs of blocks.
using SlotBlocks = Bits<kMaxSlots * kBlockBits>;
using RoundBlocks = Bits<kMaxLanes * BlockBeat::kSize>;

/// Twin of ib_block_pcs_tx.
class BlockPcsTxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    bool aligned = false;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
    bool lanes_request = false;
  } in;
  struct Outputs {
    bool request = false;
    bool lanes_valid = false;
    LaneWords lanes{};
  } out;

  explicit BlockPcsTxTwin(const BlockPcsFormat& format);

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] int width() const { return width_in_use(format_.widths, in.width); }
  [[nodiscard]] bool in_marker() const { return place_ < BlockPcsFormat::kMarkerBlocks; }
  void deal();

  BlockPcsFormat format_;
  FifoTwin<SlotBlocks> queue_;
  GearboxTwin<SlotBlocks::kSize, RoundBlocks::kSize> gearbox_;
  std::vector<BlockLaneTxTwin> lanes_;
  int owed_ = 0;
  int place_ = 0;
  bool dealt_ = false;
};

/// Twin of ib_block_pcs_rx.
class BlockPcsRxTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 0;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};
  } in;
  struct Outputs {
    LaneMask slip = 0;
    bool aligned = false;
    bool locked = false;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
    LaneMask bad_header = 0;
    LaneMask corrected = 0;
    LaneMask uncorrectable = 0;
  } out;

  explicit BlockPcsRxTwin(const BlockPcsFormat& format);

  void settle() {}
  void clock();
  void pins(Pins& pins);

 private:
  void clock_gearbox(int width);
  void clock_lanes(int width);

  BlockPcsFormat format_;
  std::vector<BlockLaneRxTwin> lanes_;
  DeskewTwin deskew_;
  GearboxTwin<RoundBlocks::kSize, SlotBlocks::kSize> gearbox_;
  LaneMask lanes_locked_ = 0;
  LaneMask peer_lanes_locked_ = 0;
  bool peer_locked_ = false;
  int silence_ = 0;
  bool restart_ = false;
};

}  // namespace lemni::phy
