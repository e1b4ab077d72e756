#include "lemni/fec/fire.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/fec/twin/fire_decoder_twin.hpp"
#include "lemni/fec/twin/fire_encoder_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/support/environment.hpp"
#include "tests/support/ieee_vector.hpp"

namespace lemni::fec::fire {
namespace {

Beats read_vector(const std::string& name) {
  const Bits<kWordBits> bits = test::read_ieee_vector(name);
  Beats beats;
  for (int i = 0; i < kBeats; ++i) beats[i].copy(0, bits, 66 * i, 66);
  return beats;
}

Beats random_blocks(Random& random) {
  Beats blocks;
  for (Beat& block : blocks) {
    block = random.bits<66>();
    block.set(0, 1, ~block.get(1));
  }
  return blocks;
}

Beats with_burst(Beats line, int start, std::uint64_t pattern) {
  for (int at = start; pattern != 0 && at < kWordBits; ++at, pattern >>= 1) {
    line[at / 66].set(at % 66, 1, line[at / 66].get(at % 66) ^ (pattern & 1));
  }
  return line;
}

std::uint64_t random_burst(int length, Random& random) {
  return (random.next() & low_mask(length)) | 1 | std::uint64_t{1} << (length - 1);
}

struct EncoderBench {
  EncoderBench() { lockstep.reset(1); }

  std::vector<Beats> run(const std::vector<Beats>& words, double gap_chance) {
    for (const Beats& word : words) {
      for (const Beat& block : word) {
        while (random.chance(gap_chance)) cycle(false, random.bits<66>());
        cycle(true, block);
      }
    }
    for (int i = 0; i < 3; ++i) cycle(false, {});
    return std::exchange(done, {});
  }
  void cycle(bool valid, const Beat& block) {
    twin.in = {.valid = valid, .block = block};
    lockstep.cycle();
    if (twin.out.valid) open.at(beats++) = twin.out.line;
    if (twin.out.last && std::exchange(beats, 0) == kBeats) done.push_back(open);
  }
  void reset() {
    lockstep.reset(1);
    beats = 0;
    done.clear();
  }

  FireEncoderTwin twin;
  tb::Lockstep lockstep{{"ib_fire_encoder"}, twin};
  Random random{2};
  Beats open;
  int beats = 0;
  std::vector<Beats> done;
};

struct DecoderBench {
  DecoderBench() { lockstep.reset(1); }

  std::vector<Decoded> run(const std::vector<Beats>& words, double gap_chance) {
    for (const Beats& word : words) {
      for (const Beat& line : word) {
        while (random.chance(gap_chance)) cycle(false, random.bits<66>());
        cycle(true, line);
      }
    }
    for (int i = 0; i < FireDecoderTwin::kLatency + kBeats + 2; ++i) cycle(false, {});
    return std::exchange(done, {});
  }
  void cycle(bool valid, const Beat& line) {
    twin.in = {.valid = valid, .line = line};
    lockstep.cycle();
    clean_words += twin.out.checked && twin.out.clean;
    if (twin.out.valid) open.blocks.at(beats++) = twin.out.block;
    open.verdict = twin.out.failed      ? Verdict::failed
                   : twin.out.corrected ? Verdict::corrected
                                        : Verdict::clean;
    if (twin.out.last && std::exchange(beats, 0) == kBeats) done.push_back(open);
  }
  void reset() {
    lockstep.reset(1);
    beats = 0;
    done.clear();
  }

  FireDecoderTwin twin;
  tb::Lockstep lockstep{{"ib_fire_decoder"}, twin};
  Random random{3};
  Decoded open;
  int beats = 0;
  int clean_words = 0;
  std::vector<Decoded> done;
};

TEST(Fire, ModelMatchesTheIeeeVector) {
  REQUIRE_OUTSIDE_DATA();
  const Beats blocks = read_vector("fire-2112-in.txt"), line = read_vector("fire-2112-out.txt");
  EXPECT_EQ(encode(blocks), line);
  EXPECT_EQ(decode(line), (Decoded{blocks, Verdict::clean}));
}

TEST(Fire, RtlMatchesTheIeeeVector) {
  REQUIRE_OUTSIDE_DATA();
  const Beats blocks = read_vector("fire-2112-in.txt"), line = read_vector("fire-2112-out.txt");
  EXPECT_EQ(EncoderBench().run({blocks, blocks}, 0), std::vector(2, line));
  EXPECT_THAT(
      DecoderBench().run({line, with_burst(line, 60, 0x7ff)}, 0),
      testing::ElementsAre(Decoded{blocks, Verdict::clean}, Decoded{blocks, Verdict::corrected}));
}

TEST(Fire, RtlCorrectsBurstsOfEveryPatternAndAtEveryPosition) {
  Random random(1);
  std::vector<Beats> words;
  std::vector<Decoded> expected;
  const auto add = [&](int start, std::uint64_t pattern) {
    expected.push_back({random_blocks(random), Verdict::corrected});
    words.push_back(with_burst(encode(expected.back().blocks), start, pattern));
  };
  for (int start = 0; start < kWordBits; ++start) add(start, random_burst(kBurstBits, random));
  for (int pattern = 1; pattern < 1 << kBurstBits; pattern += 2) {
    add(random.between(0, kWordBits - kBurstBits), pattern);
  }
  EXPECT_TRUE(DecoderBench().run(words, 0) == expected);
}

TEST(Fire, RtlMarksEveryBlockOfAWordThatItCannotCorrect) {
  Random random(4);
  std::vector<Beats> words;
  for (int i = 0; i < 500; ++i) {
    const Beats line = encode(random_blocks(random));
    words.push_back(with_burst(line, random.between(0, kWordBits - 32),
                               random_burst(random.between(kBurstBits + 1, 32), random)));
  }
  int failures = 0;
  for (const Decoded& word : DecoderBench().run(words, 0.05)) {
    ASSERT_NE(word.verdict, Verdict::clean);
    if (word.verdict != Verdict::failed) continue;
    ++failures;
    for (const Beat& block : word.blocks) ASSERT_EQ(block.get(0, 2), 0b11);
  }
  EXPECT_GT(failures, 490);  // A longer burst may, rarely, look like a short one elsewhere.
}

// An error in the parity alone can give any syndrome, also that of a burst in the longer word that
// this one is cut from.
TEST(Fire, RtlRefusesABurstThatLiesPartlyOrWhollyOutsideTheWord) {
  Random random(5);
  std::vector<Beats> words;
  for (const int start : {-30, -11, -10, -1, kWordBits - 10, kWordBits - 1, kWordBits, 2150}) {
    constexpr int kPeriod = 21 * 2047;
    auto syndrome = static_cast<std::uint32_t>(random_burst(kBurstBits, random) << 21);
    for (int i = 0; i < kPeriod + kWordBits - kBurstBits - start; ++i) syndrome = times_x(syndrome);
    words.push_back(with_burst(encode(random_blocks(random)), kWordBits - 32, syndrome));
  }
  EXPECT_THAT(DecoderBench().run(words, 0),
              testing::AllOf(testing::SizeIs(words.size()),
                             testing::Each(testing::Field(&Decoded::verdict, Verdict::failed))));
}

TEST(Fire, RtlCallsAWordCleanOnlyAtTheRightBitOffset) {
  Random random(6);
  const Beats line = encode(random_blocks(random));
  std::vector<Beats> words(kWordBits);
  for (int offset = 0; offset < kWordBits; ++offset) {
    for (int bit = 0; bit < kWordBits; ++bit) {
      const int from = (bit + offset) % kWordBits;
      words[offset][bit / 66].set(bit % 66, 1, line[from / 66].get(from % 66));
    }
  }
  DecoderBench bench;
  EXPECT_EQ(bench.run(words, 0).at(0).verdict, Verdict::clean);
  EXPECT_EQ(bench.clean_words, 1);
}

TEST(Fire, RtlTakesGapsAndStartsAfreshAfterAResetAtAnyStage) {
  Random random(7);
  EncoderBench encoder;
  DecoderBench decoder;
  for (int cycles = 0; cycles < 110; ++cycles) {
    for (int i = 0; i < cycles; ++i) {
      encoder.cycle(true, random.bits<66>());
      decoder.cycle(true, random.bits<66>());
    }
    encoder.reset();
    decoder.reset();
    const Beats first = random_blocks(random), second = random_blocks(random);
    std::vector<Beats> line = encoder.run({first, second}, 0.3);
    line.at(1) = with_burst(line.at(1), random.between(0, kWordBits - 1), 0x5a5);
    ASSERT_THAT(decoder.run(line, 0.3), testing::ElementsAre(Decoded{first, Verdict::clean},
                                                             Decoded{second, Verdict::corrected}));
  }
}

TEST(LongFire, LockstepExposesAFaultInEachCore) {
  const auto exposes = [](auto twin, const tb::Fault& fault, auto drive) {
    tb::Lockstep lockstep({.top = fault.module, .faults = {fault}}, twin);
    lockstep.reset();
    lockstep.rtl().plant(0);
    Random random(8);
    const Beats line = with_burst(encode(random_blocks(random)), 1000, 0x7ff);
    const auto run = [&] {
      for (int i = 0; i < 4 * kBeats; ++i) {
        drive(twin, line[i % kBeats]);
        lockstep.cycle();
      }
    };
    EXPECT_THAT(run, testing::ThrowsMessage<tb::Mismatch>(testing::HasSubstr(fault.module)));
  };
  exposes(FireEncoderTwin{}, {"ib_fire_encoder", "block_number == 0", "block_number == 1"},
          [](auto& twin, const Beat& beat) { twin.in = {.valid = true, .block = beat}; });
  exposes(FireDecoderTwin{}, {"ib_fire_decoder", "reach_q - 12'd65", "reach_q - 12'd66"},
          [](auto& twin, const Beat& beat) { twin.in = {.valid = true, .line = beat}; });
}

}  // namespace
}  // namespace lemni::fec::fire
