// The blocks that reshape a stream: gearbox, deskew and 256B/257B.
#include <gtest/gtest.h>

#include <array>
#include <cstdint>

#include "lemni/common/random.hpp"
#include "lemni/phy/twin/deskew_twin.hpp"
#include "lemni/phy/twin/gearbox_twin.hpp"
#include "lemni/phy/twin/transcode_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {
namespace {

using tb::Lockstep;

TEST(Gearbox, KeepsEveryGrainInOrderWithAnyCountsAndStalls) {
  GearboxTwin<64> twin(8, 5, 7);
  Lockstep bench({"ib_gearbox", {{"GRAIN", 8}, {"IN", 5}, {"OUT", 7}}}, twin);
  bench.reset();
  Random random(1);
  std::uint32_t written = 0, read = 0;
  for (int cycle = 0; cycle < 5000; ++cycle) {
    twin.in = {.valid = random.chance(0.8), .ready = random.chance(0.7)};
    twin.in.in_count = random.between(0, 5);
    twin.in.out_count = random.between(0, 7);
    for (int i = 0; i < 5; ++i) twin.in.data.set(8 * i, 8, written + i);
    bench.check();
    for (int i = 0; twin.out.valid && i < 7; ++i) {
      ASSERT_EQ(twin.out.data.get(8 * i, 8), (read + i) % 256);
    }
    if (twin.in.valid && twin.out.ready) written += twin.in.in_count;
    if (twin.out.valid && twin.in.ready) read += twin.in.out_count;
    bench.cycle();
  }
  EXPECT_GT(read, 5000);
}

// Three lanes count their words, and mark every 64th.
class Deskew : public testing::Test {
 protected:
  // Returns the words that came out.
  int run(std::array<int, 3> lead, int cycles) {
    int words = 0;
    for (int cycle = 0; cycle < cycles; ++cycle) {
      twin.in.valid = random.chance(0.5) ? 7 : 0;
      twin.in.ready = random.chance(0.9);
      twin.in.mark = 0;
      for (int lane = 0; lane < 3; ++lane) {
        twin.in.data[lane].words[0] = (sent + lead[lane]) % 256;
        twin.in.mark |= ((sent + lead[lane]) % 64 == 0) << lane;
      }
      sent += twin.in.valid != 0;
      if (twin.out.valid && twin.in.ready) {
        ++words;
        out_of_line += twin.out.data[0] != twin.out.data[1];
        EXPECT_EQ(twin.out.mark, twin.out.data[0].words[0] % 64 == 0);
      }
      bench.cycle();
      errors += twin.out.error;
    }
    return words;
  }
  void enable(LaneMask lanes) {
    twin.in.enable = lanes;
    bench.reset();
  }

  DeskewTwin twin{3, 8, 16};
  Lockstep bench{{"ib_deskew", {{"LANES", 3}, {"WIDTH", 8}, {"DEPTH", 16}}}, twin};
  Random random{2};
  int sent = 20;
  int errors = 0;
  int out_of_line = 0;
};

TEST_F(Deskew, LinesUpTheEnabledLanesAndIgnoresTheOthers) {
  enable(0b011);
  EXPECT_GT(run({11, 0, 33}, 1000), 400);
  EXPECT_EQ(errors + out_of_line, 0);
}

TEST_F(Deskew, DeliversNothingIfALaneLeadsByMoreThanItsQueue) {
  enable(0b111);
  EXPECT_EQ(run({0, 0, 17}, 1000), 0);
  EXPECT_GT(errors, 0);
}

TEST_F(Deskew, StartsAgainWhenALaneLosesAWord) {
  enable(0b111);
  run({0, 3, 5}, 300);
  run({0, 4, 5}, 300);
  EXPECT_GT(errors, 0);
  out_of_line = 0;
  EXPECT_GT(run({0, 4, 5}, 300), 100);
  EXPECT_EQ(out_of_line, 0);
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
