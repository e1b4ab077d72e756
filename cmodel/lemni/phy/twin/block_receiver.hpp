#pragma once

#include <vector>

#include "lemni/fec/twin/fire_decoder_twin.hpp"
#include "lemni/phy/bit_queue.hpp"
#include "lemni/phy/twin/block_lock_twin.hpp"
#include "lemni/phy/twin/deskew.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/sublayer.hpp"

namespace lemni::phy {

/// ib_block_pcs_rx: each lane finds its blocks or Fire codewords, and then its markers. The lanes
/// are lined up on those, and their blocks gathered in turn.
class BlockReceiver {
 public:
  BlockReceiver(const BlockPcsFormat& format, SublayerOutputs& out)
      : format_(format), out_(out), lanes_(widest(format.widths), Lane{format}) {
    out.blocks = &word_;
  }

  void clock(const SublayerInputs& in) {
    const int width = width_in_use(format_.widths, in.width);
    const bool taken = gather(width);
    bool lost = silent_cycles_ == kMostSilentCycles, peer_locked = true;
    for (int lane = 0; lane < width; ++lane) {
      lost |= !lanes_[lane].markers.locked;
      peer_locked &= lanes_[lane].markers.peer_locked;
    }
    silent_cycles_ = deskew_.valid() || !out_.aligned ? 0 : silent_cycles_ + 1;
    deskew_.clock(width, taken, valid_, first_, beats_);
    if (std::exchange(restart_, lost && out_.aligned)) deskew_.clear();
    peer_was_locked_ |= peer_locked;
    out_.aligned = deskew_.aligned();
    out_.locked = out_.aligned && (!format_.fire || peer_was_locked_);

    out_.slip = valid_ = first_ = 0;
    out_.events = {};
    for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
      clock_lane(lane, lane >= width, in.lanes_valid >> lane & 1 ? &in.lanes[lane] : nullptr);
    }
  }

  void reset() {
    for (int lane = 0; lane < std::ssize(lanes_); ++lane) clock_lane(lane, true, nullptr);
    deskew_.clear();
    to_words_.clear();
    valid_ = 0;
    word_.valid = restart_ = peer_was_locked_ = false;
  }

  void pins(Pins& pins) {
    for (int index = 0; Lane & lane : lanes_) {
      const std::string scope = indexed("g_lane", index++, "u_lane.");
      if (format_.fire) pins.block(scope + "g_fire.u_decoder", lane.decoder);
      if (!format_.fire) pins.block(scope + "g_plain.u_lock", lane.block_lock);
      pins.block(scope + "u_descrambler.u_scrambler", lane.descrambler.payloads);
    }
  }

 private:
  static constexpr int kMostWordsWaiting = 4;
  static constexpr int kDeskewBlocks = 128;
  static constexpr int kMostSilentCycles = 1023;

  struct Lane {
    BlockPcsFormat format;
    BitQueue line{};
    int words_waiting = 0;
    Gearbox to_beats{format.beat_bits()};
    bool beat_due = false;
    fec::FireDecoderTwin decoder{};
    FireLock fire_lock{};
    /// Six words can lie between a slip and its first effect.
    BlockLockTwin block_lock{format.blocks(), 6 * format.serdes_bits / format.beat_bits() + 2};
    BlockScrambler descrambler{format.blocks(), true};
    BlockMarkerLock markers{};
  };

  /// `word` is null if none comes.
  void clock_lane(int index, bool rst, const LaneWord* word) {
    Lane& lane = lanes_[index];
    if (rst || !(lane.fire_lock.locked() || lane.block_lock.out.locked)) {
      lane.markers = {};
    } else if (lane.descrambler.valid()) {
      beats_[index] = {lane.descrambler[0], lane.descrambler[1]};
      const int place = lane.markers.take(beats_[index], format_.blocks());
      valid_ |= (place >= BlockPcsFormat::kMarkerBlocks) << index;
      first_ |= (place == BlockPcsFormat::kMarkerBlocks) << index;
    }
    out_.slip |= (find_blocks(lane, rst) && !rst) << index;
    if (lane.markers.locked) {
      const auto& decoded = lane.decoder.out;
      out_.events.symbol_errors |= lane.block_lock.out.error << index;
      out_.events.fire_corrected |= (decoded.last && decoded.corrected) << index;
      out_.events.fire_uncorrectable |= (decoded.last && decoded.failed) << index;
    }

    const bool arrives = word != nullptr && lane.words_waiting < kMostWordsWaiting;
    if (arrives) lane.line.push(*word, format_.serdes_bits);
    lane.beat_due = lane.to_beats.filled() && !rst;
    lane.words_waiting +=
        arrives - lane.to_beats.clock(lane.beat_due ? format_.beat_bits() : 0,
                                      lane.words_waiting > 0, format_.serdes_bits);
    if (!rst) return;
    lane.line.clear();
    lane.to_beats.clear();
    lane.words_waiting = 0;
    lane.fire_lock = {};
  }

  /// Takes the beat that is due, and returns whether the lane slips.
  bool find_blocks(Lane& lane, bool rst) const {
    std::array<Bits<kBlockBits>, 2> line{};
    for (int block = 0; lane.beat_due && block < format_.blocks(); ++block) {
      lane.line.pop(line[block].words.data(), kBlockBits);
    }
    if (!format_.fire) {
      const BlockBeat beat{block_of(line[0]), block_of(line[1])};
      lane.descrambler.clock(rst, lane.beat_due, beat);
      lane.block_lock.in = {rst, lane.beat_due, {beat[0].header, beat[1].header}};
      lane.block_lock.clock();
      return lane.block_lock.out.slip;
    }
    const auto& decoded = lane.decoder.out;
    const bool searches = !lane.fire_lock.locked();
    const bool slips = searches && decoded.checked && lane.fire_lock.search(decoded.clean);
    if (!searches && decoded.last) lane.fire_lock.watch(decoded.failed);
    lane.descrambler.clock(rst, decoded.valid, {block_of(decoded.block)});
    lane.decoder.clock(rst, lane.beat_due, line[0]);
    return slips;
  }

  /// Returns whether it took the deskewed beats.
  bool gather(int width) {
    const int slots = format_.slots();
    word_.valid = to_words_.filled();
    for (int slot = 0; word_.valid && slot < slots; ++slot) word_.set(slot, *blocks_.take(1));
    const bool taken =
        to_words_.clock(word_.valid ? slots : 0, deskew_.valid(), width * format_.blocks());
    for (int block = 0; taken && block < format_.blocks(); ++block) {
      for (int lane = 0; lane < width; ++lane) blocks_.push(deskew_[lane][block]);
    }
    if (!out_.aligned) {
      to_words_.clear();
      blocks_.clear();
    }
    return taken;
  }

  BlockPcsFormat format_;
  SublayerOutputs& out_;
  std::vector<Lane> lanes_;
  std::array<BlockBeat, kMaxLanes> beats_;
  LaneMask valid_ = 0;  ///< The lane's beat is no part of a marker,
  LaneMask first_ = 0;  ///< and is the first after one.
  Deskew<BlockBeat> deskew_{std::size_t(kDeskewBlocks / format_.blocks())};
  FlatQueue<Block> blocks_;
  Gearbox to_words_{format_.slots()};
  BlockWord word_;
  int silent_cycles_ = 0;
  bool restart_ = false;
  bool peer_was_locked_ = false;
};

}  // namespace lemni::phy
