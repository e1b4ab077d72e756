#include "lemni/phy/rs_beat.hpp"

#include <cstring>

#include "lemni/phy/symbol_packing.hpp"

namespace lemni::phy {
namespace {

using Octet = gf::Symbol __attribute__((vector_size(16)));
constexpr int kTileLanes = 4;
constexpr int kTileRounds = 8;
constexpr int kTileLaneBytes = 2 * kQuadBytes;

/// Eight rounds on four lanes: two rounds in each member, or the eight symbols of one lane.
struct Tile {
  Octet a, b, c, d;

  /// Turns the 32 symbols' places, as numbers of five bits, left by one bit. So three of these take
  /// rounds to lanes, and two take them back.
  void shuffle() {
    *this = {__builtin_shufflevector(a, c, 0, 8, 1, 9, 2, 10, 3, 11),
             __builtin_shufflevector(a, c, 4, 12, 5, 13, 6, 14, 7, 15),
             __builtin_shufflevector(b, d, 0, 8, 1, 9, 2, 10, 3, 11),
             __builtin_shufflevector(b, d, 4, 12, 5, 13, 6, 14, 7, 15)};
  }
};

Octet swap_neighbours_in_second_round(Octet rounds) {
  return __builtin_shufflevector(rounds, rounds, 0, 1, 2, 3, 5, 4, 7, 6);
}

bool fits_tiles(const RsPcsFormat& format, int width) {
  return width % kTileLanes == 0 && format.rounds() % kTileRounds == 0;
}

}  // namespace

void split_beat(const gf::Symbol* frame, int symbols, fec::Beat& first, fec::Beat& second) {
  for (int i = 0; i < symbols / 2; ++i) {
    first[i] = frame[2 * i];
    second[i] = frame[2 * i + 1];
  }
}

void join_beat(const fec::Beat& first, const fec::Beat& second, int symbols, FrameBeat& frame) {
  for (int i = 0; i < symbols / 2; ++i) {
    frame[2 * i] = first[i];
    frame[2 * i + 1] = second[i];
  }
}

void deal(const RsPcsFormat& format, int width, const gf::Symbol* symbols, LaneWords& words) {
  const int rounds = format.rounds();
  if (!fits_tiles(format, width)) {
    for (int i = 0; i < width * rounds; ++i) {
      words[format.lane_of(i, width)].set(i / width * kSymbolBits, kSymbolBits, symbols[i]);
    }
    return;
  }
  const bool swaps = format.interleave == 2;
  for (int lane = 0; lane < width; lane += kTileLanes) {
    for (int tile = 0; tile < rounds / kTileRounds; ++tile) {
      const auto read = [&](int round) {
        const gf::Symbol* const first = symbols + (tile * kTileRounds + round) * width + lane;
        std::array<std::uint64_t, 2> quads;
        std::memcpy(&quads[0], first, sizeof quads[0]);
        std::memcpy(&quads[1], first + width, sizeof quads[1]);
        const auto both = std::bit_cast<Octet>(QuadPair{quads[0], quads[1]});
        return swaps ? swap_neighbours_in_second_round(both) : both;
      };
      const auto write = [&](LaneWord& word, Octet spread) {
        const QuadPair quads = pack_quads(std::bit_cast<QuadPair>(spread));
        const std::uint64_t low = quads[0] | quads[1] << 40;
        const auto high = static_cast<std::uint16_t>(quads[1] >> 24);
        auto* const to = reinterpret_cast<char*>(word.words.data()) + tile * kTileLaneBytes;
        std::memcpy(to, &low, sizeof low);
        std::memcpy(to + sizeof low, &high, sizeof high);
      };
      Tile part{read(0), read(2), read(4), read(6)};
      part.shuffle();
      part.shuffle();
      part.shuffle();
      write(words[lane], part.a);
      write(words[lane + 1], part.b);
      write(words[lane + 2], part.c);
      write(words[lane + 3], part.d);
    }
  }
}

void collect(const RsPcsFormat& format, int width,
             const std::array<const LaneWord*, kMaxLanes>& words, gf::Symbol* symbols) {
  const int rounds = format.rounds();
  if (!fits_tiles(format, width)) {
    for (int i = 0; i < width * rounds; ++i) {
      symbols[i] = words[format.lane_of(i, width)]->get(i / width * kSymbolBits, kSymbolBits);
    }
    return;
  }
  const bool swaps = format.interleave == 2;
  for (int lane = 0; lane < width; lane += kTileLanes) {
    for (int tile = 0; tile < rounds / kTileRounds; ++tile) {
      const auto read = [&](const LaneWord* word) {
        const char* const from = reinterpret_cast<const char*>(word) + tile * kTileLaneBytes;
        std::uint64_t first = 0, last = 0;  // eight bytes of the ten
        std::memcpy(&first, from, sizeof first);
        std::memcpy(&last, from + kTileLaneBytes - sizeof last, sizeof last);
        return std::bit_cast<Octet>(spread_quads(QuadPair{first, last >> 24}));
      };
      const auto write = [&](int round, Octet both) {
        gf::Symbol* const first = symbols + (tile * kTileRounds + round) * width + lane;
        const auto quads =
            std::bit_cast<QuadPair>(swaps ? swap_neighbours_in_second_round(both) : both);
        const std::uint64_t earlier = quads[0], later = quads[1];
        std::memcpy(first, &earlier, sizeof earlier);
        std::memcpy(first + width, &later, sizeof later);
      };
      Tile part{read(words[lane]), read(words[lane + 1]), read(words[lane + 2]),
                read(words[lane + 3])};
      part.shuffle();
      part.shuffle();
      write(0, part.a);
      write(2, part.b);
      write(4, part.c);
      write(6, part.d);
    }
  }
}

}  // namespace lemni::phy
