#include <gmock/gmock.h>

#include <set>

#include "tests/support/clocked_rtl.hpp"

namespace lemni {
namespace {

// The places of the members of ib_core_pkg::timer_setting_t and timer_t.
constexpr int kRunsBit = 6, kSettingQpBit = 12, kSerialBits = 4;

TEST(Timers, OneThatExpiresAgainAndAgainStarvesNoOther) {
  test::ClockedRtl rtl({"ib_timers", {{"QPS", 16}, {"TICK_CYCLES", 8}}});
  const std::set<std::uint64_t> running{0, 5, 6, 7, 9, 15};
  for (const int patience : {0, 1, 2, 20}) {
    for (const char* input : {"hurry_i", "take_i", "set_i"}) rtl.set(input, 0);
    rtl.set("clearing_i", 1);
    rtl.reset();
    rtl.set("set_i", 1);
    for (std::uint64_t qp = 0; qp < 16; ++qp) {
      rtl.set("setting_i", qp << kSettingQpBit | running.count(qp) << kRunsBit);
      rtl.tick();
    }
    rtl.set("set_i", 0);
    rtl.tick();
    rtl.set("clearing_i", 0);

    std::set<std::uint64_t> reported;
    for (int cycle = 0, waited = 0; cycle < 400; ++cycle) {
      const bool takes = rtl.get("expired_o") != 0 && waited++ == patience;
      if (takes) waited = 0;
      if (takes && cycle >= 100) reported.insert(rtl.get("timer_o") >> kSerialBits);
      rtl.set("take_i", takes);
      rtl.tick();
    }
    EXPECT_EQ(reported, running) << "taken after " << patience << " cycles";
  }
}

}  // namespace
}  // namespace lemni
