// The firmware over the registers of the RTL port, with its physical layer and a cable.
#include <gtest/gtest.h>

#include "lemni/mgmt/firmware.hpp"
#include "tb/bench/link/port_pair.hpp"

namespace lemni::mgmt {
namespace {

class RtlPort : public Platform, public RegisterBus {
 public:
  RtlPort(cosim::PortPair& pair, int end) : pair_(pair), end_(end) {}

  std::uint32_t read(std::uint32_t address) override {
    pair_[end_].registers.read(address);
    return finish(address);
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    pair_[end_].registers.write(address, value);
    finish(address);
  }

  RegisterBus& port_registers(int /*port*/) override { return *this; }
  RegisterBus& switch_registers() override { throw std::logic_error("not a switch"); }
  void transmit(const Mad& /*mad*/, const MadAddress& /*to*/) override { ADD_FAILURE(); }
  KeyViolations violations(int /*port*/) override { return {}; }
  [[nodiscard]] std::uint64_t now_ns() const override { return 0; }
  void wake_at(std::uint64_t /*time_ns*/) override {}

 private:
  std::uint32_t finish(std::uint32_t address) {
    while (!pair_[end_].registers.idle()) pair_.step();
    EXPECT_FALSE(pair_[end_].registers.failed()) << address;
    return pair_[end_].registers.data();
  }

  cosim::PortPair& pair_;
  int end_;
};

TEST(FirmwareOnRtl, BringsTheLinkUpAndDownAndCountsIt) {
  using namespace port_info;
  const top::PortShape shape;
  cosim::PortPair pair(cosim::port_design(shape), shape, 0, 1);
  std::array<RtlPort, 2> ports{{{pair, 0}, {pair, 1}}};
  const Identity identity{.port_guids = {0, 1}};
  std::array<Firmware, 2> ends{{{identity, ports[0]}, {identity, ports[1]}}};

  const auto get = [&](int end) {
    Attribute info;
    ends[end].sma().answer(SubnetAttribute::port_info, {.arrival = 1, .data = info});
    return info;
  };
  const auto set = [&](int end, MadField field, unsigned value) {
    Attribute info = get(end);
    for (const MadField each : {state, physical_state}) each.put(info, 0);
    for (const MadField each : {lid, sm_lid}) each.put(info, end + 1);
    field.put(info, value);
    return ends[end].sma().answer(SubnetAttribute::port_info, {true, 0, 1, info});
  };
  const auto reach = [&](unsigned wanted) {
    for (const int end : {0, 1}) {
      while (state.of(get(end)) != wanted) ASSERT_LT(pair.cycles(), 100'000);
    }
  };

  reach(2);
  const Attribute trained = get(0);
  EXPECT_EQ(width_active.of(trained), 2);     // 4x
  EXPECT_EQ(extended_active.of(trained), 2);  // EDR
  EXPECT_EQ(vl_cap.of(trained), 3);           // 4 VLs
  EXPECT_EQ(set(0, state, 4), MadStatus::bad_field);
  for (const unsigned next : {3, 4}) {
    for (const int end : {0, 1}) EXPECT_EQ(set(end, state, next), MadStatus::fine);
    reach(next);
  }
  EXPECT_EQ(pair.read(1, reg("lid")), 2);

  Attribute weights{0x02, 0x40, 0x03, 0x10};
  ends[0].sma().answer(SubnetAttribute::vl_arbitration, {true, 3 << 16, 1, weights});
  EXPECT_EQ(pair.read(0, reg("high_table"), 1), 0x310);

  EXPECT_EQ(set(0, physical_state, 3), MadStatus::fine);
  reach(1);
  EXPECT_EQ(physical_state.of(get(0)), 3);
  std::array<std::uint8_t, 192> counters{};
  ends[1].pma().answer(0x12, {.arrival = 1, .data = counters});
  EXPECT_EQ(counters[7], 1);  // LinkDownedCounter
}

}  // namespace
}  // namespace lemni::mgmt
