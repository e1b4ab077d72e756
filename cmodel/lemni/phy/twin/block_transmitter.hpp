#pragma once

#include <vector>

#include "lemni/fec/twin/fire_encoder_twin.hpp"
#include "lemni/phy/bit_queue.hpp"
#include "lemni/phy/block_pcs_format.hpp"
#include "lemni/phy/flat_queue.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/sublayer.hpp"

namespace lemni::phy {

/// ib_block_pcs_tx: blocks are dealt to the lanes between markers, and each lane scrambles its own
/// and may Fire-code them. The lanes keep step, so they share one timing.
class BlockTransmitter {
 public:
  BlockTransmitter(const BlockPcsFormat& format, SublayerOutputs& out)
      : format_(format), out_(out), lanes_(widest(format.widths), {{format.blocks(), false}}) {}

  void clock(const SublayerInputs& in) {
    const int width = width_in_use(format_.widths, in.width);
    const bool deals = beats_waiting_ < kMostBeatsWaiting && to_rounds_.filled();
    const bool in_marker = place_ < BlockPcsFormat::kMarkerBlocks;
    const bool coded = format_.fire ? lanes_[0].encoder.out.valid : lanes_[0].scrambler.valid();
    out_.lanes_valid = in.lanes_request && to_words_.filled();
    beats_waiting_ += coded - to_words_.clock(out_.lanes_valid ? format_.serdes_bits : 0,
                                              beats_waiting_ > 0, format_.beat_bits());
    for (int lane = 0; lane < std::ssize(lanes_); ++lane) send(lane, lane >= width);

    dealt_ = deals;
    if (deals) deal_round(width, in_marker);
    const int taken = deals && !in_marker ? width * format_.blocks() : 0;
    const bool word_used = to_rounds_.clock(taken, words_waiting_ > 0, format_.slots());
    out_.request = words_owed_ < kMostWordsOwed;
    words_owed_ += out_.request - word_used;
    words_waiting_ += in.blocks.valid - word_used;
    for (int slot = 0; in.blocks.valid && slot < format_.slots(); ++slot) {
      blocks_.push(in.blocks[slot]);
    }
  }

  void reset() {
    for (int lane = 0; lane < std::ssize(lanes_); ++lane) send(lane, true);
    blocks_.clear();
    to_rounds_.clear();
    to_words_.clear();
    words_owed_ = words_waiting_ = beats_waiting_ = place_ = 0;
    dealt_ = false;
  }

  void pins(Pins& pins) {
    for (int index = 0; Lane & lane : lanes_) {
      const std::string scope = indexed("g_lane", index++, "u_lane.");
      pins.block(scope + "u_scrambler.u_scrambler", lane.scrambler.payloads);
      if (format_.fire) pins.block(scope + "g_fire.u_encoder", lane.encoder);
    }
  }

 private:
  static constexpr int kMostWordsOwed = 16;
  static constexpr int kMostBeatsWaiting = 8;

  struct Lane {
    BlockScrambler scrambler;
    BlockBeat dealt{};
    fec::FireEncoderTwin encoder{};
    BitQueue line{};
  };

  void deal_round(int width, bool in_marker) {
    auto marker = BlockPcsFormat::kMarker;
    if (format_.fire && !out_.aligned) marker[0].payload |= BlockPcsFormat::kSearching;
    for (int block = 0; block < format_.blocks(); ++block) {
      for (int lane = 0; lane < width; ++lane) {
        lanes_[lane].dealt[block] = in_marker ? marker[place_] : *blocks_.take(1);
      }
      place_ = (place_ + 1) % BlockPcsFormat::kPeriodBlocks;
    }
  }

  void send(int index, bool rst) {
    Lane& lane = lanes_[index];
    if (out_.lanes_valid && !rst)
      lane.line.pop(out_.lanes[index].words.data(), format_.serdes_bits);
    if (format_.fire) {
      if (lane.encoder.out.valid) lane.line.push(lane.encoder.out.line.words.data(), kBlockBits);
      lane.encoder.clock(rst, lane.scrambler.valid(), bits_of(lane.scrambler[0]));
    } else if (lane.scrambler.valid()) {
      for (int block = 0; block < format_.blocks(); ++block) {
        lane.line.push(bits_of(lane.scrambler[block]).words.data(), kBlockBits);
      }
    }
    lane.scrambler.clock(rst, dealt_, lane.dealt);
    if (rst) lane.line.clear();
  }

  BlockPcsFormat format_;
  SublayerOutputs& out_;
  std::vector<Lane> lanes_;
  FlatQueue<Block> blocks_;
  Gearbox to_rounds_{widest(format_.widths) * format_.blocks()};
  Gearbox to_words_{format_.serdes_bits};
  int words_owed_ = 0;
  int words_waiting_ = 0;
  int beats_waiting_ = 0;
  int place_ = 0;  ///< Of the next block in a lane's period.
  bool dealt_ = false;
};

}  // namespace lemni::phy
