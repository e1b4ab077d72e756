#include "lemni/phy/ordered_set.hpp"

#include <algorithm>

namespace lemni::phy {
namespace {

using SetSymbols = std::array<Symbol, kSetSymbols>;

constexpr std::array<Symbol, 12> kLaneNumbers = {0, 1, 2, 4, 8, 15, 16, 23, 24, 27, 29, 30};

// On the wire these are five bits, each followed by its complement.
constexpr Symbol offer_symbol(unsigned value) {
  constexpr std::array kXs = {10, 9, 6, 5, 26, 25, 22, 21};
  constexpr std::array kYs = {2, 1, 6, 5};
  return data_symbol(kXs[value & 7], kYs[value >> 3 & 3]);
}

std::uint64_t read_offer(const SetSymbols& symbols) {
  std::uint64_t offer = 0;
  for (int i = 0; i < Offer::kBits / 5; ++i) {
    std::uint64_t value = 0;
    while (value < 31 && offer_symbol(value) != symbols[kHeaderSymbols + i]) ++value;
    offer |= value << 5 * i;
  }
  return offer;
}

// Takes the fields from the symbols, and accepts them if they give the same symbols back.
std::optional<TrainingSet> read_set(const SetSymbols& symbols) {
  const auto lane = std::ranges::find(kLaneNumbers, symbols[1]) - kLaneNumbers.begin();
  if (lane == std::ssize(kLaneNumbers)) return std::nullopt;
  for (const SetKind kind : {SetKind::ts1, SetKind::ts2, SetKind::ts3}) {
    if (symbols[2] != identifier(kind)) continue;
    const bool has_offer = kind == SetKind::ts3;
    const TrainingSet set{kind, static_cast<std::uint8_t>(lane),
                          has_offer ? read_offer(symbols) : 0};
    const auto checked = symbols.begin() + (has_offer ? kSetSymbols : kHeaderSymbols);
    if (std::equal(symbols.begin(), checked, symbols_of(set).begin())) return set;
  }
  return std::nullopt;
}

std::optional<FoundSet> read_set_at(const Bits<kPairBits>& bits, int start, Disparity first) {
  for (const bool inverted : {false, true}) {
    auto disparity = static_cast<Disparity>((first == Disparity::positive) != inverted);
    SetSymbols symbols;
    for (int i = 0; i < kSetSymbols; ++i) {
      symbols[i] = decode_8b10b(bits.get(start + 10 * i, 10) ^ (inverted ? 0x3ff : 0), disparity);
    }
    if (const auto set = read_set(symbols)) return FoundSet{*set, inverted};
  }
  return std::nullopt;
}

}  // namespace

std::uint64_t Offer::pack() const {
  return speeds | fecs << 10 | straight_widths << 18 | reversed_widths << 23 | lanes << 28 |
         std::uint64_t{surveyed} << 32 | std::uint64_t{agreed} << 33;
}

Offer Offer::unpack(std::uint64_t bits) {
  const auto field = [bits](int position, int length) {
    return static_cast<std::uint32_t>(get_bits(&bits, position, length));
  };
  return {field(0, 10), field(10, 8),      field(18, 5),     field(23, 5),
          field(28, 4), field(32, 1) != 0, field(33, 1) != 0};
}

SetSymbols symbols_of(const TrainingSet& set) {
  SetSymbols symbols;
  symbols.fill(identifier(set.kind));
  symbols[0] = kCom;
  symbols[1] = kLaneNumbers.at(set.lane);
  if (set.kind != SetKind::ts3) return symbols;
  unsigned check = 0;
  for (int i = 0; i < Offer::kBits / 5; ++i) {
    const unsigned value = set.offer >> 5 * i & 31;
    symbols[kHeaderSymbols + i] = offer_symbol(value);
    check ^= value;
  }
  symbols.back() = offer_symbol(check);
  return symbols;
}

Bits<kPairBits> encode_pair(std::span<const Symbol> symbols) {
  Bits<kPairBits> bits;
  Disparity disparity = Disparity::negative;
  for (std::size_t i = 0; i < kPairBits / 10; ++i) {
    bits.set(10 * i, 10, encode_8b10b(symbols[i % symbols.size()], disparity));
  }
  return bits;
}

WordTraits SetReader::read(std::span<const Symbol> word) {
  constexpr unsigned kIdentifiers = low_mask(kHeaderSymbols - 2);
  WordTraits traits;
  for (int place = 1; const Symbol symbol : word) {
    coms_ = coms_ << 1 | unsigned{symbol == kCom};
    violations_ = violations_ << 1 | unsigned{symbol == kViolation};
    skps_ = skps_ << 1 | unsigned{symbol == kSkp};
    ts1s_ = ts1s_ << 1 | unsigned{symbol == identifier(SetKind::ts1)};
    ts2s_ = ts2s_ << 1 | unsigned{symbol == identifier(SetKind::ts2)};
    traits.has_com |= symbol == kCom;
    traits.has_violation |= symbol == kViolation;
    // A bit error in the balanced symbols of a training set shows only at the next COM, as a
    // violation. So one before SKP counts as COM.
    const bool begins_run = (skps_ & 0b1111) == 1 && ((coms_ | violations_) & 0b10) != 0;
    if (begins_run && traits.skip == 0) traits.skip = place;
    const bool ends_header = coms_ >> (kHeaderSymbols - 1) & 1;
    traits.ts1 |= ends_header && (ts1s_ & kIdentifiers) == kIdentifiers;
    traits.ts2 |= ends_header && (ts2s_ & kIdentifiers) == kIdentifiers;
    ++place;
  }
  return traits;
}

std::optional<FoundSet> find_set(const Bits<kPairBits>& bits) {
  Disparity disparity = Disparity::negative;
  const CodeGroup negative_com = encode_8b10b(kCom, disparity);
  const CodeGroup positive_com = encode_8b10b(kCom, disparity);
  for (int start = 0; start < kPairBits / 2; ++start) {
    const CodeGroup group = bits.get(start, 10);
    if (group == negative_com) return read_set_at(bits, start, Disparity::negative);
    if (group == positive_com) return read_set_at(bits, start, Disparity::positive);
  }
  return std::nullopt;
}

}  // namespace lemni::phy
