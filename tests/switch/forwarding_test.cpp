// Each rule of forwarding, with the same expectations for the untimed model and for the RTL.
#include <memory>
#include <set>

#include "cmodel/os/system.hpp"
#include "lemni/common/error.hpp"
#include "tests/switch/switch_bench.hpp"

namespace lemni::switching {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

class Rules : public testing::TestWithParam<bool> {
 protected:
  Rules() : rtl(GetParam() ? std::make_unique<tb::RtlSwitch>(kQuickBuild) : nullptr) {
    route_every_port(bus);
  }

  /// The port and VL of each copy. Each must be the packet that was sent, but for VL and VCRC.
  std::vector<std::pair<int, int>> send_bytes(int in, const Bytes& packet, int direct = 0) {
    std::vector<std::pair<int, int>> copies;
    const auto leave = [&](int out, const Bytes& copy) {
      copies.emplace_back(out, copy[0] >> 4);
      EXPECT_EQ(copy, on_vl(packet, copy[0] >> 4));
    };
    if (rtl) {
      rtl->push(in, packet, direct);
      drain(*rtl);
      for (int out = 0; out <= kQuickBuild.ports; ++out) {
        while (const auto departure = rtl->pop(out)) {
          EXPECT_EQ(departure->in_port, in);
          leave(out, departure->bytes);
        }
      }
      return copies;
    }
    const auto load = [&](int port) { return down.contains(port) ? kUnusable : 0; };
    const auto rewrite = [&](int out, Vl vl) {
      Bytes copy = packet;
      set_vl(copy, vl);
      leave(out, copy);
    };
    model.forward(in, key_of(packet), load, rewrite, direct);
    return copies;
  }
  auto send(int in, const Sent& sent, int direct = 0) {
    return send_bytes(in, sent.bytes(), direct);
  }

  void take_down(int port) {
    down.insert(port);
    if (rtl) rtl->set_active(port, false);
  }

  /// Every count since the last call, as a port and a counter.
  std::vector<std::pair<int, Counter>> drops() {
    std::vector<std::pair<int, Counter>> found;
    for (int port = 0; port <= kQuickBuild.ports; ++port) {
      for (int index = 0; index < kCounters; ++index) {
        const std::uint32_t address = counter_address(port, static_cast<Counter>(index));
        found.insert(found.end(), bus.read(address), {port, static_cast<Counter>(index)});
        bus.write(address, 123);
      }
    }
    return found;
  }

  Forwarding model{kQuickBuild.shape()};
  std::unique_ptr<tb::RtlSwitch> rtl;
  RegisterBus& bus = rtl ? static_cast<RegisterBus&>(*rtl) : model;
  std::set<int> down;
};

INSTANTIATE_TEST_SUITE_P(, Rules, testing::Bool(),
                         [](const auto& info) { return info.param ? "Rtl" : "Model"; });

TEST_P(Rules, TheLinearTableNamesThePortAndNoPacketGoesBack) {
  for (int in = 0; in <= 4; ++in) {
    for (int out = 0; out <= 4; ++out) {
      if (out != in) {
        EXPECT_THAT(send(in, {lid_at(out)}), ElementsAre(Pair(out, 0)));
      }
    }
    EXPECT_THAT(send(in, {lid_at(in)}), IsEmpty());
    EXPECT_THAT(drops(), ElementsAre(Pair(in, Counter::looping)));
  }
}

TEST_P(Rules, ALidWithNoRouteIsDroppedAndCounted) {
  set_byte(bus, reg("linear"), {0}, 2);
  set_byte(bus, reg("linear"), {5}, 5);   // No such port.
  set_byte(bus, reg("linear"), {20}, 2);  // Above the top.
  const auto is_dropped = [&](std::uint16_t lid) {
    EXPECT_THAT(send(1, {{lid}}), IsEmpty()) << lid;
    EXPECT_THAT(drops(), ElementsAre(Pair(1, Counter::dlid_mapping))) << lid;
  };
  for (const int lid : {0, 4, 5, 20, 0xffff}) is_dropped(lid);
  bus.write(reg("linear_top").address, 0xbfff);
  EXPECT_THAT(send(1, {{20}}), ElementsAre(Pair(2, 0)));
  is_dropped(64 + 20);  // Beyond the table.
}

TEST_P(Rules, DirectedRoutesAndTheOwnLidsNeedNoTable) {
  bus.write(reg("linear_top").address, 0);
  const Sent smp{.dlid = {0xffff}, .vl = 15, .payload = 256};
  EXPECT_THAT(send(3, smp), ElementsAre(Pair(0, 15)));
  EXPECT_THAT(send(0, smp, 4), ElementsAre(Pair(4, 15)));
  bus.write(reg("lid").address, 0x100);
  bus.write(reg("lmc").address, 1);
  EXPECT_THAT(send(2, {{0x101}}), ElementsAre(Pair(0, 0)));
  EXPECT_THAT(drops(), IsEmpty());
  EXPECT_THAT(send(2, {{0x102}}), IsEmpty());
  EXPECT_THAT(send(0, smp, 5), IsEmpty());
  EXPECT_THAT(drops(), ElementsAre(Pair(0, Counter::dlid_mapping), Pair(2, Counter::dlid_mapping)));
}

TEST_P(Rules, EachPairOfPortsHasItsOwnSlToVl) {
  bus.write(reg("sl_to_vl").at(1, 2, 9), 1);
  EXPECT_THAT(send(1, {lid_at(2), 9}), ElementsAre(Pair(2, 1)));
  EXPECT_THAT(send(1, {lid_at(3), 9, 1}), ElementsAre(Pair(3, 0)));
  EXPECT_THAT(send(3, {lid_at(2), 9}), ElementsAre(Pair(2, 0)));
  for (const int vl : {2, 15}) {
    bus.write(reg("sl_to_vl").at(1, 2, 9), vl);
    EXPECT_THAT(send(1, {lid_at(2), 9}), IsEmpty());
    EXPECT_THAT(send(1, {lid_at(2), 9, 15}), ElementsAre(Pair(2, 15)));
    EXPECT_THAT(drops(), ElementsAre(Pair(1, Counter::vl_mapping)));
  }
}

TEST_P(Rules, ANewVlGetsItsVcrcAtEveryLength) {
  for (std::size_t payload = 0; payload <= 4096; payload += payload < 200 ? 4 : 388) {
    EXPECT_THAT(send(1, {.dlid = lid_at(2), .sl = 1, .payload = payload}), ElementsAre(Pair(2, 1)));
  }
}

TEST_P(Rules, RealPacketsKeepTheirIcrcOnAnotherVl) {
  REQUIRE_OUTSIDE_DATA();
  for (int sl = 0; sl < 16; ++sl) bus.write(reg("sl_to_vl").at(1, 2, sl), 1);
  for (const Bytes& packet : test::real_packets()) {
    const int vl = packet[0] >> 4 == 15 ? 15 : 1;
    EXPECT_THAT(send_bytes(1, packet, 2), ElementsAre(Pair(2, vl)));
    EXPECT_TRUE(link::check_crcs(on_vl(packet, vl)).ok());
  }
}

TEST_P(Rules, MulticastReachesEveryMemberButTheSenderOnItsOwnVl) {
  bus.write(reg("multicast").at(3), 0b11011);
  bus.write(reg("sl_to_vl").at(1, 3, 0), 1);
  const Sent sent{.dlid = {0xc003}, .payload = 300, .lnh = Lnh::global};
  EXPECT_THAT(send(1, sent), ElementsAre(Pair(0, 0), Pair(3, 1), Pair(4, 0)));
  bus.write(reg("sl_to_vl").at(1, 4, 0), 15);
  EXPECT_THAT(send(1, sent), ElementsAre(Pair(0, 0), Pair(3, 1)));
  bus.write(reg("multicast").at(3), 0b00010);
  EXPECT_THAT(send(1, sent), IsEmpty());
  EXPECT_THAT(drops(), IsEmpty());

  for (const Sent& lost : {Sent{{0xc002}}, Sent{{0xc003 + 8}}, Sent{.dlid = {0xc003}, .vl = 15}}) {
    EXPECT_THAT(send(2, lost), IsEmpty());
  }
  bus.write(reg("multicast_top").address, 0xc002);
  EXPECT_THAT(send(2, sent), IsEmpty());
  EXPECT_EQ(drops(), std::vector(4, std::pair(2, Counter::dlid_mapping)));
}

TEST_P(Rules, PartitionsAreEnforcedByMembershipInBothDirections) {
  struct Case {
    std::uint16_t entry, p_key;
    bool enters, leaves;
  };
  constexpr Case kCases[] = {{0x8005, 0x8005, true, true},   {0x8005, 0x0005, true, true},
                             {0x0005, 0x8005, false, true},  {0x0005, 0x0005, true, false},
                             {0x8005, 0x8006, false, false}, {0x8000, 0x8000, false, false},
                             {0x0000, 0x0000, false, false}};
  bus.write(reg("enforce").at(1), partition_inbound | partition_outbound);
  for (const Lnh lnh : {Lnh::local, Lnh::global}) {
    for (const auto [entry, p_key, enters, leaves] : kCases) {
      bus.write(reg("p_keys").at(1, 3), entry);
      EXPECT_EQ(send(1, {lid_at(2), 0, 0, 100, p_key, lnh}).size(), enters) << entry << p_key;
      EXPECT_EQ(send(2, {lid_at(1), 0, 0, 100, p_key, lnh}).size(), leaves) << entry << p_key;
      EXPECT_EQ(bus.read(counter_address(1, Counter::rcv_constraint)), !enters);
      EXPECT_EQ(bus.read(counter_address(1, Counter::xmit_constraint)), !leaves);
      EXPECT_EQ(drops().size(), !enters + !leaves);
    }
  }
  EXPECT_THAT(send(1, {lid_at(2), 0, 15, 0, 0x1234}), ElementsAre(Pair(2, 15)));
  EXPECT_THAT(send(2, {lid_at(1), 0, 15, 0, 0x1234}), ElementsAre(Pair(1, 15)));
}

TEST_P(Rules, RawPacketsMeetTheirFilterAndNoPartition) {
  const Sent raw{.dlid = lid_at(2), .payload = 40, .lnh = Lnh::raw_ether_type};
  bus.write(reg("enforce").at(1), partition_inbound | raw_outbound);
  EXPECT_THAT(send(1, raw), ElementsAre(Pair(2, 0)));
  bus.write(reg("enforce").at(2), raw_outbound);
  EXPECT_THAT(send(1, raw), IsEmpty());
  bus.write(reg("enforce").at(1), raw_inbound);
  EXPECT_THAT(send(1, raw), IsEmpty());
  EXPECT_THAT(drops(),
              ElementsAre(Pair(1, Counter::rcv_constraint), Pair(2, Counter::xmit_constraint)));
}

TEST_P(Rules, OnlyAnAdaptiveSlTakesTurnsOverTheActivePortsOfItsGroup) {
  set_byte(bus, reg("linear_groups"), lid_at(2), 3);
  bus.write(reg("group_ports").at(3), 0b11111);
  bus.write(reg("adaptive_sls").address, 1 << 5);
  const Sent adaptive{lid_at(2), 5};
  for (const int out : {2, 3, 4, 2}) EXPECT_THAT(send(1, adaptive), ElementsAre(Pair(out, 0)));
  EXPECT_THAT(send(1, {lid_at(2), 0}), ElementsAre(Pair(2, 0)));
  EXPECT_THAT(send(1, {lid_at(2), 5, 15}), ElementsAre(Pair(2, 15)));
  take_down(3);
  for (const int out : {4, 2, 4}) EXPECT_THAT(send(1, adaptive), ElementsAre(Pair(out, 0)));
  take_down(2);
  take_down(4);
  EXPECT_THAT(send(1, adaptive), ElementsAre(Pair(2, 0)));
}

TEST_P(Rules, RegistersHoldTheirBitsAndRefuseWhatIsNotThere) {
  const std::pair<std::uint32_t, std::uint32_t> held[] = {{reg("lmc").address, 7},
                                                          {reg("linear").at(15), ~0U},
                                                          {reg("linear_groups").at(15), ~0U},
                                                          {reg("group_ports").at(3), 0x1f},
                                                          {reg("multicast").at(7), 0x1f},
                                                          {reg("vl_stall_count").at(4), 7},
                                                          {reg("p_keys").at(4, 3), 0xffff},
                                                          {reg("sl_to_vl").at(4, 4, 15), 15}};
  for (const auto& [address, ones] : held) {
    bus.write(address, ~0U);
    EXPECT_EQ(bus.read(address), ones) << address;
  }
  EXPECT_EQ(bus.read(reg("hoq_life").at(2)), 31);
  EXPECT_EQ(bus.read(reg("p_keys").at(2, 0)), 0xffff);
  for (const std::uint32_t address :
       {0x1cU, 0x101U, 0x800100U, reg("linear").at(16), reg("group_ports").at(4),
        reg("multicast").at(0, 1), reg("enforce").at(5), reg("p_keys").at(0, 4),
        reg("sl_to_vl").at(5, 0, 0), reg("sl_to_vl").at(0, 5, 0)}) {
    EXPECT_THROW(bus.read(address), InputError) << address;
    EXPECT_THROW(bus.write(address, 1), InputError) << address;
  }
  EXPECT_THROW(bus.write(reg("built_ports").address, 1), InputError);
}

TEST(Model, HasUpTo254Ports) {
  EXPECT_THROW(Forwarding({.ports = 255}), InputError);
  Forwarding model({.ports = 254});
  model.write(reg("multicast").at(1023, 7), ~0U);
  model.write(reg("sl_to_vl").at(254, 253, 15), 14);
  std::vector<std::pair<int, int>> copies;
  model.forward(
      254, {.dlid = {0xc3ff}, .sl = 15}, [](int) { return 0U; },
      [&](int port, Vl vl) { copies.emplace_back(port, vl.value); });
  EXPECT_EQ(copies.size(), 30);
  EXPECT_THAT(copies.back(), Pair(253, 14));
}

TEST(Model, CountersStopAtTheirLargestValue) {
  Forwarding model({});
  for (int i = 0; i < 70'000; ++i) model.count(36, Counter::hoq);
  EXPECT_EQ(model.read(reg("hoq_discards").at(36)), 0xffff);
}

TEST(Model, EveryChangeOfVlGivesTheVcrcOfTheDefinition) {
  for (int change = 0; change < 256; ++change) {
    Bytes packet =
        Sent{.vl = static_cast<std::uint8_t>(change / 16), .payload = 16U * change}.bytes();
    const Bytes expected = on_vl(packet, change % 16);
    set_vl(packet, {static_cast<std::uint8_t>(change % 16)});
    EXPECT_EQ(packet, expected);
  }
}

TEST(Manual, ListsEveryRegisterAtItsAddress) {
  const std::string page = os::read_file(os::source_root() / "docs/reference/switch-registers.md");
  for (const Register& each : kRegisters) {
    char row[80];
    std::snprintf(row, sizeof row, "| 0x%06x | `%s", each.address, each.name.data());
    EXPECT_THAT(page, testing::HasSubstr(row));
  }
}

}  // namespace
}  // namespace lemni::switching
