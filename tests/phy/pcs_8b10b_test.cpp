#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/phy/pcs_8b10b_rig.hpp"

namespace lemni::phy {
namespace {

struct Link {
  SymbolPcsFormat port;
  int width;
};

void PrintTo(const Link& link, std::ostream* out) {
  *out << link.width << "x of " << link.port.lanes << ", " << link.port.bytes << " bytes, "
       << link.port.serdes_bits << " bits";
}

class Pcs8b10b : public testing::TestWithParam<Link> {
 protected:
  Pcs8b10b() {
    for (auto* end : {&rig.near, &rig.far}) {
      for (int& skew : end->skew_bits) skew = random.between(0, 600);
    }
  }

  FrameBlocks some_frame() {
    return random_frame(random, random.chance(0.2) ? 2 : random.between(6, 40));
  }

  /// Queues frames for about that long, and returns their blocks.
  FrameBlocks send(Pcs8b10bRig::End& from, int symbol_times, double idle_chance) {
    FrameBlocks sent;
    while (8 * std::ssize(from.to_send) < symbol_times * width) {
      const FrameBlocks frame = some_frame();
      sent.insert(sent.end(), frame.begin(), frame.end());
      from.to_send.insert(from.to_send.end(), frame.begin(), frame.end());
      while (random.chance(idle_chance)) from.to_send.emplace_back();
    }
    return sent;
  }

  void expect_frames_to_cross(int symbol_times = 1000, double idle_chance = 0.5) {
    rig.near.received = rig.far.received = {};
    const FrameBlocks outward = send(rig.near, symbol_times, idle_chance);
    const FrameBlocks inward = send(rig.far, symbol_times, idle_chance);
    rig.run_symbols(symbol_times * 102 / 100 + drain_symbols);
    EXPECT_TRUE(rig.far.received == outward);
    EXPECT_TRUE(rig.near.received == inward);
  }

  void script_columns(Symbol symbol, int columns) {
    auto& script = rig.far.script;
    while (script.size() % width != 0) script.push_back(kPad);
    script.insert(script.end(), columns * width, symbol);
  }
  void script_skip_set(int skps) {
    script_columns(kCom, 1);
    script_columns(kSkp, skps);
  }
  void script_frame(const FrameBlocks& frame) {
    for (const FrameBlock& block : frame) {
      for (const Symbol symbol : symbols_of(block)) {
        if (symbol != kFiller) rig.far.script.push_back(symbol);
      }
    }
  }
  /// Another maker's port: its skip sets are rare and single, and of any length.
  void script_training() {
    for (int set = 0; set < 8 * 275; ++set) {
      if (set % 275 == 20) script_skip_set(random.between(1, 5));
      for (int n = 0; n < kSetSymbols * width; ++n) {
        const TrainingSet ts2{SetKind::ts2, static_cast<std::uint8_t>(n % width)};
        rig.far.script.push_back(symbols_of(ts2)[n / width]);
      }
    }
  }
  void play_script() {
    script_columns(0, drain_symbols);
    rig.run_until([this] { return std::ssize(rig.far.script) < 64 * width; }, 1'000'000);
  }

  const int width = GetParam().width;
  const int drain_symbols = 1200 + 20 * GetParam().port.bytes / width;
  Random random{7};
  Pcs8b10bRig rig{GetParam().port, width};
};

TEST_P(Pcs8b10b, CarriesFramesBackToBackWithoutAGapOnTheLine) {
  ASSERT_TRUE(rig.lock());
  expect_frames_to_cross();
  expect_frames_to_cross(10'000, 0);
  EXPECT_EQ(rig.near.underruns + rig.near.words_with_errors + rig.far.words_with_errors, 0);
}

TEST_P(Pcs8b10b, SendsSkipSetsPadAndIdleDataWhereTheyBelong) {
  ASSERT_TRUE(rig.lock());
  rig.run_symbols(drain_symbols);
  rig.near.sent.clear();
  expect_frames_to_cross(14'000, 0.3);

  bool in_frame = false;
  int last_skip = 0;
  int skips = 0;
  std::vector<int> idles;
  for (int time = 0; (time + 4) * width <= std::ssize(rig.near.sent); ++time) {
    const auto at = [&](int ahead, int lane) {
      return rig.near.sent[(time + ahead) * width + lane];
    };
    if (at(0, 0) == kCom) {
      ASSERT_FALSE(in_frame);
      for (int n = 0; n < 4 * width; ++n) ASSERT_EQ(at(0, n), kSkipSet[n / width]);
      // A frame in progress holds a skip set back, and so does the word that the frame ends in.
      if (skips++ > 0) {
        EXPECT_NEAR(time - last_skip, 4480, (160.0 + 256) / width + 32);
      }
      last_skip = time;
      time += 3;
      idles.clear();
    } else if (!in_frame && at(0, 0) < kControl) {
      for (int lane = 1; lane < width; ++lane) ASSERT_EQ(at(0, lane), at(0, 0));
      idles.push_back(at(0, 0) & 1);
      ASSERT_TRUE(idles.size() <= 11 || idles.back() == (idles.rbegin()[9] ^ idles.rbegin()[11]));
    } else {
      idles.clear();
      for (int lane = 0; lane < width; ++lane) {
        const Symbol symbol = at(0, lane);
        const bool starts = symbol == kSdp || symbol == kSlp;
        const bool ends = symbol == kEgp || symbol == kEbp;
        ASSERT_TRUE(in_frame ? symbol < kControl || ends : starts || symbol == kPad) << symbol;
        ASSERT_TRUE(!starts || lane % 4 == 0);
        in_frame = (in_frame || starts) && !ends;
      }
    }
  }
  EXPECT_GE(skips, 3);
}

TEST_P(Pcs8b10b, RealignsAnotherMakersFramesAndAbsorbsAnyNumberOfSkp) {
  script_training();
  FrameBlocks sent;
  for (int frames = 0; frames < 1500; ++frames) {
    // In the second half every frame is of the length that grows most when it becomes blocks.
    const FrameBlocks frame = frames < 750 ? some_frame() : random_frame(random, 7);
    script_frame(frame);
    sent.insert(sent.end(), frame.begin(), frame.end());
    if (frames < 750 && random.chance(0.1)) script_skip_set(random.between(1, 7));
    if (frames < 750 && random.chance(0.2)) script_columns(random.below(256), random.between(1, 9));
  }
  play_script();
  EXPECT_TRUE(rig.near.twin.out.locked);
  EXPECT_TRUE(rig.near.received == sent);
}

TEST_P(Pcs8b10b, MarksBrokenFramesAndThenTakesGoodOnes) {
  script_training();
  const FrameBlocks good = random_frame(random, 7);
  script_frame({good[0], good[1], good[2]});
  script_skip_set(3);
  script_frame({good[0]});
  script_frame(good);
  play_script();
  FrameBlocks expected = {good[0], good[1], good[2], {Kind::error}, good[0]};
  expected.insert(expected.end(), good.begin(), good.end());
  ASSERT_TRUE(rig.near.received == expected);

  rig.words_per_cycle /= 2;  // A heap of delimiters makes up to twice the blocks of legal frames.
  constexpr std::array kControls = {kCom, kSdp, kSlp, kEgp, kEbp, kPad};
  for (int n = 0; n < 6000; ++n) {
    const bool control = random.chance(n < 3000 ? 0.1 : 0.5);
    rig.far.script.push_back(control ? kControls[random.below(6)] : random.below(256));
  }
  script_skip_set(3);
  script_frame(good);
  play_script();
  EXPECT_TRUE(std::equal(good.rbegin(), good.rend(), rig.near.received.rbegin()));
}

TEST_P(Pcs8b10b, LocksAndStaysLockedThroughOneErrorInAThousandBits) {
  rig.near.incoming.set_errors({.ber = 1e-3});
  rig.far.incoming.set_errors({.ber = 1e-3});
  ASSERT_TRUE(rig.lock(50'000));
  send(rig.far, 20'000, 0.3);
  EXPECT_FALSE(rig.run_until([this] { return !rig.locked(); }, rig.cycles_for(20'000)));
  EXPECT_GT(rig.near.words_with_errors, 100);
  EXPECT_GT(std::ranges::count(rig.near.received, FrameBlock{Kind::error}), 50);
}

TEST_P(Pcs8b10b, LosesLockOnABadLaneAndLocksAgainByItself) {
  const int lane = width - 1;
  using channel::LaneState;
  std::vector<std::function<void()>> faults = {
      [&] { rig.near.incoming.set_lane(lane, LaneState::silent); },
      [&] { rig.near.incoming.set_lane(lane, LaneState::noise); },
      [&] { rig.far.incoming.set_lane(lane, LaneState::silent); },
      [&] { rig.near.clocked = low_mask(lane); },
      [&] { rig.near.skew_bits[lane] += 3; },
  };
  // A slip of a whole symbol breaks no code group.
  if (width > 1) faults.emplace_back([&] { rig.near.skew_bits[lane] += 10; });
  ASSERT_TRUE(rig.lock());
  for (const auto& fault : faults) {
    send(rig.far, 500, 0);
    rig.run_symbols(drain_symbols / 2);
    fault();
    ASSERT_TRUE(rig.run_until([&] { return !rig.near.twin.out.locked && !rig.far.twin.out.locked; },
                              rig.cycles_for(80'000)));
    for (auto* end : {&rig.near, &rig.far}) end->incoming.set_lane(lane, LaneState::live);
    rig.near.clocked = 0xfff;
    ASSERT_TRUE(rig.lock(50'000));
    rig.run_symbols(drain_symbols + 500);
    expect_frames_to_cross(200);
  }
}

TEST(Pcs8b10bFaults, EachIsCaughtAndThoseOfTheCodersInTheirOwnBlocks) {
  for (std::size_t fault = 0; fault < kPcs8b10bFaults.size(); ++fault) {
    Pcs8b10bRig rig({8, 4, 20}, 4);
    rig.bench.rtl().plant(fault);
    try {
      rig.lock();
      Random random(1);
      const FrameBlocks frame = random_frame(random, 9);
      rig.near.to_send = rig.far.to_send = {frame.begin(), frame.end()};
      rig.run_symbols(6000);
      ADD_FAILURE() << "nothing showed the fault in " << kPcs8b10bFaults[fault].module;
    } catch (const tb::Mismatch& mismatch) {
      const std::string& module = kPcs8b10bFaults[fault].module;
      EXPECT_TRUE(!module.ends_with("coder") || mismatch.module == module) << mismatch.what();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Small, Pcs8b10b,
                         testing::Values(Link{{8, 4, 20}, 1}, Link{{8, 4, 20}, 4},
                                         Link{{32, 12, 40}, 8}, Link{{32, 12, 40}, 12}));

INSTANTIATE_TEST_SUITE_P(Long, Pcs8b10b,
                         testing::Values(Link{{64, 4, 160}, 1}, Link{{64, 4, 160}, 4},
                                         Link{{8, 1, 320}, 1}, Link{{128, 12, 160}, 4},
                                         Link{{128, 12, 160}, 8}, Link{{128, 12, 160}, 12}));

}  // namespace
}  // namespace lemni::phy
