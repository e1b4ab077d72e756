// How the symbols of the RS coding sublayer move to the RS cores and to the lanes.
#pragma once

#include <array>

#include "lemni/fec/rs_beat.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/rs_pcs_format.hpp"

namespace lemni::phy {

inline constexpr int kMaxBeatSymbols = 128;
inline constexpr int kMaxInterleave = 2;

/// The symbols of one cycle, in the order of the frame.
using FrameBeat = std::array<gf::Symbol, kMaxBeatSymbols>;

/// The two codewords of an interleaved frame take its symbols in turn.
void split_beat(const gf::Symbol* frame, int symbols, fec::Beat& first, fec::Beat& second);
void join_beat(const fec::Beat& first, const fec::Beat& second, int symbols, FrameBeat& frame);

/// RsPcsFormat::lane_of() for one word of every lane, both ways.
void deal(const RsPcsFormat& format, int width, const gf::Symbol* symbols, LaneWords& words);
void collect(const RsPcsFormat& format, int width,
             const std::array<const LaneWord*, kMaxLanes>& words, gf::Symbol* symbols);

}  // namespace lemni::phy
