#include <gtest/gtest.h>

#include <algorithm>

#include "tests/phy/training_rig.hpp"

namespace lemni::phy {
namespace {

using channel::LaneState;

constexpr TrainingParameters kFourLanes{4, 160, Abilities::all(), 1};
constexpr TrainingParameters kTwelveLanes{12, 20, Abilities::all(), 1};

constexpr Mode ndr(Width width) { return {Speed::ndr, width, Fec::rs544}; }

void miswire(TrainingRig& rig, int lanes, Random& random) {
  for (TrainingRig::End* end : {&rig.near, &rig.far}) {
    end->outgoing.set_reversed(random.chance(0.5));
    for (int lane = 0; lane < lanes; ++lane) {
      end->outgoing.set_delay(lane, random.between(0, 700));
      end->outgoing.set_inverted(lane, random.chance(0.5));
    }
  }
}

Bits<kPairBits> on_the_wire(const TrainingSet& set, int offset, Disparity disparity) {
  Bits<kPairBits> bits;
  for (const Symbol symbol : symbols_of(set)) {
    bits.set(offset, 10, encode_8b10b(symbol, disparity));
    offset += 10;
  }
  return bits;
}

TEST(OrderedSet, IsFoundAtEveryOffsetInEitherPolarity) {
  Random random(1);
  for (int offset = 0; offset < kPairBits / 2; ++offset) {
    const TrainingSet set{SetKind::ts3, static_cast<std::uint8_t>(offset % 12),
                          random.next() & low_mask(Offer::kBits)};
    auto bits = on_the_wire(set, offset, static_cast<Disparity>(random.below(2)));
    for (const bool inverted : {false, true}) {
      const auto found = find_set(bits);
      ASSERT_TRUE(found && found->set == set && found->inverted == inverted) << offset;
      for (std::uint64_t& word : bits.words) word = ~word;
    }
  }
}

TEST(OrderedSet, NoBurstOfUpToTenBitsChangesAnOfferUnseen) {
  const TrainingSet set{SetKind::ts3, 0, 0x2'5a3c'96f1};
  for (int start = 20; start < 160; ++start) {
    for (std::uint64_t burst = 1; burst < 1024; burst += 2) {
      auto bits = on_the_wire(set, 0, Disparity::negative);
      bits.set(start, 10, bits.get(start, 10) ^ burst);
      ASSERT_FALSE(find_set(bits)) << start << " " << burst;
    }
  }
}

TEST(Training, ComesUpWithinTwoThousandCyclesHoweverTheCableIsWired) {
  Random random(2);
  for (int run = 1; run <= 12; ++run) {
    TrainingRig rig(kFourLanes, kFourLanes, run);
    miswire(rig, 4, random);
    EXPECT_EQ(rig.train(2000), ndr(Width::x4));
  }
}

TEST(Training, SettlesOnTheBestCommonModeOrStaysDown) {
  Random random(3);
  int links = 0;
  for (int run = 1; run <= 40; ++run) {
    TrainingRig rig(kFourLanes, kFourLanes, run);
    rig.bits_per_cycle = 160;
    const auto some = [&] {
      const std::uint64_t bits = random.next();
      return static_cast<std::uint32_t>(bits | bits >> 32);
    };
    rig.near.twin.in.enabled = Abilities{some(), some(), some()} & Abilities::all();
    const std::uint32_t fewer = some();
    rig.far.twin.in.enabled = Abilities{fewer & some(), some(), some()} & Abilities::all();
    Abilities common = rig.near.twin.in.enabled & rig.far.twin.in.enabled;
    common.widths &= mask(Width::x1, Width::x2, Width::x4);
    EXPECT_EQ(rig.train(3000), best_mode(common));
    links += rig.both(PhysicalState::link_up);
  }
  EXPECT_GT(links, 20);
  EXPECT_LT(links, 40);
}

TEST(Training, OffersOnlyWhatWasBuilt) {
  constexpr Mode kFdr{Speed::fdr, Width::x2, Fec::fire};
  EXPECT_EQ(TrainingRig(kFourLanes, {4, 160, Abilities::only(kFdr), 1}).train(), kFdr);
}

TEST(Training, DeadLanesGiveTheWidestLinkThatEitherEdgeAllows) {
  const auto widest = [](int dead) {
    if (dead == 0) return 4;
    if ((dead & 0b0011) == 0 || (dead & 0b1100) == 0) return 2;
    return (dead & 0b1001) != 0b1001 ? 1 : 0;
  };
  Random random(4);
  for (int dead = 0; dead < 256; ++dead) {
    TrainingRig rig(kFourLanes, kFourLanes, dead + 1, /*with_rtl=*/dead % 7 == 1);
    rig.bits_per_cycle = 80;
    miswire(rig, 4, random);
    for (int lane = 0; lane < 8; ++lane) {
      if (!(dead >> lane & 1)) continue;
      (lane < 4 ? rig.near : rig.far)
          .outgoing.set_lane(lane % 4, random.chance(0.5) ? LaneState::silent : LaneState::noise);
    }
    const auto mode = rig.train(5000);
    EXPECT_EQ(mode ? lanes(mode->width) : 0, std::min(widest(dead & 15), widest(dead >> 4)))
        << dead;
  }
}

TEST(Training, ALaneWhoseClockHasStoppedIsLeftOut) {
  TrainingRig rig(kFourLanes, kFourLanes);
  rig.near.clocked = 0b1110;
  EXPECT_EQ(rig.train(), ndr(Width::x2));
  EXPECT_EQ(rig.far.twin.out.settings.tx_enable, 0b1100);
  EXPECT_EQ(rig.near.twin.out.settings.tx_enable, 0b0011);
}

TEST(Training, TwelveLanesNarrowToEightAndMeetAFourLanePort) {
  Random random(5);
  for (const auto& [dead, width] : {std::pair{-1, Width::x12}, {2, Width::x8}, {6, Width::x4}}) {
    TrainingRig rig(kTwelveLanes, kTwelveLanes);
    miswire(rig, 12, random);
    if (dead >= 0) rig.far.outgoing.set_lane(dead, LaneState::noise);
    EXPECT_EQ(rig.train(), ndr(width));
  }
  TrainingRig unequal(kTwelveLanes, {4, 20, Abilities::all(), 1});
  unequal.near.outgoing.set_lane(1, LaneState::silent);
  EXPECT_EQ(unequal.train(), ndr(Width::x1));
}

TEST(Training, ComesUpAtFullWidthThroughOneErrorInAThousandBits) {
  Random random(6);
  for (int run = 1; run <= 300; ++run) {
    TrainingRig rig(kFourLanes, kFourLanes, run, /*with_rtl=*/run <= 20);
    miswire(rig, 4, random);
    const auto kind = run % 2 == 0 ? channel::ErrorKind::random : channel::ErrorKind::burst;
    rig.near.outgoing.set_errors({kind, 1e-3, 0.5});
    rig.far.outgoing.set_errors({kind, 1e-3, 0.5});
    EXPECT_EQ(rig.train(4000), ndr(Width::x4)) << run;
  }
}

TEST(Training, NoNoiseAndNoRestartLeavesItStuck) {
  Random random(7);
  TrainingRig rig(kFourLanes, kFourLanes);
  miswire(rig, 4, random);
  for (int round = 0; round < 16; ++round) {
    rig.near.outgoing.set_errors({.ber = 0.02 * random.uniform()});
    rig.far.outgoing.set_errors({.ber = 0.02 * random.uniform()});
    for (int restart = 0; restart < 3; ++restart) {
      (random.chance(0.5) ? rig.near : rig.far).twin.in.command = PhysicalState::polling;
      rig.run_until([] { return false; }, random.between(1, 2500));
    }
    rig.near.outgoing.set_errors({});
    rig.far.outgoing.set_errors({});
    ASSERT_TRUE(rig.train(30'000)) << round;
  }
}

TEST(Training, AShortLossOfLockKeepsTheLinkUp) {
  TrainingRig rig(kFourLanes, kFourLanes);
  ASSERT_TRUE(rig.train());
  rig.far.outgoing.set_lane(2, LaneState::noise);
  EXPECT_FALSE(rig.run_until([&] { return !rig.near.twin.out.link_up; }, 1000));
  EXPECT_EQ(rig.near.twin.out.state, PhysicalState::error_recovery);
  rig.far.outgoing.set_lane(2, LaneState::live);
  EXPECT_EQ(rig.train(100), ndr(Width::x4));
  EXPECT_EQ(rig.near.recoveries, 1);
  EXPECT_EQ(rig.near.downs + rig.far.downs + rig.far.recoveries, 0);
}

TEST(Training, ALaneLostInOneDirectionBringsTheLinkBackNarrower) {
  for (int lane = 0; lane < 4; ++lane) {
    TrainingRig rig(kFourLanes, kFourLanes);
    ASSERT_TRUE(rig.train());
    (lane % 2 == 0 ? rig.far : rig.near).outgoing.set_lane(lane, LaneState::silent);
    ASSERT_TRUE(rig.run_until([&] { return rig.near.downs + rig.far.downs == 2; }, 5000));
    EXPECT_EQ(rig.train(), ndr(Width::x2));
  }
}

TEST(Training, FallsBackFromSpeedsThatNeverLock) {
  TrainingRig rig(kFourLanes, kFourLanes);
  rig.near.fastest_received = Speed::edr;
  EXPECT_EQ(rig.train(40'000), (Mode{Speed::edr, Width::x4, Fec::rs528}));
  rig.near.fastest_received = Speed::xdr;
  rig.near.twin.in.command = PhysicalState::polling;
  rig.cycle();
  EXPECT_EQ(rig.train(), ndr(Width::x4));
}

/// The near end hears TS2 on some lanes, as from an 8b/10b PCS, until it enables its own PCS.
void hear_ts2(TrainingRig& rig, LaneMask lanes, int most_cycles) {
  SetSender sender(4, 160);
  for (int cycle = 0; cycle < most_cycles && !rig.near.twin.out.pcs_enable; ++cycle) {
    sender.send({.kind = SetKind::ts2}, rig.near.twin.received);
    rig.near.twin.in.lanes_valid = lanes;
    rig.near.twin.in.lanes_request = true;
    rig.bench->cycle();
  }
}

TEST(Training, APeerThatKnowsNoTs3GetsSdr) {
  TrainingRig rig(kFourLanes, kFourLanes);
  hear_ts2(rig, 0b1111, 140'000);
  EXPECT_TRUE(rig.near.twin.out.pcs_enable);
  EXPECT_EQ(rig.near.twin.out.mode, (Mode{Speed::sdr, Width::x4, Fec::none}));
}

TEST(Training, APeerStillInItsOldModeCostsNeitherSpeedNorWidth) {
  TrainingRig rig(kFourLanes, kFourLanes);
  hear_ts2(rig, 0b0001, 10'000);
  EXPECT_EQ(rig.train(), ndr(Width::x4));
}

TEST(Training, ADisabledPortIsSilentAndDeafUntilToldToPoll) {
  TrainingRig rig(kFourLanes, kFourLanes);
  rig.near.twin.in.command = PhysicalState::disabled;
  rig.cycle();
  int quiet_cycles = 0;
  EXPECT_FALSE(rig.run_until(
      [&] {
        quiet_cycles += rig.far.twin.out.settings.tx_enable == 0;
        return rig.near.twin.out.settings.tx_enable != 0 ||
               rig.far.twin.out.state != PhysicalState::polling;
      },
      6000));
  EXPECT_EQ(quiet_cycles, 1024);
  EXPECT_EQ(rig.near.twin.out.state, PhysicalState::disabled);
  rig.near.twin.in.command = PhysicalState::polling;
  EXPECT_TRUE(rig.train());
}

TEST(Training, SleepingPortsWaitForOneOfThemToPoll) {
  TrainingRig rig(kFourLanes, kFourLanes);
  rig.far.twin.in.sleep_when_down = true;
  ASSERT_TRUE(rig.train());
  rig.near.twin.in.command = PhysicalState::sleep;
  ASSERT_TRUE(rig.run_until([&] { return rig.both(PhysicalState::sleep); }, 3000));
  EXPECT_FALSE(rig.run_until([&] { return !rig.both(PhysicalState::sleep); }, 6000));
  rig.far.twin.in.command = PhysicalState::polling;
  EXPECT_TRUE(rig.train());
}

TEST(Training, EachPlantedFaultIsCaught) {
  for (std::size_t fault = 0; fault < kTrainingFaults.size(); ++fault) {
    TrainingRig rig(kFourLanes, kFourLanes);
    rig.bench->rtl().plant(fault);
    EXPECT_THROW((rig.train(), rig.cycle()), tb::Mismatch) << kTrainingFaults[fault].module;
  }
}

}  // namespace
}  // namespace lemni::phy
