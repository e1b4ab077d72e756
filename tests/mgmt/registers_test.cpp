#include <gmock/gmock.h>

#include "cmodel/os/system.hpp"
#include "lemni/common/random.hpp"
#include "lemni/mgmt/registers.hpp"
#include "lemni/mgmt/twin/axi_lite_slave_twin.hpp"
#include "rtl/gen/register_map.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/support/clocked_rtl.hpp"

namespace lemni::mgmt {
namespace {

TEST(RegisterMap, HasNoOverlapAndFitsItsWindow) {
  std::uint32_t end = 0;
  for (const Register& each : kRegisters) {
    EXPECT_GE(each.address, end) << each.name;
    EXPECT_LE(each.bits, 16) << each.name;
    end = each.at(each.count);
  }
  EXPECT_LE(end, kCountersAddress + 8 * kCounters);
}

TEST(RegisterMap, ThePageInTheDocsIsWhatLemniRegistersPrints) {
  EXPECT_EQ(os::read_file(os::source_root() / "docs/reference/registers.md"), gen::register_page());
}

/// What each counter gains in one cycle.
using Steps = std::array<std::uint16_t, kCounters>;

class Registers : public testing::Test {
 protected:
  Registers() { rtl_.reset(); }

  /// `when_done` looks at the other outputs, in the cycle of the reply.
  RegisterReply access(
      bool write, std::uint32_t address, std::uint32_t data = 0,
      const std::function<void()>& when_done = [] {}) {
    rtl_.set("write_i", write);
    rtl_.set("address_i", address);
    rtl_.set("data_i", data);
    rtl_.tick();
    rtl_.set("request_i", 1);
    for (int wait = 0; rtl_.get("done_o") == 0; ++wait) {
      if (wait > kCounters + 2) throw std::runtime_error("the access hangs");
      rtl_.tick();
    }
    const RegisterReply reply{true, rtl_.get("error_o") != 0,
                              static_cast<std::uint32_t>(rtl_.get("data_o"))};
    when_done();
    rtl_.tick();
    rtl_.set("request_i", 0);
    EXPECT_EQ(rtl_.get("commands_o") | rtl_.get("table_write_o") | rtl_.get("done_o"), 0);
    return reply;
  }
  std::uint64_t field(const char* port, const Register& which, int index = 0) const {
    return rtl_.signal(port).get(position(which, index), which.bits);
  }
  std::uint64_t read_counter(std::uint32_t address) {
    const std::uint64_t low = access(false, address).data;
    return low | std::uint64_t{access(false, address + 4).data} << 32;
  }
  void count(const Steps& steps, int cycles) {
    rtl_.set("steps_i", steps);
    for (int cycle = 0; cycle < cycles; ++cycle) rtl_.tick();
    rtl_.set("steps_i", Steps{});
    rtl_.tick();
  }

  test::ClockedRtl rtl_{{"ib_registers"}};
};

TEST_F(Registers, EverySettingStartsAtItsResetValueAndKeepsOnlyItsOwnBits) {
  for (const Register& each : kRegisters) {
    for (int index = 0; each.access == Access::setting && index < each.count; ++index) {
      EXPECT_EQ(access(false, each.at(index)).data, each.reset) << each.name;
      access(true, each.at(index), 0xffff ^ each.reset);
      EXPECT_EQ(access(false, each.at(index)).data, ~each.reset & low_mask(each.bits)) << each.name;
      EXPECT_EQ(field("settings_o", each, index), ~each.reset & low_mask(each.bits)) << each.name;
    }
  }
}

TEST_F(Registers, EveryAddressAnswersAndOnlyMappedOnesWithoutAnError) {
  Random random(1);
  for (std::uint32_t address = 0; address < 1U << kAddressBits; address += 4) {
    const Register* target = register_at(address);
    EXPECT_EQ(access(false, address).error, target == nullptr || target->access == Access::command);
    EXPECT_EQ(access(true, address, random.below(1 << 16)).error,
              target == nullptr || target->access == Access::status);
  }
}

TEST_F(Registers, StatusAndTablesReadWhatThePortShowsAndWritesToThemPassOn) {
  Random random(3);
  rtl_.set("status_i", random.bits<256>().words);
  for (const Register& each : kRegisters) {
    for (int index = 0; index < each.count; ++index) {
      const std::uint32_t value = random.below(1 << each.bits);
      if (each.access == Access::status) {
        EXPECT_EQ(access(false, each.at(index)).data, field("status_i", each, index)) << each.name;
      } else if (each.access == Access::command) {
        access(true, each.at(index), value, [&] { EXPECT_EQ(field("commands_o", each), value); });
      } else if (each.access == Access::table) {
        rtl_.set("table_entry_i", value);
        EXPECT_EQ(access(false, each.at(index)).data, value);
        access(true, each.at(index), value, [&] { EXPECT_EQ(rtl_.get("table_write_o"), 1); });
      }
    }
  }
}

TEST_F(Registers, CountersLoseNothingAtTheirLargestStepsAndCarryPast32Bits) {
  Steps steps{};
  for (const Register& each : kRegisters) {
    for (int index = 0; each.access == Access::counter && index < each.count; ++index) {
      steps[counter_index(each.at(index))] = low_mask(each.bits);
    }
  }
  count(steps, 70'000);
  for (int index = 0; index < kCounters && steps[index] > 0; ++index) {
    EXPECT_EQ(read_counter(kCountersAddress + 8 * index), std::uint64_t{70'000} * steps[index]);
  }
  EXPECT_GT(read_counter(reg("port_xmit_discards").address), std::uint64_t{1} << 32);
}

TEST_F(Registers, AWriteClearsOneCounter) {
  count({3, 3}, 100);
  access(true, kCountersAddress);
  EXPECT_EQ(read_counter(kCountersAddress), 0);
  EXPECT_EQ(read_counter(kCountersAddress + 8), 300);
}

TEST(AxiLiteSlave, AnswersEachAccessOnceUnderAnyPaceAndStarvesNeitherKind) {
  AxiLiteSlaveTwin twin;
  tb::Lockstep bench({"ib_axi_lite_slave"}, twin);
  bench.reset();
  Random random(2);
  const auto address = [&] { return random.below(1024) * 4 + (random.chance(0.1) ? 1 : 0); };
  AxiLiteRequest& bus = twin.in.bus;
  std::array<int, 2> open{};  // Reads, and writes.
  std::array<int, 2> answered{};
  for (int cycle = 0; cycle < 20'000; ++cycle) {
    if (!bus.awvalid) bus.awaddr = address();
    if (!bus.arvalid) bus.araddr = address();
    if (!bus.wvalid) {
      bus.wdata = random.next();
      bus.wstrb = random.chance(0.9) ? 0xf : 0x3;
    }
    for (bool* valid : {&bus.awvalid, &bus.arvalid, &bus.wvalid}) *valid |= random.chance(0.9);
    bus.bready = random.chance(0.5);
    bus.rready = random.chance(0.5);
    twin.in.reply = {random.chance(0.5), random.chance(0.1),
                     static_cast<std::uint32_t>(random.next())};
    const AxiLiteResponse slave = twin.out.bus;
    ASSERT_TRUE(!twin.out.request.valid || twin.out.request.address % 4 == 0);
    bench.cycle();
    if (slave.write_ready) bus.awvalid = bus.wvalid = false;
    if (slave.arready) bus.arvalid = false;
    const std::array taken{slave.arready, slave.write_ready};
    const std::array ended{slave.rvalid && bus.rready, slave.bvalid && bus.bready};
    for (int kind = 0; kind < 2; ++kind) {
      open[kind] += taken[kind] - ended[kind];
      answered[kind] += ended[kind];
      ASSERT_THAT(open[kind], testing::AnyOf(0, 1));
    }
  }
  EXPECT_GT(answered[0], 1000);
  EXPECT_NEAR(answered[0], answered[1], 50);
}

}  // namespace
}  // namespace lemni::mgmt
