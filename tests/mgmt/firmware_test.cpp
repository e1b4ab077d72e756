// The rules of the firmware that OpenSM and the diagnostics do not reach.
#include "lemni/mgmt/firmware.hpp"

#include <gmock/gmock.h>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/subnet/subnet.hpp"
#include "lemni/common/random.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/mgmt/mad_packet.hpp"
#include "tests/support/environment.hpp"

namespace lemni::mgmt {
namespace {

using Route = std::vector<int>;
constexpr fabric::Time kSecond = 1'000'000 * fabric::kMicrosecond;
constexpr int kSwitch = 2;
const Route kToSwitch{1}, kToHost1{1, 2};

std::span<std::uint8_t> data_of(Mad& mad) { return std::span(mad).subspan(mad::kDataOffset); }

Mad smp(const Route& route, unsigned method, SubnetAttribute attribute,
        std::uint32_t modifier = 0) {
  Mad mad{1, mad::kDirectedClass, 1, static_cast<std::uint8_t>(method)};
  mad::attribute.put(mad, static_cast<unsigned>(attribute));
  mad::modifier.put(mad, modifier);
  mad::dr_slid.put(mad, 0xffff);
  mad::dr_dlid.put(mad, 0xffff);
  mad::hop_count.put(mad, route.size());
  for (unsigned hop = 0; hop < route.size(); ++hop) mad::initial_path[hop + 1].put(mad, route[hop]);
  return mad;
}

/// The test is the subnet manager of two hosts and a switch, on host0. Their LIDs are 1 to 3.
class Managed : public testing::Test {
 protected:
  Managed() {
    subnet.firmware(0).to_host = [this](const Mad& mad, const MadAddress&) {
      (mad::method.of(mad) == mad::kTrap ? traps : responses).push_back(mad);
      return true;
    };
    for (const auto& [route, lid] : {std::pair{Route{}, 1}, {kToHost1, 2}, {kToSwitch, 3}}) {
      change(route, 0, {{port_info::lid, lid}, {port_info::sm_lid, 1}});
    }
    Mad table = smp(kToSwitch, mad::kSet, SubnetAttribute::linear_table);
    std::ranges::copy(std::array{0xff, 1, 2, 0}, data_of(table).begin());
    ask(table);
    Mad top = smp(kToSwitch, mad::kSet, SubnetAttribute::switch_info);
    switch_info::linear_top.put(data_of(top), 3);
    switch_info::life_time.put(data_of(top), 31);
    ask(top);
  }

  void pass(fabric::Time time) { fabric.run_until(fabric.now() + time); }
  std::optional<Mad> ask(Mad mad, const MadAddress& to = {.port = 1}) {
    mad::m_key.put(mad, key);
    responses.clear();
    subnet.firmware(0).send(mad, to);
    pass(100 * fabric::kMicrosecond);
    return responses.empty() ? std::nullopt : std::optional(responses.at(0));
  }
  std::optional<std::uint64_t> read(const Route& route, MadField field) {
    auto response = ask(smp(route, mad::kGet, SubnetAttribute::port_info));
    return response ? std::optional(field.of(data_of(*response))) : std::nullopt;
  }
  /// Returns the status of the Set.
  MadStatus change(const Route& route, std::uint32_t port,
                   const std::vector<std::pair<MadField, std::uint64_t>>& fields) {
    Mad set = smp(route, mad::kSet, SubnetAttribute::port_info, port);
    Mad now = ask(smp(route, mad::kGet, SubnetAttribute::port_info, port)).value();
    std::copy_n(data_of(now).begin(), kAttributeBytes, data_of(set).begin());
    port_info::state.put(data_of(set), 0);
    port_info::physical_state.put(data_of(set), 0);
    for (const auto& [field, value] : fields) field.put(data_of(set), value);
    return static_cast<MadStatus>(mad::status.of(ask(set).value()));
  }
  void activate() {
    for (const int state : {3, 4}) {
      for (const auto& [route, port] :
           {std::pair{Route{}, 1}, {kToSwitch, 1}, {kToSwitch, 2}, {kToHost1, 1}}) {
        ASSERT_EQ(change(route, port, {{port_info::state, state}}), MadStatus::fine);
      }
    }
  }

  fabric::Fabric fabric{fabric::make_shape("star:2")};
  run::Subnet subnet{fabric};
  std::uint64_t key = 0;
  std::vector<Mad> responses;
  std::vector<Mad> traps;
};

TEST_F(Managed, ADirectedRouteEndsAtAnAdapterOrAtAPortThatIsNotThere) {
  EXPECT_EQ(read(kToHost1, port_info::lid), 2);
  for (const Route& route : {Route{2}, Route{0}, Route{1, 3}, Route{1, 0}, Route{1, 2, 1}}) {
    EXPECT_EQ(read(route, port_info::lid), std::nullopt);
  }
}

TEST_F(Managed, ADirectedRouteMayEndWithAPartByLid) {
  Mad mad = smp(kToSwitch, mad::kGet, SubnetAttribute::port_info);
  mad::dr_dlid.put(mad, 2);
  EXPECT_EQ(port_info::lid.of(data_of(mad = ask(mad).value())), 2);
}

TEST_F(Managed, ASetThatIsRefusedChangesNothing) {
  using namespace port_info;
  for (const auto& bad : std::vector<std::pair<MadField, std::uint64_t>>{{lid, 0},
                                                                         {lid, 0xc000},
                                                                         {sm_lid, 0xffff},
                                                                         {state, 4},
                                                                         {state, 2},
                                                                         {physical_state, 5},
                                                                         {neighbor_mtu, 6},
                                                                         {operational_vls, 5},
                                                                         {speed_enabled, 8},
                                                                         {width_enabled, 8}}) {
    EXPECT_EQ(change(kToHost1, 1, {{sm_sl, 7}, bad}), MadStatus::bad_field) << bad.first.offset;
    EXPECT_EQ(read(kToHost1, sm_sl), 0);
  }
}

TEST_F(Managed, ALinkRetrainsAtTheBestSpeedAndWidthThatAreStillEnabled) {
  using namespace port_info;
  // Enabled and then active speeds, and widths.
  for (const auto& [speeds, speed, widths, width] :
       {std::array{1, 1, 1, 1}, {3, 2, 3, 2}, {2, 2, 2, 2}, {15, 4, 255, 2}}) {
    change(kToSwitch, 2 | kKnowsExtendedSpeeds,
           {{speed_enabled, speeds},
            {extended_enabled, 30},
            {width_enabled, widths},
            {physical_state, 2}});
    EXPECT_EQ(read(kToHost1, speed_active), speed);
    EXPECT_EQ(read(kToHost1, extended_active), 0);
    EXPECT_EQ(read(kToHost1, width_active), width);
  }
}

TEST_F(Managed, TheSwitchLifetimeBoundsHowLongAPacketMayWaitAtEachPort) {
  change(kToSwitch, 1, {{port_info::hoq_life, 5}});
  change(kToSwitch, 2, {{port_info::hoq_life, 25}});
  Mad set = smp(kToSwitch, mad::kSet, SubnetAttribute::switch_info);
  switch_info::life_time.put(data_of(set), 9);
  ask(set);
  RegisterBus& registers = fabric.switch_registers(kSwitch);
  EXPECT_EQ(registers.read(switching::reg("hoq_life").at(1)), 5);
  EXPECT_EQ(registers.read(switching::reg("hoq_life").at(2)), 9);
  Mad get = ask(smp(kToSwitch, mad::kGet, SubnetAttribute::port_info, 2)).value();
  EXPECT_EQ(port_info::hoq_life.of(data_of(get)), 25);
}

TEST_F(Managed, ADefaultPortForMulticastIsRefused) {
  for (const unsigned which : {0, 1}) {
    Mad set = smp(kToSwitch, mad::kSet, SubnetAttribute::switch_info);
    switch_info::default_multicast_ports[which].put(data_of(set), 2);
    EXPECT_EQ(static_cast<MadStatus>(mad::status.of(ask(set).value())), MadStatus::bad_field);
  }
}

TEST_F(Managed, LocalPhyErrorsSaysHowManyDamagedPacketsMakeAnIntegrityError) {
  activate();
  change(kToSwitch, 1, {{port_info::phy_threshold, 3}});
  fabric.set_error_rate({0, 1}, 0.1);
  for (int count = 0; count < 40; ++count) fabric.send({0, 1}, fabric::Sketch{.dlid = {2}});
  pass(kSecond);
  EXPECT_EQ(fabric.port_registers({kSwitch, 1}).read(reg("local_link_integrity_errors").address),
            10);
}

TEST_F(Managed, TrapsComeNoFasterThanTheSubnetTimeout) {
  change(kToSwitch, 0, {{port_info::subnet_timeout, 20}});  // 4.3 s
  fabric.pull_cable({kSwitch, 2});
  pass(5 * kSecond);
  EXPECT_EQ(traps.size(), 2);
}

TEST_F(Managed, EachLevelOfProtectionHidesMoreOfTheMKey) {
  const std::array<std::optional<std::uint64_t>, 4> seen{42, 0, std::nullopt, std::nullopt};
  for (unsigned level = 0; level < seen.size(); ++level) {
    key = 42;
    change(kToHost1, 1, {{port_info::m_key, 42}, {port_info::m_key_protection, level}});
    key = 41;
    EXPECT_EQ(read(kToHost1, port_info::m_key), seen[level]);
    EXPECT_EQ(ask(smp(kToHost1, mad::kSet, SubnetAttribute::sl_to_vl)), std::nullopt);
  }
  key = 42;
  EXPECT_EQ(read(kToHost1, port_info::m_key_violations), 6);
  EXPECT_EQ(notice::number.of(data_of(traps.at(0))), 256);
  EXPECT_EQ(notice::m_key.of(data_of(traps.at(0))), 41);
}

TEST_F(Managed, TheLeaseRunsFromAViolationUntilTheOwnerIsHeard) {
  change(kToHost1, 1,
         {{port_info::m_key, 42}, {port_info::m_key_protection, 2}, {port_info::m_key_lease, 10}});
  for (const std::uint64_t tried : {0, 42, 0}) {
    pass(9 * kSecond);
    key = tried;
    EXPECT_EQ(read(kToHost1, port_info::m_key).has_value(), tried == 42);
  }
  pass(11 * kSecond);
  EXPECT_EQ(read(kToHost1, port_info::m_key), 42);
}

TEST_F(Managed, ATrapIsRepeatedUntilItIsRepressed) {
  fabric.pull_cable({kSwitch, 2});
  pass(5 * kSecond / 2);
  ASSERT_EQ(traps.size(), 3);
  EXPECT_EQ(notice::switch_lid.of(data_of(traps[2])), 3);
  fabric.restore_cable({kSwitch, 2});
  pass(kSecond / 10);

  // The second change came after the trap had left, so it gets one of its own.
  for (const unsigned expected : {4, 4}) {
    Mad repress = traps.back();
    mad::method.put(repress, mad::kTrapRepress);
    ask(repress, {.port = 1, .lid = {3}});
    EXPECT_EQ(traps.size(), expected);
  }
  pass(100 * kSecond);
  EXPECT_EQ(traps.size(), 4);
}

TEST_F(Managed, ATrapThatNobodyRepressesEnds) {
  fabric.pull_cable({kSwitch, 2});
  pass(100 * kSecond);
  EXPECT_EQ(traps.size(), Traps::kMostSends);
  EXPECT_EQ(fabric.next_event(), std::nullopt);
}

TEST_F(Managed, ANarrowCounterStopsWhereTheWideOneGoesOn) {
  activate();
  for (int count = 0; count < 40'000; ++count) fabric.send({0, 1}, fabric::Sketch{.dlid = {9}});
  pass(kSecond);
  const auto counter = [&](unsigned attribute, MadField field) {
    Mad get{1, mad::kPerformanceClass, 1, mad::kGet};
    mad::attribute.put(get, attribute);
    data_of(get)[1] = 1;
    return field.of(data_of(get = ask(get, {.port = 1, .lid = {3}, .qp = 1}).value()));
  };
  EXPECT_EQ(counter(0x12, {96, 16}), 40'000);  // PortRcvSwitchRelayErrors
  for (int count = 0; count < 40'000; ++count) fabric.send({0, 1}, fabric::Sketch{.dlid = {9}});
  pass(kSecond);
  EXPECT_EQ(counter(0x12, {96, 16}), 0xffff);
  EXPECT_EQ(counter(0x1d, {896, 64}), 80'000);
}

TEST_F(Managed, APacketTooLongOrTooShortForAMadSilencesNoPort) {
  link::Headers headers{.lrh = {.vl = link::kManagementVl, .dlid = {2}, .slid = {1}},
                        .bth = {.opcode = 0x64, .p_key = 0xffff}};
  activate();
  for (const std::size_t bytes : {0, 252, 260, 1024}) {
    for (const std::uint16_t lid : {2, 3}) {
      for (const std::uint32_t qp : {0, 1}) {
        headers.lrh.dlid = {lid};
        headers.lrh.vl = qp == 0 ? link::kManagementVl : link::Vl{};
        headers.bth.dest_qp = qp;
        headers.deth.q_key = kGsiQkey;
        fabric.send({0, 1}, link::build(headers, std::vector<std::uint8_t>(bytes, 1)));
        pass(kSecond);
        EXPECT_EQ(read(kToHost1, port_info::lid), 2);
        EXPECT_TRUE(ask({1, mad::kPerformanceClass, 1, mad::kGet}, {1, {lid}, 1}).has_value());
      }
    }
  }
}

TEST_F(Managed, EveryRequestWithRandomContentIsAnswered) {
  Random random(1);
  for (int count = 0; count < 20'000; ++count) {
    Mad mad =
        smp({}, random.between(1, 2), static_cast<SubnetAttribute>(random.between(0x10, 0x33)),
            random.next() & (random.chance(0.8) ? 0x10030303 : ~0U));
    if (random.chance(0.2)) mad::mgmt_class.put(mad, mad::kPerformanceClass);
    for (std::uint8_t& byte : data_of(mad).first(kAttributeBytes)) {
      byte = random.chance(0.5) ? random.next() : 0;
    }
    const int node = random.between(1, kSwitch);
    const int port = node == kSwitch ? 0 : 1;
    Firmware& firmware = subnet.firmware(node);
    mad::m_key.put(mad, firmware.sma().end_port(port)[port_info::m_key]);
    int answers = 0;
    firmware.to_host = [&](const Mad& got, auto&) { return is_response(got) && ++answers != 0; };
    firmware.send(mad, {.port = port, .lid = firmware.sma().end_port(port).lid()});
    pass(100 * fabric::kMicrosecond);
    ASSERT_EQ(answers, 1) << count;
  }
}

TEST_F(Managed, RealMadsArePackedAndRoutedAsRealAdaptersDid) {
  REQUIRE_OUTSIDE_DATA();
  capture::CaptureReader reader(test::outside_data("captures/infiniband-erf.pcap"));
  const EndPort& end = subnet.firmware(0).sma().end_port(1);
  std::vector<Mad> directed;
  int count = 0;
  while (const auto record = reader.next()) {
    Mad mad;
    MadAddress from;
    if (unpack_mad(record->bytes, end, mad, from) != Unpacked::mad) continue;
    ++count;
    if (is_directed(mad)) directed.push_back(mad);
    link::Headers real = link::parse(record->bytes).headers;
    if (real.lrh.slid != end.lid() && !is_directed(mad)) continue;
    from.lid = real.lrh.dlid;
    const link::Headers own = link::parse(pack_mad(mad, from, end)).headers;
    EXPECT_EQ(own.lrh, real.lrh);
    EXPECT_EQ(own.bth.dest_qp, real.bth.dest_qp);
    EXPECT_EQ(own.deth, real.deth);
  }
  EXPECT_EQ(count, 17);

  // The tap was on the requester's cable, to port 6 of a switch whose port 3 led to the responder.
  Mad turned = directed.at(0);
  const Identity between{.type = NodeType::switch_node,
                         .port_guids = std::vector<std::uint64_t>(9)};
  const Identity responder{.port_guids = {0, 0}};
  EXPECT_EQ(arrive(turned, between, 6).target, 3);
  EXPECT_EQ(arrive(turned, responder, 1).kind, Hop::here);
  mad::returning.put(turned, 1);
  EXPECT_EQ(leave(turned, responder, {.port = 1}).target, 1);
  EXPECT_EQ(arrive(turned, between, 3).target, 6);
  EXPECT_EQ(mad::hop_pointer.of(turned), mad::hop_pointer.of(directed.at(1)));
  EXPECT_TRUE(std::equal(turned.begin() + 128, turned.end(), directed[1].begin() + 128));
}

}  // namespace
}  // namespace lemni::mgmt
