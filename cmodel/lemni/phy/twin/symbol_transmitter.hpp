#pragma once

#include <vector>

#include "lemni/phy/flat_queue.hpp"
#include "lemni/phy/set_sender.hpp"
#include "lemni/phy/symbol_stream.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/sublayer.hpp"

namespace lemni::phy {

/// ib_pcs_8b10b_tx: training sets until the link has lock and a little after, and then frames, idle
/// data and skip sets. Frames wait meanwhile.
class SymbolTransmitter {
 public:
  SymbolTransmitter(const SymbolPcsFormat& format, SublayerOutputs& out)
      : format_(format), out_(out), encoders_(format.lanes, Encoder8b10bTwin(format.symbols())) {}

  void clock(const SublayerInputs& in) {
    const bool training = hold_bits_ > 0 || !sets_.between_pairs();
    const bool deals = in.lanes_request && !training && to_columns_.filled();
    encode(training);
    if (deals) deal_columns(in.width);
    if (training && in.lanes_request) {
      sets_.send({.kind = out_.aligned ? SetKind::ts2 : SetKind::ts1}, out_.lanes);
      out_.lanes_valid = true;
      hold_bits_ = std::max(0, hold_bits_ - format_.serdes_bits);
    }

    const int taken = deals ? in.width * format_.symbols() : 0;
    if (to_columns_.clock(taken, word_made_, format_.bytes)) word_made_ = false;
    out_.request = words_owed_ < kMostWordsOwed;
    words_owed_ += out_.request;
    if (!word_made_ && blocks_.size() > 0) {
      const bool used_up =
          framer_.frame(format_, in.width, blocks_.data(), symbols_.extend(format_.bytes));
      blocks_.take(used_up ? format_.slots() : 0);
      words_owed_ -= used_up;
      word_made_ = true;
    }
    for (int slot = 0; in.frames.valid && slot < format_.slots(); ++slot) {
      blocks_.push({in.frames.kinds[slot], in.frames.data[slot]});
    }

    if (deals) since_skip_ = (since_skip_ + format_.symbols()) % kSkipInterval;
    if (deals && since_skip_ == 0) framer_.skip_soon();
    if (!out_.locked) train_again();
  }

  void reset() {
    encode(true);
    train_again();
    sets_.reset();
    blocks_.clear();
    symbols_.clear();
    to_columns_.clear();
    framer_ = {};
    word_made_ = false;
    words_owed_ = 0;
  }

  void pins(Pins& pins) {
    for (int lane = 0; lane < format_.lanes; ++lane) {
      pins.block(indexed("g_lane", lane, "u_encoder"), encoders_[lane]);
    }
  }

 private:
  static constexpr int kHoldBits = 8 * kPairBits;
  static constexpr int kTrainingSkipPeriod = 16;
  static constexpr int kMostWordsOwed = 12;

  void train_again() {
    hold_bits_ = kHoldBits;
    since_skip_ = 0;
  }

  void deal_columns(int width) {
    for (int place = 0; place < format_.symbols(); ++place) {
      std::array<Symbol, kMaxLanes> column;
      column.fill(kSkipRoom);
      std::copy_n(symbols_.take(width), width, column.begin());
      filler_.fill(column);
      for (int lane = 0; Encoder8b10bTwin & encoder : encoders_) {
        encoder.in.valid = true;
        encoder.in.symbols[place] = column[lane++];
      }
    }
  }

  /// Training sets end at negative disparity, where encoders in reset start.
  void encode(bool rst) {
    for (int lane = 0; Encoder8b10bTwin & encoder : encoders_) {
      encoder.in.rst = rst;
      encoder.clock();
      encoder.in.valid = false;
      out_.lanes_valid = encoder.out.valid;
      out_.lanes[lane++] = encoder.out.groups;
    }
    if (rst) filler_ = {};
  }

  SymbolPcsFormat format_;
  SublayerOutputs& out_;
  std::vector<Encoder8b10bTwin> encoders_;
  SetSender sets_{format_.lanes, format_.serdes_bits, kTrainingSkipPeriod};
  int hold_bits_ = kHoldBits;  ///< Of training sets still to send.
  int words_owed_ = 0;
  FlatQueue<FrameBlock> blocks_;
  Framer framer_;
  FlatQueue<Symbol> symbols_;
  bool word_made_ = false;
  Gearbox to_columns_{format_.lanes * format_.symbols()};
  ColumnFiller filler_;
  int since_skip_ = 0;
};

}  // namespace lemni::phy
