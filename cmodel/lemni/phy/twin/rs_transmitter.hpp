#pragma once

#include <vector>

#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "lemni/phy/bit_queue.hpp"
#include "lemni/phy/flat_queue.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/rs_cores.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/sublayer.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"

namespace lemni::phy {

/// ib_rs_pcs_tx: blocks are transcoded and scrambled into a stream of bits, which is cut into the
/// messages of frames, encoded, and dealt to the lanes between markers.
class RsTransmitter {
 public:
  RsTransmitter(const RsPcsFormat& format, SublayerOutputs& out)
      : format_(checked(format)),
        out_(out),
        encoders_(format.interleave, {format.n, format.k, format.symbols / format.interleave}) {}

  void clock(const SublayerInputs& in) {
    ask(send_to_lanes(in.width, in.lanes_request));
    encode();
    pack();
    scrambler_.clock(false, transcoder_.out.valid, transcoder_.out.groups);
    transcoder_.clock(false, format_.slots() == 1 ? gathered_ : in.blocks);
    if (format_.slots() == 1) gather(in.blocks);
  }

  void reset() {
    transcoder_.clock(true, kNoBlocks);
    scrambler_.clock(true, false, {});
    for (auto& encoder : encoders_) encoder.clock(true, nullptr);
    now_ = Timing(format_);
    message_.clear();
    frames_.clear();
    gathered_.valid = false;
  }

  void pins(Pins& pins) {
    pins.block("u_transcoder", transcoder_);
    pins.block("u_scrambler", scrambler_);
    for (int way = 0; way < format_.interleave; ++way) {
      pins.block(indexed("g_way", way, "u_encoder"), encoders_[way]);
    }
  }

 private:
  /// No request goes out while more beats than this are on their way to the lanes.
  static constexpr int kMostBeatsOwed = 20;

  /// Words of groups become the beats of messages.
  struct Packing {
    Gearbox bits;
    BeatCounter beat;

    /// The bits of a message that leave in this cycle.
    [[nodiscard]] int leaving() const { return bits.filled() ? beat.items() : 0; }
    bool clock(bool offered, int word_bits) {
      const int taken = leaving();
      beat.advance(bits.filled());
      return bits.clock(taken, offered, word_bits);
    }
  };

  struct Timing {
    explicit Timing(const RsPcsFormat& format)
        : packed{Gearbox(format.beat_bits()),
                 {format.message_bits(), format.beat_bits(), format.beats()}},
          to_lanes(widest(format.widths) * format.rounds()),
          sent{format.frame_symbols(), format.symbols, format.beats()} {}

    Packing packed;
    Packing asked = packed;  ///< Answers cannot be stalled, so requests play the packing out first.
    Gearbox to_lanes;
    BeatCounter sent;
    BeatCounter encoded = sent;
    int requests = 0;  ///< Made for the next word of groups.
    int beats_owed = 0;
    int beats_waiting = 0;
    int gathered = 0;
    int message_symbols = -1;  ///< In the beat that the encoders take next, if there is one.
    int word = 0;              ///< Of the marker period.
  };

  /// Returns whether a beat left its queue.
  bool send_to_lanes(int width, bool requested) {
    int taken = 0;
    out_.lanes_valid = requested && now_.to_lanes.filled();
    if (out_.lanes_valid && now_.word < marker_words_) {
      for (int lane = 0; lane < width; ++lane) {
        out_.lanes[lane].copy(0, kMarkerSequence, now_.word * format_.serdes_bits,
                              format_.serdes_bits);
      }
    } else if (out_.lanes_valid) {
      taken = width * format_.rounds();
      deal(format_, width, frames_.take(taken), out_.lanes);
    }
    if (out_.lanes_valid && ++now_.word == period_words_) now_.word = 0;
    const bool sent = now_.to_lanes.clock(taken, now_.beats_waiting > 0, now_.sent.items());
    now_.sent.advance(sent);
    now_.beats_waiting += encoders_[0].out.valid - sent;
    return sent;
  }

  void ask(bool beat_sent) {
    const bool completes_word = now_.requests == pace_ - 1;
    const bool allowed = now_.beats_owed <= kMostBeatsOwed;
    now_.beats_owed += now_.asked.bits.filled() - beat_sent;
    const bool word_asked = now_.asked.clock(allowed && completes_word, word_bits_);
    out_.request = completes_word ? word_asked : allowed;
    now_.requests = word_asked ? 0 : now_.requests + out_.request;
  }

  void encode() {
    FrameBeat beat;
    if (encoders_[0].out.valid) {
      const int count = now_.encoded.items();
      std::copy_n(beat_of(encoders_, count, beat), count, frames_.extend(count));
      now_.encoded.advance(true);
    }
    const int count = now_.message_symbols;
    if (count >= 0) {
      message_.pop_symbols(beat.data(), count);
      std::fill(beat.begin() + count, beat.begin() + format_.symbols, 0);
    }
    clock_cores(encoders_, count >= 0 ? beat.data() : nullptr, format_.symbols);
  }

  void pack() {
    now_.message_symbols = now_.packed.bits.filled() ? now_.packed.leaving() / kSymbolBits : -1;
    if (now_.packed.clock(scrambler_.out.valid, word_bits_)) {
      message_.push(scrambler_.out.data.words.data(), word_bits_);
    }
  }

  /// A datapath of one block takes four words to make a group.
  void gather(const BlockWord& word) {
    gathered_.valid = word.valid && now_.gathered == kGroupBlocks - 1;
    if (!word.valid) return;
    gathered_.set(now_.gathered, word[0]);
    now_.gathered = (now_.gathered + 1) % kGroupBlocks;
  }

  RsPcsFormat format_;
  SublayerOutputs& out_;
  int word_bits_ = format_.word_bits();
  int pace_ = format_.pace();
  int marker_words_ = format_.marker_words();
  int period_words_ = marker_words_ + format_.data_words();
  Timing now_{format_};
  BlockWord gathered_;
  TranscodeEncoderTwin transcoder_{format_.groups()};
  ScramblerTwin scrambler_{word_bits_, false};
  BitQueue message_;
  std::vector<fec::RsEncoderTwin> encoders_;
  FlatQueue<gf::Symbol> frames_;
};

}  // namespace lemni::phy
