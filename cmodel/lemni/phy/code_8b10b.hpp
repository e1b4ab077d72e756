#pragma once

#include <array>
#include <cstdint>

#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// A byte in bits 7:0, and in bit 8 whether it is a control symbol: Dx.y is y << 5 | x.
using Symbol = std::uint16_t;
/// The ten bits of a symbol on the wire, abcdeifghj from bit 0 up.
using CodeGroup = std::uint16_t;

inline constexpr Symbol kControl = 0x100;
constexpr Symbol data_symbol(int x, int y) { return y << 5 | x; }
constexpr Symbol control_symbol(int x, int y) { return kControl | data_symbol(x, y); }

inline constexpr Symbol kCom = control_symbol(28, 5);  // starts an ordered set
inline constexpr Symbol kSdp = control_symbol(27, 7);  // starts a data packet
inline constexpr Symbol kSlp = control_symbol(28, 2);  // starts a link packet
inline constexpr Symbol kEgp = control_symbol(29, 7);  // ends a good packet
inline constexpr Symbol kEbp = control_symbol(30, 7);  // ends a bad packet
inline constexpr Symbol kPad = control_symbol(23, 7);
inline constexpr Symbol kSkp = control_symbol(28, 0);
/// What the decoder gives for a code violation. No control symbol has this byte.
inline constexpr Symbol kViolation = kControl;

/// The symbols of one SerDes word.
using LaneSymbols = std::array<Symbol, kMaxSerdesBits / 10>;

/// Running disparity.
enum class Disparity : std::uint8_t { negative, positive };

/// True of all data symbols and of the twelve control symbols.
bool is_symbol(Symbol symbol);

/// Both advance `disparity`. The decoder takes it from the bits received, so that it recovers
/// from an error; a group that is not in the current disparity's column is a violation.
CodeGroup encode_8b10b(Symbol symbol, Disparity& disparity);
Symbol decode_8b10b(CodeGroup group, Disparity& disparity);

}  // namespace lemni::phy
