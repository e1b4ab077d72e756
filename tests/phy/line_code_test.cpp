#include "lemni/phy/line_code.hpp"

#include <gmock/gmock.h>

#include <array>
#include <set>
#include <vector>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/phy/transcode.hpp"
#include "lemni/phy/twin/block_coder_twin.hpp"
#include "lemni/phy/twin/scrambler_twin.hpp"
#include "lemni/phy/twin/xgmii_coder_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/support/ieee_vector.hpp"
#include "tests/support/instruction_sets.hpp"

namespace lemni::phy {
namespace {

using tb::Lockstep;

// The faults sleep until a test plants them.
const tb::Design kEncoder{.top = "ib_64b66b_encoder",
                          .faults = {{"ib_64b66b_encoder", "4'hf", "4'he"}}};
const tb::Design kDecoder{
    .top = "ib_64b66b_decoder",
    .faults = {{"ib_64b66b_decoder", "!block.control && !block.start", "!block.control"}}};

Block block_on_line(const std::uint64_t* line, std::size_t index) {
  return {static_cast<std::uint8_t>(get_bits(line, 66 * index, 2)),
          get_bits(line, 66 * index + 2, 64)};
}

// Mostly a word of some legal format, and sometimes one bit away from it.
Block random_block(Random& random) {
  constexpr std::uint64_t kCodes[] = {0x00, 0x06, 0x1e, 0x2d, 0x33, 0x4b, 0x55, 0x66, 0x78};
  if (random.chance(0.25)) return {kSyncData, random.next()};
  Block block{kSyncControl, 0};
  const std::uint64_t type = kTypeOfNibble[random.between(1, 15)];
  do {
    block.payload = (random.next() << 8) | type;
    for (int i = 0; i < 8; ++i) set_bits(&block.payload, 8 + 7 * i, 7, kCodes[random.below(9)]);
    if (random.chance(0.5)) set_bits(&block.payload, 8, 24, random.next());
    if (random.chance(0.5)) set_bits(&block.payload, 40, 24, random.next());
    if (random.chance(0.5)) set_bits(&block.payload, 32, 4, 15 * random.below(2));
    if (random.chance(0.5)) set_bits(&block.payload, 36, 4, 15 * random.below(2));
  } while (decode_xgmii(block).kind == BlockClass::error);
  if (random.chance(0.15)) block.payload ^= std::uint64_t{1} << random.below(64);
  if (random.chance(0.02)) block.header = 3 * random.below(2);
  return block;
}

FrameBlock random_frame_block(Random& random) {
  return {static_cast<Kind>(random.between(0, static_cast<int>(Kind::error))), random.next()};
}

TEST(Scrambler, FollowsItsPolynomialBitByBitInPiecesOfAnySize) {
  Random random(1);
  Scrambler scrambler, descrambler;
  std::vector<bool> line(58, true);
  for (int piece = 0; piece < 500; ++piece) {
    const int bits = random.between(1, 64);
    const std::uint64_t plain = random.next() & low_mask(bits);
    const std::uint64_t scrambled = scrambler.scramble(plain, bits);
    for (int bit = 0; bit < bits; ++bit) {
      line.push_back((plain >> bit & 1) ^ line.end()[-39] ^ line.end()[-58]);
      ASSERT_EQ(scrambled >> bit & 1, line.back());
    }
    ASSERT_EQ(descrambler.descramble(scrambled, bits), plain);
  }
}

TEST(LineCode, ModelMatchesTheIeeeVector) {
  REQUIRE_OUTSIDE_DATA();
  const auto line = test::read_ieee_vector("fire-2112-in.txt").words;
  std::array<Kind, kRunBlocks> kinds{};
  std::array<std::uint64_t, kRunBlocks> data{};
  Scrambler receiver;
  decode_line(line, receiver, kinds, data);
  EXPECT_THAT(std::span(kinds).subspan(1), testing::Each(Kind::idle));

  Scrambler sender(block_on_line(line.data(), 0).payload);
  const Block idle = encode_xgmii(kXgmiiIdle).word;
  for (std::size_t i = 1; i < kRunBlocks; ++i) {
    EXPECT_EQ((Block{idle.header, sender.scramble(idle.payload)}), block_on_line(line.data(), i));
  }
}

TEST(LineCode, RtlMatchesTheIeeeVector) {
  REQUIRE_OUTSIDE_DATA();
  const auto line = test::read_ieee_vector("fire-2112-in.txt").words;
  ScramblerTwin scrambler(64, false), descrambler(64, true);
  XgmiiEncoderTwin encoder;
  XgmiiDecoderTwin decoder;
  Lockstep scrambler_bench({"ib_scrambler", {{"WIDTH", 64}}}, scrambler);
  Lockstep descrambler_bench({"ib_scrambler", {{"WIDTH", 64}, {"DESCRAMBLE", 1}}}, descrambler);
  Lockstep encoder_bench(kEncoder, encoder);
  Lockstep decoder_bench(kDecoder, decoder);
  const auto step = [](Lockstep& bench, auto& twin) {
    twin.in.valid = true;
    bench.cycle();
    bench.check();
  };
  for (Lockstep* bench : {&scrambler_bench, &descrambler_bench, &encoder_bench, &decoder_bench}) {
    bench->reset();
  }

  // The first block only gives both scramblers the state of the sample.
  descrambler.in.data.words[0] = block_on_line(line.data(), 0).payload;
  step(descrambler_bench, descrambler);
  scrambler.in.data = descrambler.out.data;
  step(scrambler_bench, scrambler);
  for (std::size_t i = 1; i < kRunBlocks; ++i) {
    const Block sample = block_on_line(line.data(), i);
    encoder.in.word = kXgmiiIdle;
    step(encoder_bench, encoder);
    scrambler.in.data.words[0] = encoder.out.block.payload;
    step(scrambler_bench, scrambler);
    EXPECT_EQ((Block{encoder.out.block.header, scrambler.out.data.words[0]}), sample);

    descrambler.in.data.words[0] = sample.payload;
    step(descrambler_bench, descrambler);
    decoder.in.block = {sample.header, descrambler.out.data.words[0]};
    step(decoder_bench, decoder);
    EXPECT_TRUE(i == 1 || (decoder.out.valid && decoder.out.word == kXgmiiIdle));
  }
}

TEST(LineCode, VectorCodeMatchesTheRulesOnEveryInstructionSet) {
  test::on_every_instruction_set([] {
    Random random(2);
    Scrambler rule, sender, receiver;
    for (const std::size_t runs : {1, 0, 8, 21}) {
      std::vector<Kind> kinds(runs * kRunBlocks, Kind::data), kinds_back(kinds.size());
      std::vector<std::uint64_t> data(kinds.size()), data_back(data), line(runs * kRunWords);
      for (std::size_t i = 0; i < kinds.size(); ++i) {
        data[i] = random.next();
        if (random.chance(runs == 1 ? 1 : 0.02)) kinds[i] = random_frame_block(random).kind;
      }
      encode_line(kinds, data, sender, line);
      decode_line(line, receiver, kinds_back, data_back);
      for (std::size_t i = 0; i < kinds.size(); ++i) {
        const Block block = encode_block({kinds[i], data[i]});
        ASSERT_EQ(block_on_line(line.data(), i),
                  (Block{block.header, rule.scramble(block.payload)}));
        ASSERT_EQ((FrameBlock{kinds_back[i], data_back[i]}), decode_block(block));
      }
    }
  });
}

TEST(LineCode, RefusesAPartOfARun) {
  std::vector<Kind> kinds(31);
  std::vector<std::uint64_t> data(31), line(33);
  Scrambler scrambler;
  EXPECT_THROW(encode_line(kinds, data, scrambler, line), InputError);
}

TEST(Xgmii, WordsGetTheBlocksOfTheStandardsTable) {
  const std::pair<XgmiiWord, std::uint64_t> rows[] = {
      {{0x01, 0xd5555555555555fb}, 0xd555555555555578},  // start and preamble
      {{0x1f, 0x555555fb07070707}, 0x5555550000000033},  // the same in the second half
      {{0x11, 0x0200009c0100009c}, 0x0200000001000055},  // local fault, remote fault
      {{0xf1, 0x070707070302015c}, 0x0000000f0302014b},  // a signal ordered set
      {{0xf8, 0x07070707fd030201}, 0x00000000030201b4},  // terminate after three bytes
      {{0xff, 0x0606060606060606}, 0x0c183060c183061e},  // low-power idle
  };
  for (const auto& [word, payload] : rows) {
    EXPECT_EQ(encode_xgmii(word).word, (Block{kSyncControl, payload}));
    EXPECT_EQ(decode_xgmii({kSyncControl, payload}).word, word);
  }
}

TEST(Xgmii, BlocksOutOfOrderAreErrors) {
  using enum BlockClass;
  const std::pair<BlockClass, bool> steps[] = {
      {data, false},    {start, false}, {control, true},   {start, true},
      {control, false}, {data, true},   {start, false},    {terminate, true},
      {start, true},    {data, true},   {terminate, true}, {terminate, false}};
  BlockOrder order;
  for (const auto& [kind, accepted] : steps) EXPECT_EQ(order.accept(kind), accepted);
}

TEST(Xgmii, RtlCodesEveryFormatAndRefusesItsNearMisses) {
  XgmiiEncoderTwin encoder;
  XgmiiDecoderTwin decoder;
  Lockstep encoder_bench(kEncoder, encoder);
  Lockstep decoder_bench(kDecoder, decoder);
  encoder_bench.reset();
  decoder_bench.reset();
  Random random(3);
  std::set<std::uint64_t> types_encoded, controls_decoded;
  for (int cycle = 0; cycle < 30'000; ++cycle) {
    encoder.in.rst = decoder.in.rst = random.chance(0.002);
    encoder.in.valid = decoder.in.valid = random.chance(0.9);
    decoder.in.block = random_block(random);
    const auto [word, kind] = decode_xgmii(decoder.in.block);
    ASSERT_EQ(decode_xgmii(encode_xgmii(word).word).word, word);
    encoder.in.word = word;
    if (random.chance(0.1)) encoder.in.word.data ^= std::uint64_t{1} << random.below(64);
    if (random.chance(0.1)) encoder.in.word.control ^= 1 << random.below(8);
    encoder_bench.cycle();
    decoder_bench.cycle();
    if (encoder.out.block.header == kSyncControl && encoder.out.valid && !encoder.out.error) {
      types_encoded.insert(encoder.out.block.payload & 0xff);
    }
    if (decoder.out.valid && !decoder.out.error) controls_decoded.insert(decoder.out.word.control);
  }
  EXPECT_EQ(types_encoded.size(), 15);
  EXPECT_EQ(controls_decoded.size(), 13);
}

TEST(Xgmii, LockstepCatchesAFaultInEitherCoder) {
  XgmiiEncoderTwin encoder;
  XgmiiDecoderTwin decoder;
  Lockstep encoder_bench(kEncoder, encoder), decoder_bench(kDecoder, decoder);
  Random random(5);
  for (Lockstep* bench : {&encoder_bench, &decoder_bench}) {
    bench->reset();
    bench->rtl().plant(0);
    const auto run = [&] {
      for (int cycle = 0; cycle < 1000; ++cycle) {
        decoder.in = {.valid = true, .block = random_block(random)};
        encoder.in = {.valid = true, .word = decode_xgmii(decoder.in.block).word};
        bench->cycle();
      }
    };
    EXPECT_THROW(run(), tb::Mismatch);
  }
}

TEST(BlockMap, UsesOnlyLegalClause49BlocksAndLosesOnlyTheLastByteOfABadEnd) {
  constexpr std::uint64_t kBytes = 0x8877665544332211;
  const std::pair<Kind, std::uint64_t> kept[] = {
      {Kind::idle, 0},        {Kind::data, kBytes},           {Kind::start, 0x8877665544332200},
      {Kind::end4, 0x332211}, {Kind::end8, 0x77665544332211}, {Kind::link, 0x77665544332200},
      {Kind::bad4, 0x2211},   {Kind::bad8, 0x665544332211}};
  for (const auto& [kind, data] : kept) {
    const Block block = encode_block({kind, kBytes});
    EXPECT_NE(decode_xgmii(block).kind, BlockClass::error);
    EXPECT_EQ(decode_block(block), (FrameBlock{kind, data}));
  }
  EXPECT_EQ(decode_block(encode_block({Kind::error, kBytes})).kind, Kind::error);
}

TEST(BlockMap, RtlTurnsEveryDamagedHeaderTypeOrPadIntoAnError) {
  BlockEncoderTwin encoder(1);
  BlockDecoderTwin decoder(1);
  Lockstep encoder_bench({"ib_block_encoder", {{"SLOTS", 1}}}, encoder);
  Lockstep decoder_bench({"ib_block_decoder", {{"SLOTS", 1}}}, decoder);
  encoder_bench.reset();
  decoder_bench.reset();
  Random random(4);
  encoder.in.valid = decoder.in.valid = true;
  for (int cycle = 0; cycle < 10'000; ++cycle) {
    encoder.in.kinds[0] = static_cast<Kind>(random.below(1 << kKindBits));
    encoder.in.data[0] = random.next();
    encoder_bench.cycle();
    const int flipped = random.between(0, 99);
    decoder.in.headers[0] = encoder.out.headers[0] ^ (flipped < 2 ? 1 << flipped : 0);
    decoder.in.payloads[0] = encoder.out.payloads[0];
    if (flipped >= 2 && flipped < 66) decoder.in.payloads[0] ^= std::uint64_t{1} << (flipped - 2);
    decoder_bench.cycle();
    const Kind kind = encoder.in.kinds[0];
    if (flipped < 2 || (flipped < 10 && kind != Kind::data) ||
        (flipped < 66 && kind == Kind::idle)) {
      ASSERT_EQ(decoder.out.kinds[0], Kind::error);
    } else if (flipped >= 66) {
      ASSERT_EQ(decoder.out.kinds[0], std::min(kind, Kind::error));
    }
  }
}

}  // namespace
}  // namespace lemni::phy
