#include "lemni/phy/twin/codings_twin.hpp"

#include <algorithm>
#include <string>

#include "lemni/common/error.hpp"
#include "lemni/phy/twin/block_pcs_twin.hpp"
#include "lemni/phy/twin/pcs_8b10b_twin.hpp"
#include "lemni/phy/twin/rs_pcs_rx_twin.hpp"
#include "lemni/phy/twin/rs_pcs_tx_twin.hpp"

namespace lemni::phy {
namespace {

CodingEvents events_of(const BlockPcsRxTwin& rx) {
  return {.fire_corrected = rx.out.corrected,
          .fire_uncorrectable = rx.out.uncorrectable,
          .symbol_errors = rx.out.bad_header};
}

CodingEvents events_of(const RsPcsRxTwin& rx) {
  const RsEvents& events = rx.out.events;
  return {events.codeword, events.corrected, events.uncorrectable, events.errors,
          events.lane_errors};
}

}  // namespace

/// One coding sublayer, wired to the CodingsTwin that holds it.
class CodingsTwin::Sublayer {
 public:
  virtual ~Sublayer() = default;
  virtual void settle(const CodingsTwin& outer) = 0;
  virtual void clock(const CodingsTwin& outer, const FrameWord& tx, const LaneWords& lanes) = 0;
  /// Drives the outputs of the outer block, and its block decoder.
  virtual void give(CodingsTwin& outer) const = 0;
  virtual void pins(Pins& pins, const std::string& scope) = 0;

  bool held = true;
};

class CodingsTwin::SymbolSublayer : public Sublayer {
 public:
  explicit SymbolSublayer(const PhyShape& shape)
      : pcs_({shape.bytes, shape.lanes, shape.serdes_bits}) {}

  void settle(const CodingsTwin& outer) override {
    pcs_.in.rst = held;
    pcs_.in.width = lanes(outer.in.mode.width);
    pcs_.in.lanes_request = outer.in.lanes_request;
    pcs_.settle();
  }

  void clock(const CodingsTwin& outer, const FrameWord& tx, const LaneWords& lanes) override {
    pcs_.in.tx = tx;
    pcs_.in.tx.valid &= !held;
    pcs_.in.lanes_valid = held ? 0 : outer.in.lanes_valid;
    if (pcs_.in.lanes_valid != 0) copy_lanes(pcs_.in.lanes, lanes, outer.shape_.lanes);
    pcs_.clock();
  }

  void give(CodingsTwin& outer) const override {
    Outputs& out = outer.out;
    out.locked = pcs_.out.locked;
    out.tx_request = pcs_.out.tx_request;
    out.rx = pcs_.out.rx;
    out.lanes_valid = pcs_.out.lanes_valid;
    if (out.lanes_valid) copy_lanes(out.lanes, pcs_.out.lanes, outer.shape_.lanes);
    out.slip = pcs_.out.slip;
    out.events = {.symbol_errors = pcs_.out.symbol_errors};
  }

  void pins(Pins& pins, const std::string& scope) override {
    pins.block(scope + "g_symbols.u_pcs", pcs_);
  }

 private:
  Pcs8b10bTwin pcs_;
};

template <class Tx, class Rx>
class CodingsTwin::BlockSublayer : public Sublayer {
 public:
  template <class Format>
  BlockSublayer(const Format& format, const char* scope)
      : tx_(format), rx_(format), scope_(scope) {}

  void settle(const CodingsTwin& outer) override {
    tx_.in.rst = rx_.in.rst = held;
    tx_.in.width = rx_.in.width = lanes(outer.in.mode.width);
    tx_.in.lanes_request = outer.in.lanes_request;
    tx_.settle();
    rx_.settle();
  }

  void clock(const CodingsTwin& outer, const FrameWord&, const LaneWords& lanes) override {
    tx_.in.valid = outer.encoder_.out.valid && !held;
    if (tx_.in.valid) {
      tx_.in.headers = outer.encoder_.out.headers;
      tx_.in.payloads = outer.encoder_.out.payloads;
    }
    rx_.in.lanes_valid = held ? 0 : outer.in.lanes_valid;
    if (rx_.in.lanes_valid != 0) copy_lanes(rx_.in.lanes, lanes, outer.shape_.lanes);
    if constexpr (requires { tx_.in.aligned; }) tx_.in.aligned = rx_.out.aligned;
    tx_.clock();
    rx_.clock();
  }

  void give(CodingsTwin& outer) const override {
    Outputs& out = outer.out;
    out.locked = rx_.out.locked;
    out.tx_request = tx_.out.request;
    out.lanes_valid = tx_.out.lanes_valid;
    if (out.lanes_valid) copy_lanes(out.lanes, tx_.out.lanes, outer.shape_.lanes);
    out.slip = rx_.out.slip;
    out.events = events_of(rx_);
    outer.decoder_.in.valid = rx_.out.valid;
    if (!rx_.out.valid) return;
    outer.decoder_.in.headers = rx_.out.headers;
    outer.decoder_.in.payloads = rx_.out.payloads;
  }

  void pins(Pins& pins, const std::string& scope) override {
    pins.block(scope + scope_ + ".u_tx", tx_);
    pins.block(scope + scope_ + ".u_rx", rx_);
  }

 private:
  Tx tx_;
  Rx rx_;
  const char* scope_;
};

CodingsTwin::CodingsTwin(const PhyShape& shape)
    : shape_(shape), encoder_(shape.slots()), decoder_(shape.slots()) {
  const std::vector<Mode> modes = modes_of(shape.abilities);
  if (modes.empty()) throw InputError("the speeds, widths and FECs of this PHY make no mode");
  coding_ = coding_of(modes.front());
  for (const Mode& mode : modes) {
    std::unique_ptr<Sublayer>& sublayer = sublayers_[static_cast<int>(coding_of(mode))];
    if (sublayer) continue;
    has_blocks_ |= !is_8b10b(mode.speed);
    if (is_reed_solomon(mode.fec)) {
      sublayer =
          std::make_unique<BlockSublayer<RsPcsTxTwin, RsPcsRxTwin>>(rs_format(shape, mode), "g_rs");
    } else if (is_8b10b(mode.speed)) {
      sublayer = std::make_unique<SymbolSublayer>(shape);
    } else {
      sublayer = std::make_unique<BlockSublayer<BlockPcsTxTwin, BlockPcsRxTwin>>(
          block_format(shape, mode), "g_block");
    }
    built_.push_back(sublayer.get());
  }
}

CodingsTwin::~CodingsTwin() = default;

void CodingsTwin::settle() {
  for (Sublayer* sublayer : built_) sublayer->settle(*this);
  const Sublayer* chosen = in.enable ? sublayers_[static_cast<int>(coding_)].get() : nullptr;
  decoder_.in.valid = out.rx.valid = false;
  if (coding_ != Coding::code_8b10b && decoder_.out.valid) out.rx = decoder_.out;
  if (chosen != nullptr) return chosen->give(*this);
  out.locked = out.tx_request = out.lanes_valid = false;
  out.slip = 0;
  out.events = {};
}

void CodingsTwin::clock(const FrameWord& tx, const LaneWords& lanes) {
  if (out.lanes_valid && words_left_ > 0) --words_left_;
  if (!in.enable || out.locked) words_left_ = lock_bits(coding_) / shape_.serdes_bits;
  out.overdue = words_left_ == 0;

  for (Sublayer* sublayer : built_) {
    sublayer->clock(*this, tx, lanes);
    sublayer->held =
        in.rst || !in.enable || sublayer != sublayers_[static_cast<int>(coding_)].get();
  }
  if (built_.size() > 1) coding_ = coding_of(in.mode);
  if (!has_blocks_) return;
  decoder_.in.rst = in.rst;
  decoder_.clock();
  encoder_.in = {in.rst, tx.valid, tx.kinds, tx.data};
  encoder_.clock();
}

void CodingsTwin::pins(Pins& pins) {
  if (has_blocks_) pins.block("g_blocks.u_encoder", encoder_);
  for (int index = 0; index < kCodings; ++index) {
    if (!sublayers_[index]) continue;
    sublayers_[index]->pins(pins, "g_coding[" + std::to_string(index) + "].g_built.");
  }
  if (has_blocks_) pins.block("g_blocks.u_decoder", decoder_);
  pins.output("locked_o", out.locked);
  pins.output("overdue_o", out.overdue);
  pins.output("tx_request_o", out.tx_request);
  pins.output("rx_valid_o", out.rx.valid);
  pins.output("rx_kinds_o", out.rx.kinds, {.element_bits = kKindBits, .when = &out.rx.valid});
  pins.output("rx_data_o", out.rx.data, {.when = &out.rx.valid});
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes, {.element_bits = shape_.serdes_bits, .when = &out.lanes_valid});
  pins.output("slip_o", out.slip);
  out.events.pins(pins);
}

}  // namespace lemni::phy
