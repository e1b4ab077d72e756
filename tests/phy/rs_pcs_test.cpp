#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "lemni/common/error.hpp"
#include "tests/fec/libfec_peer.hpp"
#include "tests/phy/rs_pcs_rig.hpp"

namespace lemni::phy {
namespace {

constexpr RsPcsFormat kEdr{};
constexpr std::uint32_t kAllWidths = Abilities::all().widths;

// Each code, each datapath, each SerDes width, and each way in which the gearboxes can be ragged.
constexpr RsPcsFormat kFormats[] = {
    // n, k, interleave, symbols, bytes, serdes_bits, lanes, widths
    {528, 514, 1, 8, 8, 20, 2, mask(Width::x1, Width::x2)},
    {271, 257, 1, 28, 32, 80, 4, mask(Width::x1, Width::x2, Width::x4)},
    {272, 258, 1, 8, 8, 40, 2, mask(Width::x1, Width::x2)},
    {544, 514, 2, 56, 64, 160, 4, mask(Width::x2, Width::x4)},
    {272, 258, 2, 96, 128, 320, 12, kAllWidths},
    {271, 257, 1, 96, 128, 160, 12, kAllWidths},
};

std::string describe(const RsPcsFormat& format, int width) {
  return fmt::format("{} x RS({},{}), {} bytes, {} lanes of {} bits", format.interleave, format.n,
                     format.k, format.bytes, width, format.serdes_bits);
}

// The frames of the first marker period, read off the wires without the model's help.
std::vector<std::vector<unsigned>> codewords_on_wires(const RsPcsRig& rig, int frames) {
  const int ways = rig.format.interleave;
  std::vector<std::vector<unsigned>> codewords(frames * ways);
  for (int i = 0; i < frames * ways * rig.format.n; ++i) {
    const int round = i / rig.width;
    const bool swapped = ways == 2 && rig.width > 1 && round % 2 == 1;
    const Wire& wire = rig.wires[i % rig.width ^ swapped];
    codewords[i / (ways * rig.format.n) * ways + i % ways].push_back(
        get_bits(wire.bits.data(), 320 + 10 * round, 10));
  }
  return codewords;
}

void expect_libfec_codewords_of_the_blocks_sent(RsPcsRig& rig) {
  constexpr int kFrames = 5;
  rig.run(rig.period_cycles() / 4);
  const int ways = rig.format.interleave;
  const auto codewords = codewords_on_wires(rig, kFrames);
  for (const auto& codeword : codewords) {
    auto encoded = codeword;
    test::Libfec(rig.format.n, rig.format.k).encode(encoded);
    EXPECT_EQ(codeword, encoded);
    EXPECT_TRUE(rig.format.k != 258 || codeword[257] == 0);
  }

  Scrambler descrambler;
  Bits<kFrames * 2 * 5140> message;
  const int frame_symbols = rig.format.message_bits() / 10;
  for (int i = 0; i < kFrames * frame_symbols; ++i) {
    const unsigned symbol =
        codewords[i / frame_symbols * ways + i % ways][i % frame_symbols / ways];
    message.set(10 * i, 10, descrambler.descramble(symbol, 10));
  }
  for (int block = 0; block < kFrames * frame_symbols * 10 / 257 * 4; ++block) {
    ASSERT_EQ(untranscode(message.words.data(), block / 4 * 257)[block % 4], numbered_block(block));
  }
}

void expect_line_rate_and_no_errors(RsPcsRig& rig) {
  ASSERT_TRUE(rig.reaches(true, 2.3));
  rig.tally = {};
  rig.run(rig.period_cycles());
  const double line_bits =
      rig.period_cycles() * rig.words_per_cycle * rig.width * rig.format.serdes_bits;
  EXPECT_NEAR(rig.tally.good, line_bits * rig.format.payload_share() / 64, 200);
  EXPECT_EQ(rig.tally.starved, 0);
  EXPECT_EQ(rig.tally.marked + rig.tally.wrong + rig.tally.errors + rig.tally.unlocks, 0);
}

// Spoils that many symbols in a row, which the receiver has yet to read.
void spoil(RsPcsRig& rig, int lane, int symbols) {
  Wire& wire = rig.wires[lane];
  for (int i = 0; i < symbols; ++i) {
    while (wire.read + 10 * i >= wire.written) rig.run(1);
    const std::size_t bit = wire.read + 10 * i;
    wire.bits[bit / 64] ^= std::uint64_t{1} << bit % 64;
  }
}

void expect_errors_charged_to_their_lanes(RsPcsRig& rig) {
  for (Wire& wire : rig.wires) wire.delay += 2 * rig.format.serdes_bits;
  rig.run(8);
  rig.tally = {};
  std::array<int, kMaxLanes> spoilt{};
  for (int lane = 0; lane < rig.width; ++lane) {
    spoil(rig, lane, spoilt[lane] = 1 + lane % 2);
    rig.run(rig.period_cycles() / rig.width / 12);
  }
  rig.run(400);
  EXPECT_EQ(rig.tally.lane_errors, spoilt);
  EXPECT_EQ(rig.tally.errors, std::reduce(spoilt.begin(), spoilt.end()));
  EXPECT_EQ(rig.tally.marked + rig.tally.wrong, 0);
}

void expect_no_unmarked_damage(RsPcsRig& rig, int periods) {
  // About a fifth of the codewords then have more than t errors.
  const int t = (rig.format.n - rig.format.k) / 2;
  rig.set_ber(0.08 * t / rig.format.n);
  rig.tally = {};
  rig.run(periods * rig.period_cycles());
  rig.set_ber(0);
  EXPECT_GT(rig.tally.uncorrectable, 0);
  EXPECT_GT(rig.tally.marked, 0);
  EXPECT_GT(rig.tally.good, rig.tally.marked);
  EXPECT_EQ(rig.tally.wrong, 0);
  EXPECT_EQ(rig.tally.unlocks, 0);
  const auto& lanes = rig.tally.lane_errors;
  EXPECT_EQ(rig.tally.errors, std::reduce(lanes.begin(), lanes.end()));
}

void check_every_width(const RsPcsFormat& format, Rtl rtl) {
  RsPcsRig rig(format, widest(format.widths), rtl);
  for (const Width width : kWidths) {
    if (!(format.widths & mask(width))) continue;
    SCOPED_TRACE(describe(format, lanes(width)));
    rig.restart(lanes(width));
    expect_libfec_codewords_of_the_blocks_sent(rig);
    expect_line_rate_and_no_errors(rig);
    expect_errors_charged_to_their_lanes(rig);
    expect_no_unmarked_damage(rig, 2);
  }
}

TEST(RsPcs, EdrCarriesLibfecCodewordsAtLineRateAndMarksAllDamage) {
  check_every_width(kEdr, Rtl::on);
}

TEST(RsPcs, TheNarrowestDatapathDoesSoToo) { check_every_width(kFormats[0], Rtl::on); }

TEST(RsPcs, EveryFormatDoesSoInTheModelAtEveryWidth) {
  for (const RsPcsFormat& format : kFormats) check_every_width(format, Rtl::off);
}

class LongRsPcs : public testing::TestWithParam<int> {};
TEST_P(LongRsPcs, EveryFormatDoesSoInLockstepAtEveryWidth) {
  check_every_width(kFormats[GetParam()], Rtl::on);
}
INSTANTIATE_TEST_SUITE_P(LongFormats, LongRsPcs, testing::Range<int>(0, std::size(kFormats)));

TEST(RsPcs, EdrNeeds215MhzAndLosesAFifthOfAPercentToMarkers) {
  EXPECT_NEAR(kEdr.least_core_hz(4, 25.78125e9), 214.84e6, 0.01e6);
  EXPECT_NEAR(kEdr.payload_share() * 4 * 25.78125, 99.811, 0.001);
}

TEST(RsPcs, RefusesAFormatThatDoesNotExist) {
  for (const RsPcsFormat& format :
       std::initializer_list<RsPcsFormat>{{.n = 530},
                                          {.interleave = 2, .symbols = 33},
                                          {.symbols = 97},
                                          {.bytes = 16},
                                          {.serdes_bits = 64},
                                          {.lanes = 2}}) {
    EXPECT_THROW(RsSublayer{format}, InputError);
  }
}

TEST(RsPcs, LocksFromEveryBitOffset) {
  for (const int serdes_bits : {160, 320}) {
    RsPcsRig rig({.serdes_bits = serdes_bits}, 4, Rtl::off);
    for (int offset = 0; offset < serdes_bits; offset += 4) {
      rig.restart(4);
      for (int lane = 0; lane < 4; ++lane) rig.wires[lane].read = 320 + offset + lane;
      ASSERT_TRUE(rig.reaches(true, 2.2)) << offset << " of " << serdes_bits;
    }
  }
}

TEST(RsPcs, LocksAndStaysLockedAtABitErrorRateOfOneInAThousand) {
  RsPcsRig rig(kEdr, 4, Rtl::off);
  rig.set_ber(1e-3);
  ASSERT_TRUE(rig.reaches(true, 5));
  rig.run(200'000);
  EXPECT_EQ(rig.tally.unlocks, 0);
  EXPECT_EQ(rig.tally.wrong, 0);
  // More than 7 of 528 symbols, each wrong with a chance of 1 - 0.999^10.
  EXPECT_NEAR(1.0 * rig.tally.uncorrectable / rig.tally.codewords, 0.160, 0.01);
}

TEST(RsPcs, AnUncorrectableCodewordMarksItsBlocksAndTheNextWord) {
  RsPcsRig rig(kEdr, 4, Rtl::on);
  rig.wires[1].delay = 2000;
  ASSERT_TRUE(rig.reaches(true, 2.3));
  // The last symbols before the parity, from which the descrambler smears into the next codeword.
  Wire& wire = rig.wires[1];
  const auto symbol = [&] { return (wire.read % (1058 * 160) - 320) / 10 % 132; };
  while (symbol() != 120) rig.run(1);
  spoil(rig, 1, 9);
  rig.run(200);
  EXPECT_EQ(rig.tally.uncorrectable, 1);
  EXPECT_EQ(rig.tally.marked, 80 + 8);
  EXPECT_EQ(rig.tally.wrong, 0);
}

TEST(RsPcs, TakesSkewUpToTheLimitAndNeverLocksBeyondIt) {
  RsPcsRig rig(kEdr, 4, Rtl::on);
  for (const int skew : {kDeskewBits - 4 * 160, kDeskewBits + 2 * 160}) {
    rig.restart(4);
    for (Wire& wire : rig.wires) wire.delay = 0;
    rig.wires[2].delay = skew;
    EXPECT_EQ(rig.reaches(true, 3), skew < kDeskewBits);
    rig.run(rig.period_cycles());
    EXPECT_EQ(rig.tally.marked + rig.tally.wrong + rig.tally.unlocks, 0);
  }
}

TEST(RsPcs, LosesLockOnAnyFaultOfTheLanesAndRegainsItAfterwards) {
  RsPcsRig rig(kEdr, 4, Rtl::on);
  const auto recovers = [&](double periods_to_notice) {
    const bool noticed = rig.reaches(false, periods_to_notice);
    for (Wire& wire : rig.wires) wire.state = Wire::State::live;
    return noticed && rig.reaches(true, 2.3);
  };
  ASSERT_TRUE(rig.reaches(true, 2.3));
  rig.wires[3].state = Wire::State::zeros;
  EXPECT_TRUE(recovers(0.6)) << "one silent lane";
  rig.wires[0].state = Wire::State::stopped;
  EXPECT_TRUE(recovers(0.1)) << "one lane without a clock";
  for (Wire& wire : rig.wires) wire.state = Wire::State::stopped;
  EXPECT_TRUE(recovers(0.25)) << "no clock at all";
  ++rig.wires[1].read;
  EXPECT_TRUE(recovers(0.6)) << "a lost bit";
  EXPECT_EQ(rig.tally.wrong, 0);
  for (Wire& wire : rig.wires) wire.state = Wire::State::zeros;
  EXPECT_TRUE(recovers(3.3)) << "all zeros, which are a codeword";
}

TEST(RsPcs, ACoreClockThatIsTooSlowDeliversNothingWrong) {
  RsPcsRig rig(kEdr, 4, Rtl::on);
  ASSERT_TRUE(rig.reaches(true, 2.3));
  // The receiver catches up on a long cable at a word every cycle.
  for (Wire& wire : rig.wires) wire.delay = 100'000;
  rig.run(1500);
  ASSERT_TRUE(rig.reaches(true, 3));
  rig.tally = {};
  for (Wire& wire : rig.wires) wire.delay = 0;
  rig.words_per_cycle = 1;
  rig.run(600);
  EXPECT_EQ(rig.tally.unlocks, 1);
  EXPECT_EQ(rig.tally.wrong, 0);
}

}  // namespace
}  // namespace lemni::phy
