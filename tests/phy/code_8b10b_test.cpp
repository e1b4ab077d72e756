#include "lemni/phy/code_8b10b.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/phy/twin/coder_8b10b_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {
namespace {

constexpr std::array kDisparities = {Disparity::negative, Disparity::positive};

std::vector<Symbol> all_symbols() {
  std::vector<Symbol> symbols;
  for (Symbol symbol = 0; symbol < 512; ++symbol) {
    if (is_symbol(symbol)) symbols.push_back(symbol);
  }
  return symbols;
}

// The digest is FNV-1a over the table of the Python package encdec8b10b 1.0: for each symbol and
// disparity, two bytes that hold the code group and, in bit 10, the disparity after it.
TEST(Code8b10b, MatchesAnIndependentTable) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const Symbol symbol : all_symbols()) {
    for (Disparity disparity : kDisparities) {
      const unsigned group = encode_8b10b(symbol, disparity);
      const unsigned entry = group | static_cast<unsigned>(disparity) << 10;
      for (const unsigned byte : {entry & 0xff, entry >> 8})
        digest = (digest ^ byte) * 0x100000001b3;
    }
  }
  EXPECT_EQ(all_symbols().size(), 256 + 12);
  EXPECT_EQ(digest, 0xd10904259c94412d);
}

TEST(Code8b10b, RunningDisparityIsTheSumOfTheBitsSent) {
  const auto sum = [](Disparity disparity) { return disparity == Disparity::positive ? 1 : -1; };
  for (const Symbol symbol : all_symbols()) {
    for (const Disparity before : kDisparities) {
      Disparity after = before;
      const int ones = std::popcount(encode_8b10b(symbol, after));
      EXPECT_EQ(sum(before) + 2 * ones - 10, sum(after)) << symbol;
    }
  }
}

TEST(Code8b10b, RunsEndAtFiveBitsAndCommasStartOnlyTheCommaSymbols) {
  for (const Symbol first : all_symbols()) {
    if (first == control_symbol(28, 7))
      continue;  // Makes commas across symbols, so no one sends it.
    const bool has_comma = first == kCom || first == control_symbol(28, 1);
    for (const Symbol second : all_symbols()) {
      for (Disparity disparity : kDisparities) {
        unsigned bits = encode_8b10b(first, disparity);
        bits |= encode_8b10b(second, disparity) << 10;
        for (int offset = 0; offset < 10; ++offset) {
          const unsigned seven = bits >> offset & 0x7f;
          ASSERT_TRUE((seven & 0x3f) != 0 && (seven & 0x3f) != 0x3f);
          ASSERT_EQ(seven == 0b1111100 || seven == 0b0000011, has_comma && offset == 0);
        }
      }
    }
  }
}

TEST(Code8b10b, DecodesExactlyTheGroupsThatTheEncoderSends) {
  for (const Disparity before : kDisparities) {
    int valid = 0;
    for (CodeGroup group = 0; group < 1024; ++group) {
      Disparity received = before;
      Disparity sent = before;
      const Symbol symbol = decode_8b10b(group, received);
      if (symbol == kViolation) continue;
      ++valid;
      EXPECT_EQ(encode_8b10b(symbol, sent), group);
      EXPECT_EQ(received, sent);
    }
    EXPECT_EQ(valid, 256 + 12);
  }
}

// Both draw each symbol or group some twenty times or more at each disparity.
TEST(Code8b10b, TheRtlEncodesEverySymbol) {
  Encoder8b10bTwin twin(3);
  tb::Lockstep bench({"ib_8b10b_encoder", {{"SYMBOLS", 3}}}, twin);
  bench.reset();
  Random random(1);
  const auto symbols = all_symbols();
  for (int cycle = 0; cycle < 8000; ++cycle) {
    twin.in.valid = random.chance(0.9);
    for (int i = 0; i < 3; ++i) twin.in.symbols[i] = symbols[random.below(symbols.size())];
    ASSERT_NO_THROW(bench.cycle());
  }
}

TEST(Code8b10b, TheRtlDecodesEveryGroup) {
  Decoder8b10bTwin twin(3);
  tb::Lockstep bench({"ib_8b10b_decoder", {{"SYMBOLS", 3}}}, twin);
  bench.reset();
  Random random(2);
  for (int cycle = 0; cycle < 16'000; ++cycle) {
    twin.in.valid = random.chance(0.9);
    twin.in.groups = random.bits<kMaxSerdesBits>(30);
    ASSERT_NO_THROW(bench.cycle());
  }
}

}  // namespace
}  // namespace lemni::phy
