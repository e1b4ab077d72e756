#pragma once

#include <array>
#include <memory>
#include <vector>

#include "lemni/phy/coding.hpp"
#include "lemni/phy/twin/block_coder_twin.hpp"
#include "lemni/phy/twin/phy_events.hpp"

namespace lemni::phy {

/// Twin of ib_codings.
class CodingsTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool enable = false;
    Mode mode;
    bool lanes_request = false;
    LaneMask lanes_valid = 0;
  } in;
  struct Outputs {
    bool locked = false;
    bool overdue = false;
    bool tx_request = false;
    FrameWord rx;
    bool lanes_valid = false;
    LaneWords lanes{};
    LaneMask slip = 0;
    CodingEvents events;
  } out;

  explicit CodingsTwin(const PhyShape& shape);
  ~CodingsTwin();

  /// Reads only in.enable, in.mode and in.lanes_request. It must follow each clock().
  void settle();
  /// The wide inputs come by reference: the word from the link layer, and lanes_i.
  void clock(const FrameWord& tx, const LaneWords& lanes);
  void pins(Pins& pins);

 private:
  class Sublayer;
  class SymbolSublayer;
  template <class Tx, class Rx>
  class BlockSublayer;

  PhyShape shape_;
  std::array<std::unique_ptr<Sublayer>, kCodings> sublayers_;
  std::vector<Sublayer*> built_;
  bool has_blocks_ = false;
  BlockEncoderTwin encoder_;
  BlockDecoderTwin decoder_;
  Coding coding_;
  int words_left_ = 0;
};

}  // namespace lemni::phy
