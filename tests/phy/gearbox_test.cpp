// The blocks that reshape a stream: gearbox, deskew and 256B/257B.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <deque>

#include "lemni/common/random.hpp"
#include "lemni/phy/bit_queue.hpp"
#include "lemni/phy/twin/deskew.hpp"
#include "lemni/phy/twin/gearbox.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/support/clocked_rtl.hpp"

namespace lemni::phy {
namespace {

using tb::Lockstep;

TEST(Gearbox, KeepsEveryGrainInOrderWithAnyCountsAndStalls) {
  test::ClockedRtl rtl({"ib_gearbox", {{"GRAIN", 8}, {"IN", 5}, {"OUT", 7}}});
  rtl.reset(1);
  Gearbox rule(7);
  const auto counting_from = [](std::uint64_t first, int grains) {
    std::uint64_t word = 0;
    for (int i = 0; i < grains; ++i) word |= (first + i) % 256 << 8 * i;
    return word;
  };
  Random random(1);
  std::uint32_t written = 0, read = 0;
  for (int cycle = 0; cycle < 5000; ++cycle) {
    const bool valid = random.chance(0.8), ready = random.chance(0.7);
    const int in_count = random.between(0, 5), out_count = random.between(0, 7);
    rtl.set("valid_i", valid);
    rtl.set("ready_i", ready);
    rtl.set("in_count_i", in_count);
    rtl.set("out_count_i", out_count);
    rtl.set("data_i", counting_from(written, 5));
    const int taken = rule.filled() && ready ? out_count : 0;
    ASSERT_EQ(rtl.get("valid_o"), rule.filled());
    ASSERT_EQ(rtl.get("ready_o"), rule.has_room(taken));
    ASSERT_TRUE(!rule.filled() || rtl.get("data_o") == counting_from(read, 7));
    written += rule.clock(taken, valid, in_count) ? in_count : 0;
    read += taken;
    rtl.tick();
  }
  EXPECT_GT(read, 5000);
}

// Three lanes count their words, and mark every 64th.
class ThreeLanes : public testing::Test {
 protected:
  // Returns the words that came out.
  int run(std::array<int, 3> lead, int cycles) {
    int words = 0;
    for (int cycle = 0; cycle < cycles; ++cycle) {
      const LaneMask valid = random.chance(0.5) ? 7 : 0;
      const bool ready = random.chance(0.9);
      LaneMask marks = 0;
      std::array<std::uint8_t, kMaxLanes> data{};
      for (int lane = 0; lane < 3; ++lane) {
        data[lane] = (sent + lead[lane]) % 256;
        marks |= (data[lane] % 64 == 0) << lane;
      }
      sent += valid != 0;
      rtl.set("valid_i", valid);
      rtl.set("mark_i", marks);
      rtl.set("data_i", data[0] | data[1] << 8 | data[2] << 16);
      rtl.set("ready_i", ready);
      EXPECT_EQ(rtl.get("aligned_o"), rule.aligned());
      EXPECT_EQ(rtl.get("valid_o"), rule.valid());
      if (rule.valid() && ready) {
        ++words;
        out_of_line += rule[0] != rule[1];
        EXPECT_EQ(rtl.get("data_o") & 0xffff, rule[0] | rule[1] << 8);
        EXPECT_EQ(rtl.get("mark_o"), rule[0] % 64 == 0);
      }
      rule.clock(width, ready, valid, marks, data);
      rtl.tick();
      errors += rtl.get("error_o") != 0;
    }
    return words;
  }
  void enable(int lanes) {
    width = lanes;
    rtl.set("enable_i", low_mask(lanes));
    rtl.reset(1);
  }

  test::ClockedRtl rtl{{"ib_deskew", {{"LANES", 3}, {"WIDTH", 8}, {"DEPTH", 16}}}};
  Deskew<std::uint8_t> rule{16};
  Random random{2};
  int width = 0;
  int sent = 20;
  int errors = 0;
  int out_of_line = 0;
};

TEST_F(ThreeLanes, DeskewLinesUpTheEnabledLanesAndIgnoresTheOthers) {
  enable(2);
  EXPECT_GT(run({11, 0, 33}, 1000), 400);
  EXPECT_EQ(errors + out_of_line, 0);
}

TEST_F(ThreeLanes, DeskewDeliversNothingIfALaneLeadsByMoreThanItsQueue) {
  enable(3);
  EXPECT_EQ(run({0, 0, 17}, 1000), 0);
  EXPECT_GT(errors, 0);
}

TEST_F(ThreeLanes, DeskewStartsAgainWhenALaneLosesAWord) {
  enable(3);
  run({0, 3, 5}, 300);
  run({0, 4, 5}, 300);
  EXPECT_GT(errors, 0);
  out_of_line = 0;
  EXPECT_GT(run({0, 4, 5}, 300), 100);
  EXPECT_EQ(out_of_line, 0);
}

TEST(BitQueue, GivesBackTheSameBitsInPiecesOfAnySizeOrAsSymbols) {
  Random random(4);
  BitQueue queue;
  std::deque<bool> expected;
  for (int round = 0; round < 3000; ++round) {
    const int count = random.between(1, 64);
    const bool as_symbols = random.chance(0.5);
    Bits<640> bits = random.bits<640>();
    std::array<gf::Symbol, 64> symbols{};
    const int length = as_symbols ? 10 * count : random.between(1, 640);
    if (std::ssize(expected) < length || random.chance(0.5)) {
      for (int i = 0; i < count; ++i) symbols[i] = bits.get(10 * i, 10);
      as_symbols ? queue.push_symbols(symbols.data(), count)
                 : queue.push(bits.words.data(), length);
      for (int i = 0; i < length; ++i) expected.push_back(bits.get(i) != 0);
      continue;
    }
    as_symbols ? queue.pop_symbols(symbols.data(), count) : queue.pop(bits.words.data(), length);
    for (int i = 0; as_symbols && i < count; ++i) bits.set(10 * i, 10, symbols[i]);
    for (int i = 0; i < length; ++i, expected.pop_front()) ASSERT_EQ(bits.get(i), expected.front());
    ASSERT_EQ(queue.size(), expected.size());
  }
}

TEST(Transcode, LeavesOutTheSecondNibbleOfTheFirstControlBlock) {
  Bits<kGroupBits> group;
  transcode({{{kSyncData, 0x1111111111111111},
              {kSyncControl, 0x22222222222222b4},
              kIdleBlock,
              {kSyncData, 0x3333333333333333}}},
            group.words.data(), 0);
  EXPECT_EQ(group.get(0, 5), 0b1001'0);
  EXPECT_EQ(group.get(5, 64), 0x1111111111111111);
  EXPECT_EQ(group.get(69, 60), 0x222222222222224);
  EXPECT_EQ(group.get(129, 64), kIdleBlock.payload);
  EXPECT_EQ(group.get(193, 64), 0x3333333333333333);
}

TEST(Transcode, RestoresAnyFourBlocksAndSpreadsAnInvalidHeaderToAllFour) {
  TranscodeEncoderTwin encoder(1);
  TranscodeDecoderTwin decoder(1);
  Lockstep encoder_bench({"ib_256b257b_encoder", {{"GROUPS", 1}}}, encoder);
  Lockstep decoder_bench({"ib_256b257b_decoder", {{"GROUPS", 1}}}, decoder);
  encoder_bench.reset();
  decoder_bench.reset();
  Random random(3);
  encoder.in.valid = decoder.in.valid = true;
  for (int headers = 0; headers < 20 * 256; ++headers) {
    bool legal = true;
    for (int b = 0; b < kGroupBlocks; ++b) {
      encoder.in.headers[b] = headers >> 2 * b & 3;
      encoder.in.payloads[b] = random.next() << 8 | kTypeOfNibble[random.between(1, 15)];
      legal &= encoder.in.headers[b] == kSyncData || encoder.in.headers[b] == kSyncControl;
    }
    encoder_bench.cycle();
    decoder.in.groups = encoder.out.groups;
    decoder_bench.cycle();
    for (int b = 0; b < kGroupBlocks; ++b) {
      ASSERT_EQ(decoder.out.headers[b], legal ? encoder.in.headers[b] : kSyncInvalid);
      ASSERT_TRUE(!legal || decoder.out.payloads[b] == encoder.in.payloads[b]);
    }
    decoder.in.groups = random.bits<GroupWord::kSize>(kGroupBits);
    decoder_bench.cycle();
  }
}

}  // namespace
}  // namespace lemni::phy
