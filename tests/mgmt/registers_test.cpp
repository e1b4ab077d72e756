#include <gmock/gmock.h>

#include "cmodel/os/system.hpp"
#include "lemni/common/random.hpp"
#include "lemni/mgmt/twin/registers_twin.hpp"
#include "rtl/gen/register_map.hpp"
#include "tb/bench/harness/lockstep.hpp"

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

class Registers : public testing::Test {
 protected:
  Registers() { bench_.reset(); }

  RegisterReply access(bool write, std::uint32_t address, std::uint32_t data = 0) {
    twin_.in.request = {false, write, address, data};
    bench_.cycle();
    twin_.in.request.valid = true;
    for (int wait = 0; !twin_.out.reply.done; ++wait) {
      if (wait > kCounters + 2) throw std::runtime_error("the access hangs");
      bench_.cycle();
    }
    const RegisterReply reply = twin_.out.reply;
    bench_.cycle();
    twin_.in.request.valid = false;
    return reply;
  }
  std::uint64_t read_counter(std::uint32_t address) {
    const std::uint64_t low = access(false, address).data;
    return low | std::uint64_t{access(false, address + 4).data} << 32;
  }
  void count(const Steps& steps, int cycles) {
    twin_.in.steps = steps;
    for (int cycle = 0; cycle < cycles; ++cycle) bench_.cycle();
    twin_.in.steps = {};
    bench_.cycle();
  }

  RegistersTwin twin_;
  tb::Lockstep bench_{{"ib_registers"}, twin_};
};

TEST_F(Registers, EverySettingStartsAtItsResetValueAndKeepsOnlyItsOwnBits) {
  for (const Register& each : kRegisters) {
    for (int index = 0; each.access == Access::setting && index < each.count; ++index) {
      EXPECT_EQ(access(false, each.at(index)).data, each.reset) << each.name;
      access(true, each.at(index), 0xffff ^ each.reset);
      EXPECT_EQ(access(false, each.at(index)).data, ~each.reset & low_mask(each.bits)) << each.name;
    }
  }
}

TEST_F(Registers, EveryAddressAnswersAndOnlyMappedOnesWithoutAnError) {
  Random random(1);
  twin_.in.status.bits = random.bits<256>();
  for (std::uint32_t address = 0; address < 1U << kAddressBits; address += 4) {
    const Register* target = register_at(address);
    twin_.in.table_entry = random.below(1 << 12);
    EXPECT_EQ(access(false, address).error, target == nullptr || target->access == Access::command);
    EXPECT_EQ(access(true, address, random.below(1 << 16)).error,
              target == nullptr || target->access == Access::status);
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
