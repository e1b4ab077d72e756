// Training sets: COM, the lane's number, and fourteen more symbols. TS1 and TS2 repeat their
// identifier in all of them. TS3 is Lemni's own: six identifiers, an offer in seven symbols of
// five bits each, and the XOR of those seven.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "lemni/common/bits.hpp"
#include "lemni/phy/code_8b10b.hpp"

namespace lemni::phy {

inline constexpr int kSetSymbols = 16;
/// What a receiver checks of TS1 and TS2.
inline constexpr int kHeaderSymbols = 8;
/// Two sets bring the disparity back.
inline constexpr int kPairBits = 2 * kSetSymbols * 10;
/// Symbol times from one skip set to the next.
inline constexpr int kSkipInterval = 4480;
inline constexpr std::array kSkipSet = {kCom, kSkp, kSkp, kSkp};

enum class SetKind : std::uint8_t { ts1, ts2, ts3 };

constexpr Symbol identifier(SetKind kind) {
  return data_symbol(kind == SetKind::ts1 ? 10 : kind == SetKind::ts2 ? 5 : 13, 2);
}

/// What a TS3 tells the other end. The masks are those of link_mode.hpp.
struct Offer {
  std::uint32_t speeds = 0;
  std::uint32_t fecs = 0;
  std::uint32_t straight_widths = 0;  ///< The sender can receive, if sent from lane 0 up.
  std::uint32_t reversed_widths = 0;  ///< The same, if sent from the highest lane down.
  std::uint32_t lanes = 0;            ///< That the sender's port has.
  bool surveyed = false;              ///< The sender has tried its lanes: the widths are final.
  bool agreed = false;                ///< The sender holds the other end's surveyed offer.

  static constexpr int kBits = 35;
  [[nodiscard]] std::uint64_t pack() const;
  static Offer unpack(std::uint64_t bits);
};

struct TrainingSet {
  SetKind kind = SetKind::ts1;
  std::uint8_t lane = 0;
  std::uint64_t offer = 0;  ///< Packed; only a TS3 has one.

  bool operator==(const TrainingSet&) const = default;
};

std::array<Symbol, kSetSymbols> symbols_of(const TrainingSet& set);

/// A pair's worth of these symbols, repeated and encoded from negative disparity.
Bits<kPairBits> encode_pair(std::span<const Symbol> symbols);

/// What a word of a lane's decoded symbols holds.
struct WordTraits {
  bool has_com = false;
  bool has_violation = false;
  bool ts1 = false;  ///< The header of such a set ends in it.
  bool ts2 = false;
  std::uint8_t skip = 0;  ///< 1 + the place of the first SKP of a run of skip sets, or 0.
};

/// Finds ordered sets among a lane's symbols, also those that lie across two words.
class SetReader {
 public:
  WordTraits read(std::span<const Symbol> word);

 private:
  // Bit n of each is for the symbol n places back.
  unsigned coms_ = 0, violations_ = 0, skps_ = 0, ts1s_ = 0, ts2s_ = 0;
};

struct FoundSet {
  TrainingSet set;
  bool inverted = false;
};

/// The set that the first COM in the first half of `bits` begins, if it is undamaged.
std::optional<FoundSet> find_set(const Bits<kPairBits>& bits);

}  // namespace lemni::phy
