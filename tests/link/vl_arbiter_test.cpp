#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <string>

#include "lemni/common/random.hpp"
#include "lemni/link/twin/vl_arbiter_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::link {
namespace {

constexpr int kVls = 15;
constexpr int kHigh = 64;

struct Bench {
  explicit Bench(Overdraft overdraft = Overdraft::repaid)
      : twin(kVls, overdraft),
        lockstep({"ib_vl_arbiter", {{"VLS", kVls}, {"REPAY", overdraft == Overdraft::repaid}}},
                 twin) {
    lockstep.reset();
    twin.in.blocks.fill(1);
    wait_for_tables();
  }

  std::uint16_t cycle() {
    twin.settle();
    const std::uint16_t grant = twin.out.grant;
    lockstep.cycle();
    return grant;
  }

  void wait_for_tables() {
    twin.in.ready = false;
    for (int i = 0; i < VlArbiterTwin::kTableCycles; ++i) lockstep.cycle();
    twin.in.ready = true;
  }

  // Entries are {VL, weight}; the rest of that table is cleared.
  void load(int table, const std::vector<std::pair<int, int>>& entries) {
    twin.in.ready = false;
    for (int i = 0; i < kArbitrationEntries; ++i) {
      const auto [vl, weight] = i < std::ssize(entries) ? entries[i] : std::pair{0, 0};
      twin.in.table = {true,
                       static_cast<std::uint8_t>(table + i),
                       {{static_cast<std::uint8_t>(vl)}, static_cast<std::uint8_t>(weight)}};
      lockstep.cycle();
    }
    twin.in.table.write = false;
    wait_for_tables();
  }

  // The VLs that get the next grants, a hexadecimal digit each, and "-" for a cycle with none.
  std::string grants(std::uint16_t requests, int cycles) {
    twin.in.request = requests;
    std::string text;
    for (int i = 0; i < cycles; ++i) {
      const std::uint16_t grant = cycle();
      text += grant == 0 ? '-' : "0123456789abcdef"[std::countr_zero(grant)];
    }
    return text;
  }

  // All VLs ask all the time, each with packets of its own random range of lengths.
  std::array<double, kVls> shares(int cycles) {
    twin.in.request = low_mask(kVls);
    std::array<double, kVls> sent{};
    double total = 0;
    for (int i = 0; i < cycles; ++i) {
      const int vl = std::countr_zero(cycle());
      sent.at(vl) += twin.in.blocks[vl];
      total += twin.in.blocks[vl];
      twin.in.blocks[vl] = random.between(1, 66 >> vl % 3);
    }
    for (double& share : sent) share /= total;
    return sent;
  }

  VlArbiterTwin twin;
  tb::Lockstep lockstep;
  Random random{1};
};

TEST(VlArbiter, WalksTheTableInOrderAndSkipsWhatCannotSend) {
  Bench bench;
  bench.load(0, {{2, 3}, {1, 0}, {15, 9}, {0, 1}, {7, 5}, {2, 1}, {14, 2}});
  EXPECT_EQ(bench.grants(0x4007, 14), "22202ee22202ee");
  EXPECT_EQ(bench.grants(0x0002, 3), "---");
}

TEST(VlArbiter, AnEntryThatIsPassedOverLosesItsWeight) {
  Bench bench;
  bench.load(0, {{0, 4}, {1, 2}});
  EXPECT_EQ(bench.grants(3, 1), "0");
  EXPECT_EQ(bench.grants(2, 1), "1");
  EXPECT_EQ(bench.grants(3, 6), "100001");
}

TEST(VlArbiter, TheLastPacketMayOverdrawAndIsRepaidOnlyIfAsked) {
  for (const Overdraft overdraft : {Overdraft::forgiven, Overdraft::repaid}) {
    Bench bench(overdraft);
    bench.load(0, {{0, 6}, {1, 1}});
    bench.twin.in.blocks[0] = 4;
    EXPECT_EQ(bench.grants(3, 10), overdraft == Overdraft::repaid ? "0010100101" : "0010010010");
  }
}

TEST(VlArbiter, TheLowTableGetsOneGrantAfterTheHighLimit) {
  for (const auto& [limit, expected] :
       {std::pair{0, "1010101010"}, {1, "1101101101"}, {2, "1111011110"}}) {
    Bench bench;
    bench.twin.in.high_limit = limit;
    bench.load(0, {{0, 255}});
    bench.load(kHigh, {{1, 255}});
    bench.twin.in.blocks.fill(32);
    EXPECT_EQ(bench.grants(3, 10), expected);
  }
}

TEST(VlArbiter, AHighLimitOf255IsNoLimit) {
  Bench bench;
  bench.twin.in.high_limit = 255;
  bench.load(kHigh, {{1, 255}});
  bench.twin.in.blocks.fill(66);
  EXPECT_EQ(bench.grants(3, 1000), std::string(1000, '1'));
  EXPECT_EQ(bench.grants(1, 2), "00");
}

TEST(VlArbiter, GivesEqualSharesAfterReset) {
  for (const double share : Bench().shares(20'000)) EXPECT_NEAR(share * kVls, 1, 0.01);
}

TEST(VlArbiter, GrantsInEveryCycleWithSharesWithinOnePercentOfTheTable) {
  for (const int table : {0, kHigh}) {
    Bench bench;
    bench.twin.in.high_limit = 255;
    std::vector<std::pair<int, int>> entries;
    std::array<double, kVls> weights{};
    double total = 0, worst = 0;
    for (int i = 0; i < kArbitrationEntries; ++i) {
      const auto [vl, weight] =
          entries.emplace_back(bench.random.below(kVls), bench.random.between(40, 255));
      weights[vl] += weight;
      total += weight;
    }
    bench.load(table, entries);
    const auto shares = bench.shares(150'000);
    for (int vl = 0; vl < kVls; ++vl) {
      EXPECT_NEAR(shares[vl], weights[vl] / total, 0.01 * weights[vl] / total);
      if (weights[vl] > 0) worst = std::max(worst, std::abs(shares[vl] * total / weights[vl] - 1));
    }
    fmt::print("the worst share is off by {:.2f}% of itself\n", 100 * worst);
  }
}

TEST(VlArbiter, AVlGetsItsWholeWeightHoweverManyEntriesAreSkippedBeforeIt) {
  for (const int table : {0, kHigh}) {
    for (const int weight : {0x55, 0xaa}) {
      Bench bench;
      bench.twin.in.high_limit = 255;
      std::vector<std::pair<int, int>> entries(kArbitrationEntries);
      for (int vl = 0; vl < kVls; ++vl) entries[4 * vl] = {vl, weight};
      bench.load(table, entries);
      for (int vl = 0; vl < kVls; ++vl) {
        const std::string grants = bench.grants(low_mask(kVls), weight);
        EXPECT_EQ(grants, std::string(weight, "0123456789abcdef"[vl]));
      }
    }
  }
}

TEST(VlArbiter, TablesCanBeWrittenAndReadUnderTraffic) {
  Bench bench;
  auto& [rst, high_limit, port, ready, request, blocks] = bench.twin.in;
  std::array<ArbitrationTable, 2> tables{equal_shares(kVls)};
  for (int i = 0; i < 40'000; ++i) {
    const auto byte = [&](int bound) {
      return static_cast<std::uint8_t>(bench.random.below(bound));
    };
    port = {bench.random.chance(0.01), byte(128), {{byte(16)}, byte(1 << byte(9))}};
    if (i % 500 == 0) high_limit = i % 3500 == 0 ? 255 : byte(4);
    ready = bench.random.chance(0.8);
    request = bench.random.next() & bench.random.next() & low_mask(kVls);
    for (std::uint8_t& count : blocks) count = 1 + byte(72);
    ASSERT_EQ(bench.cycle() & ~request, 0);

    ArbitrationEntry& entry = tables[port.index / kHigh][port.index % kHigh];
    ASSERT_EQ(bench.twin.out.table_entry.vl, entry.vl);
    ASSERT_EQ(bench.twin.out.table_entry.weight, entry.weight);
    if (port.write) entry = port.entry;
  }
}

}  // namespace
}  // namespace lemni::link
