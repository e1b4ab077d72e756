#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "lemni/fec/twin/rs_decoder_twin.hpp"
#include "lemni/phy/bit_queue.hpp"
#include "lemni/phy/rs_marker_lock.hpp"
#include "lemni/phy/twin/deskew.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/rs_cores.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/sublayer.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"

namespace lemni::phy {

/// ib_rs_pcs_rx: the lanes' symbols are lined up and decoded, and the messages make a stream of
/// bits, which is descrambled and transcoded to blocks.
class RsReceiver {
 public:
  RsReceiver(const RsPcsFormat& format, SublayerOutputs& out)
      : format_(checked(format)),
        out_(out),
        decoders_(format.interleave,
                  {format.n, format.k, format.symbols / format.interleave, true}) {
    out.blocks = pace_ > 1 ? &single_ : &transcoder_.out;
  }

  void clock(const SublayerInputs& in) {
    if (now_.restart) return reset();
    give_blocks();
    watch_lock();
    out_.events = std::exchange(now_.events, {});
    if (decoders_[0].out.last) report_frame(in.width);
    unpack();
    clock_cores(decoders_, now_.beat_symbols > 0 ? frames_.take(now_.beat_symbols) : nullptr,
                format_.symbols);
    align(in, collect_symbols(in.width));
  }

  void reset() {
    for (auto& decoder : decoders_) decoder.clock(true, nullptr);
    descrambler_.clock(true, false, {});
    transcoder_.clock(true, false, false, {});
    locks_.assign(format_.lanes, RsMarkerLock(format_));
    now_ = Timing(format_);
    deskew_.clear();
    frames_.clear();
    verdicts_.clear();
    message_.clear();
    single_.valid = out_.locked = false;
    out_.slip = 0;
    out_.events = {};
  }

  void pins(Pins& pins) {
    for (int way = 0; way < format_.interleave; ++way) {
      pins.block(indexed("g_way", way, "u_decoder"), decoders_[way]);
    }
    pins.block("u_descrambler", descrambler_);
    pins.block("u_transcoder", transcoder_);
  }

 private:
  static constexpr int kMostFailedFrames = 64;
  static constexpr int kMostSilentCycles = 256;
  static constexpr std::size_t kMostVerdicts = 4;
  static constexpr int kDealingRepeatsAfter = 48;  // symbols, at every width

  struct Timing {
    explicit Timing(const RsPcsFormat& format)
        : to_beats(format.symbols),
          received{format.frame_symbols(), format.symbols, format.beats()},
          decoded{format.message_bits(), format.beat_bits(), format.beats()},
          to_words(format.word_bits()) {}

    Gearbox to_beats;
    BeatCounter received;
    int beat_symbols = 0;  ///< That the decoders take next.
    BeatCounter decoded;
    BeatCounter released = decoded;
    int beats_waiting = 0;
    Gearbox to_words;
    int rest = 0;  ///< Cycles until the next word may go.
    bool word_due = false;
    /// For the word being filled, the one that is due, and the one in the descrambler. A word after
    /// a reset or after a damaged one is damaged too, since the descrambler spoils it.
    std::array<bool, 3> damaged{true};
    bool newest_failed = false;
    int block = 0;  ///< Of a group that leaves one block at a time.

    int frame_start = 0;
    CodingEvents events;
    bool started = false;
    bool overflow = false;
    bool restart = false;
    int failed_frames = 0;
    int silent_cycles = 0;
  };

  void align(const SublayerInputs& in, bool taken) {
    LaneMask slip = 0, data = 0, first = 0;
    for (int lane = 0; lane < in.width; ++lane) {
      if (!(in.lanes_valid >> lane & 1)) continue;
      const RsMarkerLock::Verdict verdict = locks_[lane].take(in.lanes[lane]);
      slip |= (verdict == RsMarkerLock::Verdict::slip) << lane;
      data |= (verdict >= RsMarkerLock::Verdict::data) << lane;
      first |= (verdict == RsMarkerLock::Verdict::first) << lane;
    }
    out_.slip = slip;
    deskew_.clock(in.width, taken, data, first, in.lanes);
  }

  /// Returns whether it took the deskewed words.
  bool collect_symbols(int width) {
    const int round = width * format_.rounds();
    now_.beat_symbols = now_.to_beats.filled() ? now_.received.items() : 0;
    now_.received.advance(now_.to_beats.filled());
    if (!now_.to_beats.clock(now_.beat_symbols, deskew_.valid(), round)) return false;
    std::array<const LaneWord*, kMaxLanes> words;
    for (int lane = 0; lane < width; ++lane) words[lane] = &deskew_[lane];
    collect(format_, width, words, frames_.extend(round));
    return true;
  }

  /// Each corrected symbol is charged to the lane that carried it.
  void report_frame(int width) {
    CodingEvents& events = now_.events;
    for (int way = 0; way < format_.interleave; ++way) {
      const auto& decoded = decoders_[way].out;
      events.codeword |= 1 << way;
      events.corrected |= (decoded.errors != 0) << way;
      events.uncorrectable |= decoded.failed << way;
      events.errors[way] = decoded.errors;
      for (int error = 0; error < decoded.errors; ++error) {
        const int symbol = decoders_[way].diagnosis().indices[error] * format_.interleave + way;
        ++events.lane_errors[format_.lane_of(now_.frame_start + symbol, width)];
      }
    }
    now_.frame_start = (now_.frame_start + format_.frame_symbols()) % kDealingRepeatsAfter;
  }

  /// Unless they can pass at once, the beats of a frame wait for its verdict.
  void unpack() {
    const auto& decoded = decoders_[0].out;
    const bool failed = decoded.failed || decoders_.back().out.failed;
    const bool released = direct_ ? decoded.valid : verdicts_.size() > 0;
    const int bits = now_.released.items();
    now_.word_due = now_.to_words.filled() && now_.rest == 0;
    now_.rest = now_.word_due ? pace_ - 1 : std::max(now_.rest - 1, 0);
    now_.damaged = {now_.word_due ? now_.newest_failed : now_.damaged[0], now_.damaged[0],
                    now_.damaged[1]};
    const bool enters =
        now_.to_words.clock(now_.word_due ? word_bits_ : 0, released && bits > 0, bits);
    if (enters) now_.damaged[0] |= now_.newest_failed = direct_ ? failed : *verdicts_.data();

    const bool passes = enters || (released && bits == 0);
    if (!direct_) {
      now_.overflow = (decoded.valid && now_.beats_waiting >= most_beats_) ||
                      (decoded.last && verdicts_.size() >= kMostVerdicts);
      now_.beats_waiting += decoded.valid - passes;
      verdicts_.take(passes && now_.released.last() ? 1 : 0);
      if (decoded.last) verdicts_.push(failed);
    }
    now_.released.advance(passes);
    if (!decoded.valid) return;
    FrameBeat spare;
    const int symbols = now_.decoded.items() / kSymbolBits;
    message_.push_symbols(beat_of(decoders_, symbols, spare), symbols);
    now_.decoded.advance(true);
  }

  void give_blocks() {
    transcoder_.clock(false, descrambler_.out.valid && out_.locked, now_.damaged[2],
                      descrambler_.out.data);
    if (now_.word_due) message_.pop(descrambler_.in.data.words.data(), word_bits_);
    descrambler_.clock(false, now_.word_due, descrambler_.in.data);
    if (pace_ == 1) return;
    now_.block = (now_.block + single_.valid) % kGroupBlocks;
    single_.valid = transcoder_.out.valid || now_.block != 0;
    single_.set(0, transcoder_.out[now_.block]);
  }

  /// The first undamaged word gives lock.
  void watch_lock() {
    now_.restart = (now_.started && !deskew_.aligned()) || now_.overflow ||
                   now_.failed_frames >= kMostFailedFrames ||
                   now_.silent_cycles >= kMostSilentCycles;
    out_.locked |= now_.word_due && !now_.damaged[1];
    if (out_.events.codeword != 0) {
      now_.failed_frames = out_.events.uncorrectable != 0 ? now_.failed_frames + 1 : 0;
    }
    now_.silent_cycles = deskew_.valid() || !now_.started ? 0 : now_.silent_cycles + 1;
    now_.started |= deskew_.aligned();
  }

  RsPcsFormat format_;
  SublayerOutputs& out_;
  int word_bits_ = format_.word_bits();
  int pace_ = format_.pace();
  Timing now_{format_};
  std::vector<RsMarkerLock> locks_{std::size_t(format_.lanes), RsMarkerLock(format_)};
  Deskew<LaneWord> deskew_{std::size_t(kDeskewBits / format_.serdes_bits)};
  FlatQueue<gf::Symbol> frames_;
  std::vector<fec::RsDecoderTwin> decoders_;
  bool direct_ = decoders_[0].is_prompt() && pace_ == 1 && format_.beat_bits() <= word_bits_;
  int most_beats_ = static_cast<int>(std::bit_ceil(2U * format_.beats() + 4));
  FlatQueue<std::uint8_t> verdicts_;
  BitQueue message_;
  ScramblerTwin descrambler_{word_bits_, true};
  TranscodeDecoderTwin transcoder_{format_.groups()};
  BlockWord single_;
};

}  // namespace lemni::phy
