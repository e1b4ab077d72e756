#include <deque>

#include "lemni/switch/twin/router_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/switch/switch_bench.hpp"

namespace lemni::switching {
namespace {

constexpr link::Gid gid(std::uint8_t subnet, std::uint16_t host = 0) {
  link::Gid gid{0xfe, 0xc0, 0, 0, 0, 0, 0, subnet};
  gid[14] = host >> 8;
  gid[15] = host;
  return gid;
}

const std::vector<Route> kRoutes{{gid(2, 0x0500), 119, 3, {30}, {31}, 4},
                                 {gid(2), 64, 0, {1}, {1}, 1},
                                 {gid(2), 64, 2, {20}, {0}, 5},
                                 {gid(8), 61, 1, {10}, {11}, 6}};

link::Headers to(const link::Gid& dgid, std::uint8_t hop_lmt = 64) {
  link::Headers headers;
  headers.lrh = {.lnh = Lnh::global, .dlid = {7}, .slid = {8}};
  headers.grh = {.hop_lmt = hop_lmt, .sgid = gid(1, 8), .dgid = dgid};
  return headers;
}

TEST(Router, TheFirstMatchGivesANewLrhAndKeepsTheIcrc) {
  const std::tuple<link::Gid, int, std::uint16_t> cases[] = {
      {gid(2, 0x04ff), 0, 31}, {gid(2, 0x0600), 2, 0x0600}, {gid(15, 1), 3, 11}};
  for (const auto& [dgid, index, dlid] : cases) {
    const Route& route = kRoutes[index];
    const Bytes payload(99, 0x42), sent = link::build(to(dgid, 2), payload);
    Bytes packet = sent;
    const Routed routed = route_packet(kRoutes, packet);
    EXPECT_EQ(routed.outcome, Routing::forwarded);
    EXPECT_EQ(routed.port, route.port);

    link::Headers expected = to(dgid, 1);
    expected.lrh = {.sl = route.sl, .lnh = Lnh::global, .dlid = {dlid}, .slid = route.slid};
    EXPECT_EQ(packet, test::with_reference_crcs(link::build(expected, payload)));
    EXPECT_EQ(link::parse(packet).icrc, link::parse(sent).icrc);
  }
}

TEST(Router, WhatIsNotForwardedStaysAsItWas) {
  link::Headers management = to(gid(2)), local = to(gid(2));
  management.lrh.vl = link::kManagementVl;
  local.lrh.lnh = Lnh::local;
  const std::pair<link::Headers, Routing> cases[] = {
      {to(gid(3)), Routing::no_route},     {to(gid(2), 1), Routing::hop_limit},
      {to(gid(2), 0), Routing::hop_limit}, {to({0xfe, 0x80}), Routing::local},
      {to({0xff, 0x12}), Routing::local},  {to({0xff, 0x15}), Routing::no_route},
      {management, Routing::local},        {local, Routing::local}};
  for (const auto& [headers, outcome] : cases) {
    const Bytes sent = link::build(headers, Bytes(64));
    Bytes packet = sent;
    EXPECT_EQ(route_packet(kRoutes, packet).outcome, outcome);
    EXPECT_EQ(packet, sent);
  }
}

Bytes random_packet(Random& random) {
  link::Headers headers = to(gid(random.below(3) * random.below(6), random.below(0x800)),
                             random.chance(0.3) ? random.below(3) : random.next());
  if (random.chance(0.2)) headers.lrh.lnh = static_cast<Lnh>(random.below(4));
  if (random.chance(0.2)) headers.lrh.vl.value = random.below(16);
  if (random.chance(0.1)) headers.grh.dgid[0] = 0xff;
  if (random.chance(0.2)) headers.grh.dgid[1] = random.next();
  Bytes packet = link::build(headers, test::random_bytes(random, random.below(300)));
  if (random.chance(0.05)) packet.resize(10 + 4 * random.below(14));
  return packet;
}

void check_against_the_rule(int bytes, int latency) {
  RouterTwin twin(bytes, 4);
  tb::Lockstep bench({"ib_router", {{"BYTES", bytes}, {"ROUTES", 4}}}, twin);
  std::ranges::transform(kRoutes, twin.in.routes.begin(), switching::to_bits);
  bench.reset();

  Random random(1);
  cosim::PacketSource source(bytes, cosim::Packing::plain);
  cosim::PacketSink sink(bytes);
  std::deque<std::pair<Bytes, int>> expected;
  std::array<int, 4> planned{}, seen{};
  for (int i = 0; i < 2000; ++i) {
    Bytes packet = i == 0 ? link::build(to(gid(2)), Bytes(500)) : random_packet(random);
    source.push(packet);
    const Routed routed = route_packet(kRoutes, packet);
    ++planned.at(static_cast<int>(routed.outcome));
    if (routed.outcome <= Routing::local) expected.emplace_back(packet, routed.port);
  }
  for (int cycle = 0; cycle < 30'000; ++cycle) {
    const bool flat_out = cycle < 1000;
    ASSERT_TRUE(twin.out.rx_ready || !flat_out);
    twin.in.tx_ready = flat_out || random.chance(cycle / 500 % 2 == 0 ? 0.1 : 0.9);
    if (!twin.in.rx.valid && (flat_out || random.chance(0.8))) twin.in.rx = source.beat();
    if (cycle < 11) {
      EXPECT_EQ(twin.out.tx.valid, cycle >= latency) << cycle;
    }
    const bool taken = twin.in.rx.valid && twin.out.rx_ready;
    if (twin.out.tx.valid && twin.in.tx_ready) sink.take(twin.out.tx);
    if (const auto packet = sink.pop()) {
      ASSERT_EQ(std::pair(*packet, int{twin.out.port}), expected.at(0));
      expected.pop_front();
      ++seen.at(twin.out.port == 0);
    }
    seen[static_cast<int>(Routing::no_route)] += twin.out.no_route;
    seen[static_cast<int>(Routing::hop_limit)] += twin.out.hop_limit;
    bench.cycle();
    if (taken) source.pop();
    if (taken) twin.in.rx.valid = false;
  }
  EXPECT_EQ(seen, planned);
  EXPECT_THAT(seen, testing::Each(testing::Gt(50)));
}

TEST(Router, TheRtlFollowsTheRuleAtFullRateAndUnderBackPressure) { check_against_the_rule(64, 9); }
TEST(LongRouter, AlsoAt128Bytes) { check_against_the_rule(128, 10); }

}  // namespace
}  // namespace lemni::switching
