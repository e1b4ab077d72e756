// The RS cores of a sublayer as one: a single core, or two that take a frame's symbols in turn.
#pragma once

#include <vector>

#include "lemni/phy/rs_beat.hpp"

namespace lemni::phy {

/// One edge, at which a beat enters unless `beat` is null.
template <class Core>
void clock_cores(std::vector<Core>& cores, const gf::Symbol* beat, int symbols) {
  if (cores.size() == 1) return cores[0].clock(false, beat);
  if (beat != nullptr) split_beat(beat, symbols, cores[0].in.symbols, cores[1].in.symbols);
  for (Core& core : cores) core.clock(false, beat != nullptr ? core.in.symbols.data() : nullptr);
}

/// The beat at their outputs, which is put together in `spare` if it must be.
template <class Core>
const gf::Symbol* beat_of(const std::vector<Core>& cores, int symbols, FrameBeat& spare) {
  if (cores.size() == 1) return cores[0].out.symbols.data();
  join_beat(cores[0].out.symbols, cores[1].out.symbols, symbols, spare);
  return spare.data();
}

}  // namespace lemni::phy
