#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/phy/comma_lock.hpp"
#include "lemni/phy/symbol_stream.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "lemni/phy/twin/deskew.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/sublayer.hpp"

namespace lemni::phy {

/// ib_pcs_8b10b_rx: the lanes are lined up on skip sets, and their columns give frame blocks. An
/// aligned receiver has lock from when it hears TS2 until it hears TS1.
class SymbolReceiver {
 public:
  SymbolReceiver(const SymbolPcsFormat& format, SublayerOutputs& out)
      : format_(format), out_(out), lanes_(format.lanes, Lane{format.symbols()}) {}

  void clock(const SublayerInputs& in) {
    out_.locked = out_.aligned && !heard_.ts1 && (heard_.ts2 || out_.locked);
    heard_ = (valid_ & 1) != 0 ? words_[0].traits : WordTraits{};
    const bool taken = gather(in.width);
    const bool place = may_place_, placed = placed_;
    LaneMask marks = 0;
    // Only the first set is marked: one that a bit error hides must not undo the alignment.
    for (int lane = 0; lane < in.width && !deskew_.aligned(); ++lane) {
      marks |= (words_[lane].traits.skip != 0) << lane;
    }
    watch_alignment(in.width, taken);
    placed ? deskew_.clock(in.width, taken, valid_, marks, words_) : deskew_.clear();
    out_.slip = out_.events.symbol_errors = 0;
    for (int lane = 0; lane < format_.lanes; ++lane) decode(lane, place, in);
  }

  void reset() {
    for (Lane& lane : lanes_) {
      lane.decoder.in = {.rst = true};
      lane.decoder.clock();
      lane.reader = {};
      lane.lock.enter(CommaLock::State::search);
    }
    deskew_.clear();
    drop_symbols();
    heard_ = {};
    valid_ = out_of_step_ = silent_cycles_ = 0;
    may_place_ = placed_ = false;
  }

  void pins(Pins& pins) {
    for (int lane = 0; lane < format_.lanes; ++lane) {
      pins.block(indexed("g_lane", lane, "u_decoder"), lanes_[lane].decoder);
    }
  }

 private:
  static constexpr int kSkewSymbols = 256;
  static constexpr int kMostOutOfStep = 15;
  static constexpr int kMostSilentCycles = 255;
  static constexpr int kDeframingCycles = 6;

  struct Word {
    LaneSymbols symbols;
    WordTraits traits;
  };
  struct Lane {
    int symbols;
    Decoder8b10bTwin decoder{symbols};
    SetReader reader{};
    CommaLock lock{symbols};
  };

  void decode(int index, bool place, const SublayerInputs& in) {
    Lane& lane = lanes_[index];
    Word& word = words_[index];
    const bool unplaces = lane.lock.state() == CommaLock::State::placed && !place;
    if (valid_ >> index & 1) out_.slip |= lane.lock.take(word.traits, place) << index;
    if (unplaces) lane.lock.enter(CommaLock::State::comma);

    valid_ = (valid_ & ~(1 << index)) | lane.decoder.out.valid << index;
    if (lane.decoder.out.valid) {
      word.symbols = lane.decoder.out.symbols;
      word.traits = lane.reader.read(std::span(word.symbols).first(format_.symbols()));
      out_.events.symbol_errors |= (out_.aligned && word.traits.has_violation) << index;
    }
    lane.decoder.in = {false, index < in.width && (in.lanes_valid >> index & 1), in.lanes[index]};
    lane.decoder.clock();
  }

  /// The lanes are aligned while their skip sets come in the same place.
  void watch_alignment(int width, bool taken) {
    bool lost = silent_cycles_ == kMostSilentCycles || out_of_step_ == kMostOutOfStep;
    bool all_placed = true, in_step = true;
    for (int lane = 0; lane < width; ++lane) {
      lost |= lanes_[lane].lock.state() == CommaLock::State::search;
      all_placed &= lanes_[lane].lock.state() == CommaLock::State::placed;
      in_step &= !taken || deskew_[lane].traits.skip == deskew_[0].traits.skip;
    }
    silent_cycles_ = out_.aligned && !deskew_.valid() && !lost ? silent_cycles_ + 1 : 0;
    if (lost || !placed_ || !deskew_.aligned()) {
      out_.aligned = false;
      out_of_step_ = 0;
    } else if (!in_step) {
      out_of_step_ = out_.aligned ? out_of_step_ + 1 : kMostOutOfStep;
    } else if (taken && deskew_[0].traits.skip != 0) {
      out_.aligned = true;
      out_of_step_ = 0;
    }
    placed_ = !lost && may_place_ && all_placed;
    may_place_ = !lost;
  }

  /// Returns whether it took the deskewed words.
  bool gather(int width) {
    const int slots = format_.slots();
    const int leaving = to_words_.filled() ? slots : 0;
    const bool moves = to_words_.has_room(leaving);
    const bool deframes = moves && to_deframer_.filled();
    to_words_.clock(leaving, true, found_.output());
    if (moves) found_.shift(deframes ? deframe() : 0);
    const bool taken = to_deframer_.clock(deframes ? format_.bytes : 0, deskew_.valid(),
                                          width * format_.symbols());
    for (int place = 0; taken && place < format_.symbols(); ++place) {
      for (int lane = 0; lane < width; ++lane) symbols_.push(deskew_[lane].symbols[place]);
    }
    if (!out_.aligned) drop_symbols();

    out_.frames.valid = to_words_.filled();
    for (int slot = 0; out_.frames.valid && slot < slots; ++slot) {
      out_.frames.kinds[slot] = blocks_.data()->kind;
      out_.frames.data[slot] = blocks_.take(1)->data;
    }
    return taken;
  }

  /// Returns the number of blocks that a word gave. Outside a frame, idle blocks fill a word up.
  int deframe() {
    int count = 0;
    for (int quads = 0; quads < format_.bytes / 4; ++quads) {
      Deframer::Quad quad;
      std::copy_n(symbols_.take(quad.size()), quad.size(), quad.begin());
      const auto block = deframer_.push(quad);
      if (!block || count == format_.most_blocks()) continue;
      blocks_.push(*block);
      ++count;
    }
    for (; !deframer_.in_frame() && count < format_.slots(); ++count) blocks_.push({});
    return count;
  }

  void drop_symbols() {
    symbols_.clear();
    to_deframer_.clear();
    deframer_ = {};
    found_.clear();
    blocks_.clear();
    to_words_.clear();
  }

  SymbolPcsFormat format_;
  SublayerOutputs& out_;
  std::vector<Lane> lanes_;
  LaneMask valid_ = 0;
  std::array<Word, kMaxLanes> words_{};
  WordTraits heard_;
  Deskew<Word> deskew_{std::size_t(kSkewSymbols / format_.symbols())};
  bool may_place_ = false;
  bool placed_ = false;
  int out_of_step_ = 0;
  int silent_cycles_ = 0;
  FlatQueue<Symbol> symbols_;
  Gearbox to_deframer_{format_.bytes};
  Deframer deframer_;
  DelayLine<int> found_{kDeframingCycles};
  FlatQueue<FrameBlock> blocks_;
  Gearbox to_words_{format_.slots()};
};

}  // namespace lemni::phy
