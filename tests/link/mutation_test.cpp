// Do the quick tests of the link layer notice a random change to its RTL?
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tb/bench/mutation/mutants.hpp"

namespace lemni::test {
namespace {

struct Judge {
  std::string program;
  std::string filter;
};

// Only a difference between the RTL and its twin counts, not a crash or a missing file.
bool catches(const mutation::Mutants& mutants, int mutant, const Judge& judge) {
  const auto program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(judge.program);
  const os::Outcome outcome =
      mutants.run(mutant, {program, "--gtest_fail_fast", "--gtest_filter=" + judge.filter});
  if (outcome.output.find("differs from its twin") != std::string::npos) return true;
  if (outcome.status != 0) throw std::runtime_error(outcome.output);
  return false;
}

void expect_caught(mutation::Mutants&& mutants, const std::vector<Judge>& judges) {
  const auto is_caught = [&](int mutant) {
    return std::ranges::any_of(judges,
                               [&](const Judge& judge) { return catches(mutants, mutant, judge); });
  };
  ASSERT_FALSE(is_caught(0)) << "the netlist fails with no mutant awake";
  int caught = 0, harmless = 0;
  for (int mutant = 1; mutant <= mutants.count(); ++mutant) {
    if (is_caught(mutant)) {
      ++caught;
    } else if (mutants.is_proved_harmless(mutant)) {
      ++harmless;
    } else {
      fmt::print("mutant {} survives: {}\n", mutant, mutants.describe(mutant));
    }
    std::fflush(stdout);
  }
  const double share = static_cast<double>(caught) / (mutants.count() - harmless);
  fmt::print("{} mutants: {} proved harmless, {} caught, which is {:.1f}% of the rest\n",
             mutants.count(), harmless, caught, 100 * share);
  EXPECT_GE(share, 0.95);
}

TEST(LongMutation, TheArbiterTestsCatchItsMutants) {
  expect_caught({{"ib_vl_arbiter", {{"VLS", 15}, {"REPAY", 1}}}, 100}, {{"vl_arbiter_test", "*"}});
}

TEST(LongMutation, TheTransmitTestsCatchItsMutants) {
  expect_caught({{"ib_link_tx", {{"BYTES", 64}, {"VLS", 4}, {"MTU", 4096}}},
                 100,
                 {"ib_vl_arbiter", "ib_vl_round", "ib_vl_table"}},
                {{"link_tx_test", "Quick*64Bytes*"}, {"tx_schedule_test", "Quick*64Bytes*"}});
}

TEST(LongMutation, TheReceiveTestsCatchItsMutants) {
  const tb::Design design{"ib_link_rx",
                          {{"BYTES", 64},
                           {"VLS", 3},
                           {"MTU", 512},
                           {"WORDS", 32},
                           {"VL15_WORDS", 16},
                           {"WATCHDOG_WORDS", 400}}};
  expect_caught({design, 100}, {{"link_rx_test", "-Long*"}});
}

}  // namespace
}  // namespace lemni::test
