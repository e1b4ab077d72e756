#include "lemni/phy/rs_pcs_format.hpp"

#include "lemni/common/error.hpp"
#include "lemni/phy/rs_beat.hpp"

namespace lemni::phy {
namespace {

void require(bool holds, const char* message) {
  if (!holds) throw InputError(message);
}

}  // namespace

std::optional<int> slips_to_marker_end(std::uint64_t window, int offset) {
  const std::uint64_t seed = window & low_mask(9);
  const std::uint64_t breaks = window ^ window >> 4 ^ window >> 9;
  if (seed == 0 || (breaks & low_mask(kMarkerWindowBits - 9)) != 0) return std::nullopt;
  int place = 0;
  while (kMarkerSequence.get(place, 9) != seed) ++place;
  return (kMarkerBits + offset - place + kMarkerSequenceBits) % kMarkerSequenceBits;
}

bool ends_like_a_marker(const LaneWord& word, int serdes_bits) {
  const auto matches = [&](int from_end) {
    return word.get(serdes_bits - from_end, kSymbolBits) ==
           kMarkerSequence.get(kMarkerBits - from_end, kSymbolBits);
  };
  return matches(kSymbolBits) || matches(2 * kSymbolBits);
}

const RsPcsFormat& checked(const RsPcsFormat& format) {
  const auto is_its_code = [&](Fec fec) {
    return is_reed_solomon(fec) && rs_code(fec).n == format.n && rs_code(fec).k == format.k;
  };
  require(std::ranges::any_of(kFecs, is_its_code),
          "the code must be RS(528,514), RS(544,514), RS(271,257) or RS(272,258)");
  require(format.interleave == 1 || format.interleave == 2, "the interleave must be 1 or 2");
  require(format.symbols % format.interleave == 0 && format.symbols <= kMaxBeatSymbols,
          "a beat must hold at most 128 symbols, and the same number for each codeword");
  require(format.bytes == 8 || format.bytes == 32 || format.bytes == 64 || format.bytes == 128,
          "the datapath must be 8, 32, 64 or 128 bytes");
  require(format.serdes_bits > 0 && format.serdes_bits % 20 == 0 &&
              kMarkerBits % format.serdes_bits == 0,
          "a SerDes word must be 20, 40, 80, 160 or 320 bits");
  require(widest(format.widths) > 0 && widest(format.widths) <= format.lanes &&
              format.lanes <= kMaxLanes,
          "a port has at most 12 lanes, and must offer a width but none wider than itself");
  return format;
}

}  // namespace lemni::phy
