#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/symbol_stream.hpp"

namespace lemni::phy {

/// Symbols in one word of all lanes.
inline constexpr int kMaxStripedSymbols = kMaxLanes * kMaxSerdesBits / 10;

/// Twin of ib_8b10b_striper.
class Striper8b10bTwin {
 public:
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;
    bool valid = false;
    Bits<9 * kMaxStripedSymbols> symbols;
  } in;
  struct Outputs {
    bool valid = false;
    std::array<Symbol, kMaxStripedSymbols> lanes{};  ///< One lane's symbols after another's.
  } out;

  Striper8b10bTwin(int lanes, int symbols) : lanes_(lanes), symbols_(symbols) {}

  void clock() {
    out.valid = in.valid && !in.rst;
    if (in.rst) filler_ = {};
    for (int c = 0; out.valid && c < symbols_; ++c) {
      std::array<Symbol, kMaxLanes> column;
      column.fill(kSkipRoom);
      for (int lane = 0; lane < in.width; ++lane) {
        column[lane] = in.symbols.get(9 * (c * in.width + lane), 9);
      }
      filler_.fill(column);
      for (int lane = 0; lane < lanes_; ++lane) out.lanes[lane * symbols_ + c] = column[lane];
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("width_i", in.width);
    pins.input("valid_i", in.valid);
    pins.input("symbols_i", in.symbols);
    pins.output("valid_o", out.valid);
    pins.output("lanes_o", out.lanes, {.element_bits = 9, .when = &out.valid});
  }

 private:
  int lanes_;
  int symbols_;
  ColumnFiller filler_;
};

}  // namespace lemni::phy
