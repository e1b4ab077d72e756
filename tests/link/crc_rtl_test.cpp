// The harness holds the RTL to its twin, and these tests hold the twin to zlib and to real packets.
#include <gtest/gtest.h>

#include <bit>

#include "lemni/link/twin/crc_check_twin.hpp"
#include "lemni/link/twin/crc_insert_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/slot_stream.hpp"

namespace lemni::link {
namespace {

using test::Bytes;
using test::Spacing;

constexpr Spacing kSpacings[] = {{}, {.gap = 0.3, .idle = 0.3}};

std::vector<Bytes> with_spoiled_crcs(std::vector<Bytes> packets, Random& random) {
  for (Bytes& packet : packets) {
    const std::size_t count = crc_bytes(decode<Lrh>(packet).lnh);
    std::copy_n(test::random_bytes(random, count).begin(), count, packet.end() - count);
  }
  return packets;
}

// A runt or an abandoned packet before each.
std::vector<Bytes> after_wreckage(const std::vector<Bytes>& packets, Random& random, bool runts) {
  std::vector<Bytes> mixed;
  for (const Bytes& packet : packets) {
    const std::size_t runt = 2 + 4 * random.below(5), abandoned = 8 + 8 * random.below(8);
    mixed.push_back(test::random_bytes(random, runts ? runt : abandoned));
    mixed.push_back(packet);
  }
  return mixed;
}

template <class T>
std::vector<T> every_second(const std::vector<T>& all) {
  std::vector<T> picked;
  for (std::size_t i = 1; i < all.size(); i += 2) picked.push_back(all[i]);
  return picked;
}

class CrcInsert : public testing::TestWithParam<int> {
 protected:
  CrcInsert() { bench.reset(1); }

  std::vector<Bytes> run(const std::vector<Bytes>& packets, Spacing spacing) {
    std::vector<SlotWord> words;
    for (const SlotWord& word : test::to_stream(packets, slots, spacing, random)) {
      twin.in.word = word;
      bench.cycle();
      words.push_back(twin.out.word);
    }
    words.erase(words.begin(), words.begin() + CrcInsertTwin::kLatency - 1);
    return test::from_stream(words, slots);
  }

  int slots = GetParam() / 8;
  Random random{1};
  CrcInsertTwin twin{GetParam()};
  tb::Lockstep bench{{"ib_crc_insert", {{"BYTES", GetParam()}}}, twin};
};

TEST_P(CrcInsert, GivesTheCrcsThatRealHardwareComputed) {
  REQUIRE_OUTSIDE_DATA();
  const auto packets = test::real_packets();
  ASSERT_EQ(packets.size(), 43);
  for (const Spacing spacing : kSpacings)
    EXPECT_EQ(run(with_spoiled_crcs(packets, random), spacing), packets);
}

TEST_P(CrcInsert, AgreesWithZlibAtEveryPadCountAndAlignment) {
  const auto packets = test::assorted_packets(random);
  for (const Spacing spacing : kSpacings)
    EXPECT_EQ(run(with_spoiled_crcs(packets, random), spacing), packets);
}

TEST_P(CrcInsert, NothingBeforeAPacketHarmsIt) {
  const auto packets = test::assorted_packets(random);
  test::run_junk(bench, twin, slots, random);
  EXPECT_EQ(run(after_wreckage(with_spoiled_crcs(packets, random), random, false), {}), packets);
}

struct Verdict {
  bool icrc_bad = false, vcrc_bad = false;
  bool operator==(const Verdict&) const = default;
};

class CrcCheck : public testing::TestWithParam<int> {
 protected:
  CrcCheck() { bench.reset(1); }

  std::vector<Verdict> run(const std::vector<Bytes>& packets, Spacing spacing) {
    std::vector<Verdict> verdicts;
    SlotMask due = 0;
    for (const SlotWord& word : test::to_stream(packets, slots, spacing, random)) {
      twin.in.word = word;
      bench.cycle();
      for (int s = 0; s < slots; ++s) {
        if (has(due, s)) verdicts.push_back({has(twin.out.icrc_bad, s), has(twin.out.vcrc_bad, s)});
      }
      due = word.valid ? word.last : 0;
    }
    return verdicts;
  }

  int slots = GetParam() / 8;
  Random random{2};
  CrcCheckTwin twin{GetParam()};
  tb::Lockstep bench{{"ib_crc_check", {{"BYTES", GetParam()}}}, twin};
};

TEST_P(CrcCheck, PassesTheCrcsThatRealHardwareComputed) {
  REQUIRE_OUTSIDE_DATA();
  for (const Spacing spacing : kSpacings)
    EXPECT_EQ(run(test::real_packets(), spacing), std::vector<Verdict>(43));
}

TEST_P(CrcCheck, JudgesEachCrcAsZlibDoesWhenBitsAreFlipped) {
  auto packets = test::assorted_packets(random);
  std::vector<Verdict> expected;
  for (Bytes& packet : packets) {
    if (random.chance(0.6)) packet[random.below(packet.size())] ^= 1 << random.below(8);
    const Bytes right = test::with_reference_crcs(packet);
    const auto body = std::span(packet).first(packet.size() - 2);
    expected.push_back({!std::equal(body.begin(), body.end(), right.begin()),
                        test::bitwise_crc(body, 16, 0xd008) !=
                            load_crc<std::uint16_t>(std::span(packet).last(2))});
    // A switch that renews the VCRC over damage leaves only the ICRC to show it.
    if (expected.back().icrc_bad && random.chance(0.3)) {
      store_crc<std::uint16_t>(test::bitwise_crc(body, 16, 0xd008), std::span(packet).last(2));
      expected.back().vcrc_bad = false;
    }
  }
  for (const Verdict kind : {Verdict{}, {true, true}, {true, false}, {false, true}}) {
    ASSERT_GT(std::count(expected.begin(), expected.end(), kind), 20);
  }
  for (const Spacing spacing : kSpacings) EXPECT_EQ(run(packets, spacing), expected);
}

TEST_P(CrcCheck, NothingBeforeAPacketHarmsIt) {
  const auto packets = test::assorted_packets(random);
  const std::vector<Verdict> all_good(packets.size());
  test::run_junk(bench, twin, slots, random);
  EXPECT_EQ(run(after_wreckage(packets, random, false), {}), all_good);
  EXPECT_EQ(every_second(run(after_wreckage(packets, random, true), {.gap = 0.2})), all_good);
}

// The exported engines as they come: packets start in slot 0.
class AlignedCrc : public testing::TestWithParam<std::tuple<CrcTwin::Kind, int, gen::NetworkForm>> {
};

TEST_P(AlignedCrc, GivesTheCrcOfAZeroFieldAndZeroForARightOne) {
  const auto [kind, bytes, form] = GetParam();
  const bool icrc = kind == CrcTwin::Kind::icrc;
  CrcTwin twin(kind, bytes);
  tb::Lockstep bench({icrc ? "ib_icrc" : "ib_vcrc", {{"BYTES", bytes}}, form}, twin);
  bench.reset(1);
  Random random(3);

  std::vector<Bytes> packets;
  std::vector<std::uint32_t> expected, given;
  for (Bytes packet : test::assorted_packets(random)) {
    if (icrc && is_raw(decode<Lrh>(packet).lnh)) continue;
    const auto field = std::span(packet).last(icrc ? 6 : 2).first(icrc ? 4 : 2);
    expected.push_back(0);
    if (random.chance(0.7)) {
      expected.back() = icrc ? load_crc<std::uint32_t>(field) : load_crc<std::uint16_t>(field);
      std::fill(field.begin(), field.end(), 0);
    }
    packets.push_back(packet);
  }

  std::size_t next = 0;
  std::ptrdiff_t to_field = -1;
  for (const SlotWord& word :
       test::to_stream(packets, bytes / 8, {.gap = 0.1, .aligned = true}, random)) {
    twin.in = {.valid = word.valid, .data = word.data, .first = word.first};
    if (word.valid) {
      if (word.first != 0) to_field = std::ssize(packets[next++]) - (icrc ? 6 : 2);
      if (to_field >= 0 && to_field < bytes) twin.in.field = 1U << to_field / 4;
      to_field -= bytes;
    }
    bench.cycle();
    if (twin.out.valid != 0) given.push_back(twin.out.syndrome[0]);
  }
  EXPECT_EQ(given, expected);

  for (int cycle = 0; cycle < 500; ++cycle) {
    const SlotWord word = test::junk_word(random, bytes / 8, random.chance(0.8));
    twin.in = {random.chance(0.02), word.valid, word.data, word.first,
               vcrc_fields(word, bytes / 8)};
    bench.cycle();
  }
}

// Predicts ib_crc_engine at 16 bytes, for packets of one word.
struct OneWordPackets {
  int width;
  std::uint32_t polynomial;
  DelayLine<std::uint32_t> delay;
  bool rst = false, valid = true, done = false;
  std::array<std::uint8_t, 16> data{};
  std::uint32_t first = 1, field = 1, syndrome = 0;
  DelayLine<std::uint32_t> done_delay = delay;

  void clock() {
    const std::size_t at = 4 * std::countr_zero(field);
    const auto held = load_crc<std::uint32_t>(std::span(data).subspan(at)) & low_mask(width);
    syndrome = delay.shift(test::bitwise_crc(std::span(data).first(at), width, polynomial) ^ held);
    done = done_delay.shift(!rst) != 0;
  }
  void pins(Pins& pins) {
    pins.input("rst_i", rst);
    pins.input("valid_i", valid);
    pins.input("data_i", data);
    pins.input("first_i", first);
    pins.input("field_i", field);
    pins.output("valid_o", done);
    pins.output("syndrome_o", syndrome, {.when = &done});
  }
};

TEST(LongCrcEngine, TakesOtherPolynomialsAndWidthsWithAPacketEveryCycle) {
  Random random(5);
  for (const CrcCode code : {CrcCode{32, 0x82f63b78}, CrcCode{5, 0x14}}) {
    for (const int any_slot : {0, 1}) {
      OneWordPackets twin{static_cast<int>(code.width), code.polynomial,
                          DelayLine<std::uint32_t>(any_slot ? 2 : 4)};
      tb::Lockstep bench({"ib_crc_engine",
                          {{"BYTES", 16},
                           {"WIDTH", code.width},
                           {"POLYNOMIAL", code.polynomial},
                           {"ANY_SLOT", any_slot}}},
                         twin);
      bench.reset();
      for (int cycle = 0; cycle < 200; ++cycle) {
        std::copy_n(test::random_bytes(random, 16).begin(), 16, twin.data.begin());
        twin.field = 1U << random.below(4);
        bench.cycle();
      }
      EXPECT_TRUE(twin.done);
    }
  }
}

TEST(Lpcrc, IsTheVcrcCodeOverFourBytes) {
  struct {
    std::uint32_t fields = 0;
    std::uint16_t crc = 0;
    void pins(Pins& pins) {
      pins.input("fields_i", fields);
      pins.output("lpcrc_o", crc);
    }
  } twin;
  tb::Lockstep bench({"ib_lpcrc"}, twin);
  Random random(4);
  for (int i = 0; i < 200; ++i) {
    const Bytes fields = test::random_bytes(random, 4);
    twin.fields = load_crc<std::uint32_t>(fields);
    twin.crc = test::bitwise_crc(fields, 16, 0xd008);
    ASSERT_EQ(lpcrc(std::span(fields).first<4>()), twin.crc);
    bench.check();
  }
  twin.crc ^= 1;
  EXPECT_THROW(bench.check(), tb::Mismatch);
}

using testing::Combine;
using testing::Values;
using enum CrcTwin::Kind;

INSTANTIATE_TEST_SUITE_P(Bytes, CrcInsert, Values(8, 64), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Bytes, CrcCheck, Values(8, 64), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(LongBytes, CrcInsert, Values(32, 128), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(LongBytes, CrcCheck, Values(32, 128), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(AsSynthesized, AlignedCrc,
                         Values(std::tuple(icrc, 64, gen::NetworkForm::luts)));
INSTANTIATE_TEST_SUITE_P(Long, AlignedCrc,
                         Combine(Values(icrc, vcrc), Values(8, 32, 64, 128),
                                 Values(gen::NetworkForm::rows)));

}  // namespace
}  // namespace lemni::link
