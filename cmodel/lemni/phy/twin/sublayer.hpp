// What a coding sublayer sees of the PHY round it.
#pragma once

#include <string>
#include <utility>

#include "lemni/phy/block.hpp"
#include "lemni/phy/coding_events.hpp"

namespace lemni::phy {

struct SublayerInputs {
  int width;
  const FrameWord& frames;  ///< For 8b/10b.
  const BlockWord& blocks;  ///< For the others: the same frames, encoded.
  bool lanes_request;
  LaneMask lanes_valid;
  const LaneWords& lanes;
};

struct SublayerOutputs {
  bool request = false;
  bool lanes_valid = false;
  bool aligned = false;  ///< This end's receiver is, whatever the other's.
  bool locked = false;
  LaneMask slip = 0;
  CodingEvents events;
  const BlockWord* blocks = &kNoBlocks;
  LaneWords lanes{};
  FrameWord frames;
};

class Sublayer {
 public:
  SublayerOutputs out;

  virtual ~Sublayer() = default;
  virtual void clock(const SublayerInputs& in) = 0;
  /// An edge in reset. One is enough.
  virtual void reset() = 0;
  /// Lists the compared blocks inside.
  virtual void pins(Pins& pins) = 0;
};

/// The transmitter is clocked first, so it sees what the receiver showed before the edge.
template <class Transmitter, class Receiver>
class Halves final : public Sublayer {
 public:
  Transmitter tx;
  Receiver rx;

  template <class Format>
  Halves(const Format& format, std::string scope)
      : tx(format, out), rx(format, out), scope_(std::move(scope)) {}

  void clock(const SublayerInputs& in) override {
    tx.clock(in);
    rx.clock(in);
  }
  void reset() override {
    tx.reset();
    rx.reset();
    out = {.blocks = out.blocks};
  }
  void pins(Pins& pins) override {
    pins.block(scope_ + "u_tx", tx);
    pins.block(scope_ + "u_rx", rx);
  }

 private:
  std::string scope_;
};

}  // namespace lemni::phy
