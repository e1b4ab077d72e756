// The harness holds the RTL to its twin, and these tests hold the twin to parse() and build().
#include <gtest/gtest.h>

#include "lemni/link/twin/builder_twin.hpp"
#include "lemni/link/twin/parser_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/slot_stream.hpp"

namespace lemni::link {
namespace {

using test::Bytes;
using test::Spacing;

constexpr Spacing kSpacings[] = {{}, {.gap = 0.3, .idle = 0.3}};

struct Result {
  bool parsed = false;
  std::uint16_t present = 0;
  Headers headers;
  std::size_t header_bytes = 0, payload_bytes = 0;
  bool operator==(const Result&) const = default;
};

std::vector<Result> model_results(const std::vector<Bytes>& packets) {
  std::vector<Result> results;
  for (const Bytes& bytes : packets) {
    const Packet packet = parse(bytes);
    results.emplace_back();
    if (packet.malformed != Malformed::no) continue;
    results.back() = {true, packet.present.bits, from_bits(to_bits(packet.headers, packet.present)),
                      static_cast<std::size_t>(packet.payload.data() - bytes.data()),
                      packet.payload.size()};
  }
  return results;
}

class Parser : public testing::TestWithParam<int> {
 protected:
  Parser() { bench.reset(1); }

  std::vector<Result> run(const std::vector<Bytes>& packets, Spacing spacing) {
    std::vector<Result> results;
    std::vector<SlotWord> passed;
    for (const SlotWord& word : test::to_stream(packets, slots, spacing, random)) {
      twin.in.word = word;
      bench.cycle();
      const ParserTwin::Outputs& out = twin.out;
      passed.push_back(out.word);
      for (int g = 0; g < kMaxGroups; ++g) {
        if (has(out.malformed, g)) results.emplace_back();
        if (!has(out.parsed, g)) continue;
        results.push_back({true, out.present[g], from_bits(out.headers[g]), out.header_bytes[g],
                           out.payload_bytes[g]});
      }
    }
    EXPECT_EQ(test::from_stream(passed, slots), packets);
    return results;
  }

  int slots = GetParam() / 8;
  Random random{1};
  ParserTwin twin{GetParam()};
  tb::Lockstep bench{{"ib_parser", {{"BYTES", GetParam()}}}, twin};
};

TEST_P(Parser, GivesTheModelsFieldsForRealPackets) {
  REQUIRE_OUTSIDE_DATA();
  const auto packets = test::real_packets();
  for (const Spacing spacing : kSpacings) EXPECT_EQ(run(packets, spacing), model_results(packets));
}

TEST_P(Parser, DecodesEveryOpcodeBackToBackAndWithGaps) {
  const auto packets = test::assorted_packets(random);
  for (const Spacing spacing : kSpacings) EXPECT_EQ(run(packets, spacing), model_results(packets));
}

TEST_P(Parser, FlagsPacketsTooShortForTheirHeaders) {
  auto packets = test::assorted_packets(random);
  for (Bytes& packet : packets) {
    Lrh lrh = decode<Lrh>(packet);
    lrh.pkt_len = std::max(4, lrh.pkt_len - random.between(0, 3));
    encode(lrh, packet);
    packet.resize(packet_bytes(lrh.pkt_len));
  }
  const auto expected = model_results(packets);
  ASSERT_GT(std::count(expected.begin(), expected.end(), Result{}), 100);
  EXPECT_EQ(run(packets, {}), expected);
}

TEST_P(Parser, RecoversFromAnyStream) {
  test::run_junk(bench, twin, slots, random);
  for (int cycle = 0; cycle < twin.latency(); ++cycle) {
    twin.in.word = {.valid = true};
    bench.cycle();
  }
  const auto packets = test::assorted_packets(random);
  EXPECT_EQ(run(packets, {}), model_results(packets));
}

class Builder : public testing::TestWithParam<int> {
 protected:
  Builder() { bench.reset(1); }

  // The builder is given the fields and payloads of these packets, and junk for the rest.
  std::vector<Bytes> rebuild(const std::vector<Bytes>& packets, Spacing spacing) {
    std::vector<Bytes> blanks = packets;
    for (Bytes& blank : blanks) {
      const std::size_t count = wire_bytes(parse(blank).present);
      std::copy_n(test::random_bytes(random, count).begin(), count, blank.begin());
    }
    std::vector<SlotWord> words;
    auto next = packets.begin();
    for (const SlotWord& word : test::to_stream(blanks, slots, spacing, random)) {
      twin.in.word = word;
      for (int s = 0; word.valid && s < slots; ++s) {
        if (has(word.first, s)) describe(*next++, s / kGroupSlots);
      }
      bench.cycle();
      words.push_back(twin.out.word);
    }
    words.erase(words.begin(), words.begin() + BuilderTwin::kLatency - 1);
    return test::from_stream(words, slots);
  }

  void describe(const Bytes& bytes, int group) {
    Packet packet = parse(bytes);
    Headers& headers = packet.headers;
    twin.in.payload_bytes[group] =
        headers.lrh.lnh == Lnh::raw_ipv6 ? headers.grh.pay_len : packet.payload.size();
    headers.lrh.pkt_len = headers.grh.pay_len = headers.bth.pad_cnt = random.below(4);
    twin.in.headers[group] = to_bits(headers, packet.present);
  }

  int slots = GetParam() / 8;
  Random random{2};
  BuilderTwin twin{GetParam()};
  tb::Lockstep bench{{"ib_builder", {{"BYTES", GetParam()}}}, twin};
};

TEST_P(Builder, RebuildsRealPacketsFromTheirFields) {
  REQUIRE_OUTSIDE_DATA();
  const auto packets = test::real_packets();
  for (const Spacing spacing : kSpacings) EXPECT_EQ(rebuild(packets, spacing), packets);
}

TEST_P(Builder, WritesEveryOpcodeAndItsLengthsWhateverCameBefore) {
  for (HeaderBits& headers : twin.in.headers) headers = random.bits<HeaderBits::kSize>();
  twin.in.payload_bytes.fill(8191);
  test::run_junk(bench, twin, slots, random);
  const auto packets = test::assorted_packets(random);
  for (const Spacing spacing : kSpacings) EXPECT_EQ(rebuild(packets, spacing), packets);
}

using testing::PrintToStringParamName;
using testing::Values;

INSTANTIATE_TEST_SUITE_P(Bytes, Parser, Values(64), PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Bytes, Builder, Values(64), PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(LongBytes, Parser, Values(8, 32, 128), PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(LongBytes, Builder, Values(8, 32, 128), PrintToStringParamName());

}  // namespace
}  // namespace lemni::link
