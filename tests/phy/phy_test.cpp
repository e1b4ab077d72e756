#include <gmock/gmock.h>

#include "lemni/common/error.hpp"
#include "lemni/phy/twin/block_lock_twin.hpp"
#include "tests/phy/phy_pair.hpp"
#include "tests/support/clocked_rtl.hpp"

namespace lemni::phy {

void PrintTo(const Mode& mode, std::ostream* out) { *out << to_string(mode); }

namespace {

using channel::LaneState;
using test::PhyEnd;
using test::PhyPair;

/// More than the distance between two markers or skip sets in any coding.
constexpr double kPeriodBits = 180'000;
/// More than is ever on its way from one link layer to the other.
constexpr double kFlightBits = 40'000;
constexpr int kSkewBits = 2000;
constexpr std::uint8_t kPolling = 2;

const std::uint32_t kAllWidths = Abilities::all().widths;

/// The one build of the quick tests.
const PhyShape kSmall{
    32,
    4,
    80,
    {mask(Speed::fdr10, Speed::edr), mask(Width::x1, Width::x2, Width::x4), mask(Fec::none)}};
constexpr Mode kSmallBest{Speed::edr, Width::x4, Fec::none};

/// Few builds that hold all modes between them.
PhyShape family_of(const Mode& mode) {
  if (is_8b10b(mode.speed)) {
    return {32, 12, 40, {mask(Speed::sdr, Speed::ddr, Speed::qdr), kAllWidths, mask(Fec::none)}};
  }
  if (!is_reed_solomon(mode.fec)) {
    return {64, 12, 160, {mask(Speed::fdr10, Speed::fdr, Speed::edr), kAllWidths, mask(mode.fec)}};
  }
  if (mode.speed == Speed::edr) return {32, 12, 80, {mask(Speed::edr), kAllWidths, mask(mode.fec)}};
  return {64, 12, 80, {mask(Speed::hdr, Speed::ndr), kAllWidths, mask(mode.fec)}};
}

/// Skews the cable, reverses one direction, and inverts about half of the pairs.
void miswire(PhyPair& pair, std::uint64_t seed) {
  Random random(seed);
  pair.cable.skew(kSkewBits);
  pair.cable.from(seed % 2).set_reversed(true);
  for (const int end : {0, 1}) {
    for (int lane = 0; lane < pair.ends[end].shape.lanes; ++lane) {
      pair.cable.from(end).set_inverted(lane, lane == end || random.chance(0.5));
    }
  }
}

void expect_every_frame_at_line_rate(PhyPair& pair) {
  pair.run_bits(kFlightBits);
  pair.restart_counts();
  const double start = pair.cable.seconds();
  pair.run_bits(kPeriodBits);
  for (const PhyEnd& end : pair.ends) {
    const test::FrameCounts& counts = end.checker.counts;
    EXPECT_GT(counts.intact, 50);
    EXPECT_EQ(counts.missing + counts.corrupt + counts.error_blocks, 0);
    // Blocks come in bursts of a codeword, and 8b/10b pads or shortens the end of a frame.
    const Mode mode = end.twin.mode();
    const double tolerance = is_8b10b(mode.speed) ? 0.03 : 0.002 + 0.035 / lanes(mode.width);
    EXPECT_NEAR(counts.blocks * 64 / (pair.cable.seconds() - start) / frame_rate(mode), 1,
                mode.fec == Fec::fire ? 0.015 : tolerance);
  }
}

void expect_errors_corrected_or_counted(PhyPair& pair) {
  const Mode mode = pair.ends[0].twin.mode();
  const double ber = mode.fec == Fec::none ? 1e-3 : 2e-5;
  pair.restart_counts();
  pair.set_errors(
      {is_pam4(mode.speed) ? channel::ErrorKind::pam4 : channel::ErrorKind::random, ber});
  pair.run_bits(std::max(kFlightBits, 500'000.0 / lanes(mode.width)));
  pair.set_errors({});
  pair.run_bits(kFlightBits);
  for (const PhyEnd& end : pair.ends) {
    const test::FrameCounts& counts = end.checker.counts;
    EXPECT_GT(counts.intact, 0);
    EXPECT_EQ(end.events.downed, 0);
    if (mode.fec == Fec::none) {
      EXPECT_GT(counts.error_blocks, 0);
      EXPECT_NE(end.events.on_lane, test::EventTotals().on_lane);
      continue;
    }
    EXPECT_GT(end.events.corrected, 0);
    // Two errors far apart in one codeword are too much for the Fire code, which may not notice.
    const std::uint64_t flipped = pair.cable.from(&end == &pair.ends[0] ? 1 : 0).bit_errors();
    if (mode.fec == Fec::fire && end.events.corrected < flipped) {
      EXPECT_LE(flipped - end.events.corrected, 6);
      continue;
    }
    EXPECT_EQ(counts.missing + counts.corrupt + end.events.uncorrectable, 0);
  }
}

void expect_mode_works(const PhyShape& shape, const Mode& mode, bool rtl = true) {
  const std::uint64_t seed = mask(mode.speed) + lanes(mode.width) + static_cast<int>(mode.fec);
  PhyPair pair(shape, shape, {seed, 1.02 * shape.least_core_hz(mode), rtl});
  miswire(pair, seed);
  pair.ends[0].twin.in.enabled = Abilities::only(mode);
  ASSERT_TRUE(pair.wait_for(mode));
  expect_every_frame_at_line_rate(pair);
  expect_errors_corrected_or_counted(pair);
}

void expect_narrower_link(const PhyShape& shape, const Mode& mode, int lane, LaneState state,
                          Width width) {
  SCOPED_TRACE(to_string(mode));
  const Mode narrower{mode.speed, width, mode.fec};
  PhyPair pair(shape, shape, {5, 1.02 * shape.least_core_hz(mode)});
  miswire(pair, 5);
  pair.ends[0].twin.in.enabled = {mask(mode.speed), mask(mode.width, width, Width::x1),
                                  mask(mode.fec)};
  ASSERT_TRUE(pair.wait_for(mode));
  pair.run_bits(kFlightBits);
  ASSERT_TRUE(pair.run_until([&] { return pair.ends[0].sender.in_frame(); }, 1e-6));
  pair.restart_counts();
  pair.cable.from(0).set_lane(lane, state);
  ASSERT_TRUE(pair.wait_for(narrower));
  EXPECT_EQ(pair.ends[1].events.downed, 1);
  if (is_reed_solomon(narrower.fec)) {
    EXPECT_EQ(pair.ends[1].checker.counts.corrupt, 0);
  }
  expect_every_frame_at_line_rate(pair);
}

TEST(Phy, FramesCrossASkewedReversedInvertedAndNoisyCable) {
  expect_mode_works(kSmall, kSmallBest);
  expect_mode_works(kSmall, {Speed::fdr10, Width::x1, Fec::none});
}

TEST(Phy, ALaneLostInMidPacketGivesANarrowerLink) {
  expect_narrower_link(kSmall, kSmallBest, 0, LaneState::silent, Width::x2);
}

TEST(Phy, ALaneThatSlipsIsRecoveredWithoutTheLinkGoingDown) {
  PhyPair pair(kSmall, kSmall, {.seed = 3});
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  // A slip of a whole block leaves the sync headers in place, so only the markers show it.
  for (const int delay : {101, 101 + 66}) {
    pair.cable.from(0).set_delay(2, delay);
    const test::EventTotals& events = pair.ends[1].events;
    ASSERT_TRUE(pair.run_until([&] { return events.recovered == 1; }, 1e-4));
    EXPECT_EQ(events.downed, 0);
    expect_every_frame_at_line_rate(pair);
  }
}

TEST(Phy, TheLinkGoesDownWhenTheReceiveClocksStop) {
  PhyPair pair(kSmall, kSmall);
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  pair.ends[1].receive_clocks_run = false;
  ASSERT_TRUE(pair.run_until([&] { return !pair.ends[1].twin.out.link_up; }, 1e-4));
  pair.ends[1].receive_clocks_run = true;
  EXPECT_TRUE(pair.wait_for(kSmallBest));
}

TEST(Phy, ErrorsAreChargedToTheLaneOfTheConnector) {
  PhyPair pair(kSmall, kSmall, {.seed = 4});
  pair.cable.from(0).set_reversed(true);
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  pair.cable.from(0).set_errors(0, {.ber = 3e-3});
  pair.run_bits(kFlightBits * 2);
  const auto& on_lane = pair.ends[1].events.on_lane;
  EXPECT_GT(on_lane[3], 0);
  EXPECT_EQ(on_lane[0] + on_lane[1] + on_lane[2], 0);
}

TEST(Phy, ThePrbsTestRunsAtTheHighestSpeedOfferedAndTheLinkTrainsAfterIt) {
  PhyPair pair(kSmall, kSmall, {.seed = 5});
  pair.cable.from(0).set_inverted(2, true);
  for (PhyEnd& end : pair.ends) end.twin.in.prbs = true;
  PhyEnd& far = pair.ends[1];
  far.twin.in.prbs_lane = 2;
  pair.run_bits(5000);
  EXPECT_FALSE(far.twin.out.prbs_locked);
  far.twin.in.prbs_invert = true;
  pair.run_bits(5000);
  EXPECT_TRUE(far.twin.out.prbs_locked);
  EXPECT_EQ(far.twin.out.serdes.speed, Speed::edr);

  pair.cable.from(0).set_errors(2, {.ber = 1e-3});
  pair.run_bits(kFlightBits);
  pair.set_errors({});
  pair.run_bits(5000);
  EXPECT_GT(far.events.prbs_errors, 0);
  EXPECT_EQ(far.events.prbs_errors, pair.cable.from(0).bit_errors());
  for (PhyEnd& end : pair.ends) end.twin.in.prbs = false;
  EXPECT_TRUE(pair.wait_for(kSmallBest));
}

TEST(Phy, APrbsTestInMidPacketLeavesACleanStart) {
  PhyPair pair(kSmall, kSmall, {.seed = 7});
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  ASSERT_TRUE(pair.run_until([&] { return pair.ends[0].sender.in_frame(); }, 1e-6));
  for (const bool prbs : {true, false}) {
    for (PhyEnd& end : pair.ends) end.twin.in.prbs = prbs;
    pair.run_bits(5000);
  }
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  expect_every_frame_at_line_rate(pair);
}

TEST(Phy, AResetInMidPacketLeavesACleanStart) {
  PhyPair pair(kSmall, kSmall, {.seed = 6});
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  ASSERT_TRUE(pair.run_until([&] { return pair.ends[0].sender.in_frame(); }, 1e-6));
  pair.reset();
  EXPECT_FALSE(pair.ends[0].twin.out.link_up);
  ASSERT_TRUE(pair.wait_for(kSmallBest));
  expect_every_frame_at_line_rate(pair);
}

TEST(BlockLock, Takes64GoodHeadersAndEndsAt16BadIn64) {
  BlockLockTwin twin(1, 2);
  tb::Lockstep bench({"ib_block_lock", {{"BLOCKS", 1}, {"SETTLE", 2}}}, twin);
  bench.reset();
  twin.in.valid = true;
  const auto locked_after = [&](int count, std::uint8_t header) {
    twin.in.headers[0] = header;
    for (int i = 0; i < count; ++i) bench.cycle();
    bench.check();
    return twin.out.locked;
  };
  EXPECT_FALSE(locked_after(63, kSyncData));
  EXPECT_FALSE(locked_after(1, 0b00));
  EXPECT_TRUE(twin.out.slip);
  EXPECT_FALSE(locked_after(2 + 63, kSyncControl));
  EXPECT_TRUE(locked_after(1, kSyncData));
  EXPECT_TRUE(locked_after(64 - 15, kSyncData));
  EXPECT_TRUE(locked_after(15 + 15, 0b11));
  EXPECT_FALSE(locked_after(1, 0b11));
  EXPECT_TRUE(twin.out.slip);
}

TEST(FireLock, SlipsAtEveryOtherDirtyWordLocksOnACleanOneAndEndsAtEightFailures) {
  test::ClockedRtl rtl({"ib_fire_lock"});
  rtl.reset(1);
  FireLock rule;
  const auto word = [&](const char* event, const char* verdict, bool holds) {
    rtl.set(event, 1);
    rtl.set(verdict, holds);
    rtl.tick();
    rtl.set(event, 0);
    EXPECT_EQ(rtl.get("locked_o"), rule.locked());
  };
  const auto slips_on = [&](bool clean) {
    const bool slips = rule.search(clean);
    word("checked_i", "clean_i", clean);
    EXPECT_EQ(rtl.get("slip_o"), slips);
    return slips;
  };
  const auto locked_after = [&](int count, bool failed) {
    for (int i = 0; i < count; ++i) {
      rule.watch(failed);
      word("decoded_i", "failed_i", failed);
    }
    return rule.locked();
  };
  for (const bool slips : {true, false, true}) EXPECT_EQ(slips_on(false), slips);
  EXPECT_FALSE(slips_on(true));
  EXPECT_TRUE(locked_after(7, true));
  EXPECT_TRUE(locked_after(1, false));
  EXPECT_TRUE(locked_after(7, true));
  EXPECT_FALSE(locked_after(1, true));
}

TEST(Phy, ImpossibleParametersStopElaborationWithThePossibleOnes) {
  const PhyShape ndr_without_fec{.abilities = {mask(Speed::ndr), mask(Width::x4), mask(Fec::none)}};
  EXPECT_THAT(
      [&] { tb::Simulator rtl(test::phy_design(ndr_without_fec), 1); },
      testing::ThrowsMessage<std::exception>(testing::HasSubstr("HDR and NDR RS(544,514)")));
  EXPECT_THROW(PhyTwin twin(ndr_without_fec), InputError);
}

TEST(LongPhy, BuildsForOneModeWorkOnEachDatapath) {
  for (const Mode& mode :
       {Mode{Speed::sdr, Width::x1, Fec::none}, Mode{}, Mode{Speed::ndr, Width::x4, Fec::rs544}}) {
    expect_mode_works(PhyShape::for_mode(mode), mode);
  }
}

TEST(LongPhy, UnlikePortsSettleOnTheBestCommonMode) {
  // One build has three codings and four lanes; the other has two codings and two lanes.
  const std::uint32_t fecs = mask(Fec::none, Fec::rs528);
  const PhyShape large{32,
                       4,
                       80,
                       {mask(Speed::sdr, Speed::qdr, Speed::fdr, Speed::edr),
                        mask(Width::x1, Width::x2, Width::x4), fecs}};
  const PhyShape small{
      8,
      2,
      80,
      {mask(Speed::sdr, Speed::ddr, Speed::fdr), mask(Width::x1, Width::x2), mask(Fec::none)}};
  const auto expect_after_retraining = [](PhyPair& pair, const Abilities& enabled,
                                          const Mode& best) {
    SCOPED_TRACE(to_string(best));
    pair.ends[0].twin.in.enabled = enabled;
    pair.ends[0].twin.in.command = kPolling;
    ASSERT_TRUE(pair.run_until([&] { return !pair.up(); }, 1e-6));
    ASSERT_TRUE(pair.wait_for(best));
    expect_every_frame_at_line_rate(pair);
  };

  PhyPair unlike(large, small);
  unlike.cable.skew(kSkewBits);
  expect_after_retraining(unlike, Abilities::all(), {Speed::fdr, Width::x2, Fec::none});
  expect_after_retraining(unlike, {~mask(Speed::fdr) & 0x1ff, kAllWidths, fecs},
                          {Speed::sdr, Width::x1, Fec::none});

  PhyPair alike(large, large);
  miswire(alike, 1);
  expect_after_retraining(alike, Abilities::all(), {Speed::edr, Width::x4, Fec::rs528});
  expect_after_retraining(alike, {mask(Speed::qdr, Speed::fdr), kAllWidths, mask(Fec::none)},
                          {Speed::fdr, Width::x4, Fec::none});
  expect_after_retraining(alike, {mask(Speed::qdr), kAllWidths, fecs},
                          {Speed::qdr, Width::x4, Fec::none});
  expect_after_retraining(alike, {mask(Speed::edr), mask(Width::x2), fecs},
                          {Speed::edr, Width::x2, Fec::rs528});
}

TEST(LongPhy, EachCodingGivesANarrowerLinkAfterALaneIsLostInMidPacket) {
  const auto lose = [](int lane, LaneState state, const Mode& before, Width after) {
    expect_narrower_link(family_of(before), before, lane, state, after);
  };
  lose(9, LaneState::noise, {Speed::qdr, Width::x12, Fec::none}, Width::x8);
  lose(5, LaneState::silent, {Speed::edr, Width::x12, Fec::rs528}, Width::x4);
  lose(0, LaneState::noise, {Speed::hdr, Width::x12, Fec::rs544}, Width::x8);
  // Each end waits 2.4 ms for the Fire code to lock again, so that case gets a small build.
  const PhyShape fire{32, 2, 160, {mask(Speed::fdr), mask(Width::x1, Width::x2), mask(Fec::fire)}};
  expect_narrower_link(fire, {Speed::fdr, Width::x2, Fec::fire}, 1, LaneState::noise, Width::x1);
}

class LongEveryMode : public testing::TestWithParam<Mode> {};

TEST_P(LongEveryMode, CarriesFramesOverASkewedReversedInvertedAndNoisyCable) {
  expect_mode_works(family_of(GetParam()), GetParam());
}

TEST_P(LongEveryMode, WorksInTheModelOnTheShapeChosenForIt) {
  expect_mode_works(PhyShape::for_mode(GetParam()), GetParam(), false);
}

INSTANTIATE_TEST_SUITE_P(Long, LongEveryMode, testing::ValuesIn(modes_of(Abilities::all())),
                         [](const auto& info) {
                           std::string name = to_string(info.param);
                           std::erase_if(name, [](char letter) { return !std::isalnum(letter); });
                           return name;
                         });

}  // namespace
}  // namespace lemni::phy
