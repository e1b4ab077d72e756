// The switch in time: latency, rates, queues and lifetimes, on the RTL in lockstep with its twin.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>

#include "lemni/common/error.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/switch/switch_storm.hpp"

namespace lemni::switching {
namespace {

using tb::RtlSwitch;
using testing::SizeIs;

int latency(RtlSwitch& sw, int in, int out, Sent sent) {
  sent.dlid = lid_at(out);
  const std::uint64_t offered = sw.cycles();
  sw.push(in, sent.bytes());
  drain(sw);
  return static_cast<int>(sw.pop(out).value_or(RtlSwitch::Departure{}).first_cycle - offered);
}

/// Keeps every input busy with `next(in)`, and gives the share of cycles in which the outputs send.
double throughput(RtlSwitch& sw, int warm_up, int cycles, const std::function<Sent(int)>& next) {
  const Build& build = sw.build();
  std::map<std::tuple<int, int, std::size_t>, Bytes> packets;
  std::vector<std::optional<Sent>> pending(build.ports + 1);
  std::int64_t words = 0;
  for (int cycle = -warm_up; cycle < cycles; ++cycle) {
    for (int port = 1; port <= build.ports; ++port) {
      if (cycle == 0) words -= static_cast<std::int64_t>(sw.words_out(port));
      sw.pop(port);
      for (auto& sent = pending[port];; sent.reset()) {
        if (!sent) sent = next(port);
        if (sw.queued(port, {sent->vl}) >= 4) break;
        Bytes& bytes = packets[{sent->dlid.value, sent->vl, sent->payload}];
        if (bytes.empty()) bytes = sent->bytes();
        sw.push(port, bytes);
      }
    }
    sw.cycle();
  }
  for (int port = 1; port <= build.ports; ++port) words += std::int64_t(sw.words_out(port));
  drain(sw);
  for (int port = 1; port <= build.ports; ++port) departed(sw, port);
  return static_cast<double>(words) / build.ports / cycles;
}

/// Each packet goes to any other port.
double uniform(RtlSwitch& sw, std::size_t payload, int warm_up, int cycles) {
  Random random(1);
  const int ports = sw.build().ports;
  return throughput(sw, warm_up, cycles, [&](int in) {
    return Sent{.dlid = lid_at((in + random.between(0, ports - 2)) % ports + 1),
                .payload = payload};
  });
}

/// Payloads of random sizes up to `longest`, on random VLs.
double permutation(RtlSwitch& sw, const std::vector<int>& outs, int longest, int vls, int cycles) {
  Random random(2);
  return throughput(sw, 400, cycles, [&](int in) {
    const auto vl = static_cast<std::uint8_t>(random.below(vls));
    return Sent{lid_at(outs[in - 1]), vl, vl, 4 * random.below(longest / 4 + 1)};
  });
}

struct Switch : testing::Test {
  Switch() { route_every_port(sw); }
  void send(int in, const Sent& sent, int count = 1) {
    for (int i = 0; i < count; ++i) sw.push(in, sent.bytes());
  }
  std::uint32_t discards(int port) { return sw.read(reg("hoq_discards").at(port)); }

  RtlSwitch sw{kQuickBuild};
};

TEST_F(Switch, TheFirstWordLeavesAfterEightCyclesWhateverTheLength) {
  EXPECT_EQ(latency(sw, 1, 2, {}), 8);
  EXPECT_EQ(latency(sw, 4, 1, {.sl = 1, .vl = 1, .payload = 4096, .lnh = Lnh::global}), 8);
  EXPECT_EQ(latency(sw, 3, 0, {.vl = 15, .payload = 256}), 8);
}

TEST_F(Switch, EveryPermutationKeepsEveryOutputBusyInEveryCycle) {
  std::vector<int> outs{1, 2, 3, 4};
  while (std::ranges::next_permutation(outs).found) {
    if (outs[0] == 1 || outs[1] == 2 || outs[2] == 3 || outs[3] == 4) continue;
    for (const int longest : {0, 200, 4096}) {
      EXPECT_EQ(permutation(sw, outs, longest, 1, 300), 1.0) << longest;
    }
  }
  for (const int longest : {0, 200, 4096}) {
    EXPECT_EQ(permutation(sw, {2, 3, 4, 1}, longest, 2, 2000), 1.0) << longest;
  }
}

TEST_F(Switch, UniformTrafficFills98PercentOfTheOutputs) {
  EXPECT_GE(uniform(sw, 64, 5000, 20'000), 0.98);
}

TEST_F(Switch, APacketPassesThoseThatWaitForAnotherOutput) {
  sw.set_room(2, {0}, false);
  send(1, {.dlid = lid_at(2), .payload = 4096}, 3);
  send(1, {lid_at(3)});
  run(sw, 250);
  EXPECT_THAT(departed(sw, 3), SizeIs(1));
  EXPECT_THAT(departed(sw, 2), SizeIs(0));
  sw.set_room(2, {0}, true);
  drain(sw);
  EXPECT_THAT(departed(sw, 2), SizeIs(3));
}

TEST_F(Switch, AVlThatIsFullToTheInputHoldsUpNoOtherVlOrInput) {
  sw.set_room(2, {0}, false);
  send(1, {.dlid = lid_at(2), .payload = 1000}, 40);
  run(sw, 400);
  ASSERT_GT(sw.queued(1, {0}), 20);
  EXPECT_EQ(sw.words_out(2), 0);
  send(1, {lid_at(2), 1, 1}, 100);
  send(4, {lid_at(3)}, 100);
  run(sw, 108);
  EXPECT_THAT(departed(sw, 2), SizeIs(100));
  EXPECT_THAT(departed(sw, 3), SizeIs(100));
}

TEST_F(Switch, InputsShareAnOutputEquallyWhileAnotherVlComesAndGoes) {
  for (const int in : {1, 2, 3}) send(in, {lid_at(4)}, 400);
  send(1, {lid_at(4), 1, 1}, 400);
  for (int cycle = 0; cycle < 900; ++cycle) {
    sw.set_room(4, {0}, cycle % 3 == 0);
    sw.cycle();
  }
  int shares[4] = {};
  while (const auto departure = sw.pop(4)) shares[departure->in_port] += departure->bytes[0] == 0;
  EXPECT_GT(shares[1], 90);
  EXPECT_NEAR(shares[1], shares[2], 1);
  EXPECT_NEAR(shares[1], shares[3], 1);
}

TEST_F(Switch, APacketWithNoRoomIsDroppedWithinItsLifetime) {
  sw.write(reg("hoq_life").at(2), 3);  // 256 cycles.
  sw.set_room(2, {0}, false);
  for (int round = 0; round < 6; ++round) {
    send(1, {lid_at(2)});
    const std::uint64_t sent = sw.cycles();
    drain(sw);
    EXPECT_THAT(sw.cycles() - sent, testing::AllOf(testing::Gt(192), testing::Le(256 + 10)));
    run(sw, 11 * round);
  }
  EXPECT_EQ(discards(2), 6);
  EXPECT_EQ(sw.words_out(2), 0);

  sw.write(reg("hoq_life").at(2), 20);
  send(1, {lid_at(2)});
  run(sw, 1000);
  sw.set_room(2, {0}, true);
  drain(sw);
  EXPECT_THAT(departed(sw, 2), SizeIs(1));
}

TEST_F(Switch, DropsInARowStallTheVlForEightLifetimes) {
  sw.write(reg("hoq_life").at(2), 1);  // 64 cycles.
  sw.write(reg("vl_stall_count").at(2), 3);
  sw.set_room(2, {0}, false);
  send(1, {lid_at(2)}, 50);
  run(sw, 3 * 64 + 70);
  EXPECT_EQ(discards(2), 50);
  sw.set_room(2, {0}, true);
  run(sw, 5 * 64);
  send(1, {lid_at(2)});
  send(1, {lid_at(2), 1, 1});
  run(sw, 3 * 64);
  EXPECT_EQ(discards(2), 51);
  send(1, {lid_at(2)});
  drain(sw);
  EXPECT_THAT(departed(sw, 2), SizeIs(2));
}

TEST_F(Switch, AdaptiveTrafficGoesRoundAnOutputThatIsStuck) {
  set_byte(sw, reg("linear_groups"), lid_at(2), 1);
  sw.write(reg("group_ports").at(1), 0b11100);
  sw.write(reg("adaptive_sls").address, 1);
  sw.set_room(2, {0}, false);
  send(1, {.dlid = lid_at(2), .payload = 1024}, 100);
  run(sw, 1720);
  const std::size_t third = departed(sw, 3).size(), fourth = departed(sw, 4).size();
  EXPECT_EQ(third + fourth, 99);
  EXPECT_NEAR(third, fourth, 1);
}

TEST_F(Switch, AWrongVcrcStaysWrongOnAnotherVl) {
  Bytes packet = Sent{.dlid = lid_at(2), .sl = 1, .payload = 500}.bytes();
  packet[100] ^= 1;
  sw.push(1, packet);
  drain(sw);
  EXPECT_FALSE(link::check_crcs(departed(sw, 2).at(0)).vcrc_ok);
}

TEST_F(Switch, AnEndlessPacketIsCutShortAndHarmsNoOther) {
  Bytes endless = Sent{lid_at(2)}.bytes();
  endless.resize(40'002);
  sw.set_room(2, {0}, false);
  sw.push(1, endless);
  send(1, {lid_at(2)});
  run(sw, 700);
  sw.set_room(2, {0}, true);
  drain(sw);
  EXPECT_THAT(departed(sw, 2), testing::ElementsAre(SizeIs(4222), Sent{lid_at(2)}.bytes()));
}

/// Two cases that random traffic is too unlikely to show.
void refuse_a_runt_and_expire_a_stranger(RtlSwitch& sw) {
  route_every_port(sw);
  sw.write(reg("enforce").at(1), partition_inbound | partition_outbound);
  sw.write(reg("hoq_life").at(1), 0);
  sw.set_room(1, {0}, false);
  Bytes runt = Sent{lid_at(2)}.bytes();
  runt.resize(10);
  sw.push(1, runt);
  sw.push(2, Sent{.dlid = lid_at(1), .p_key = 0x8123}.bytes());
  drain(sw);
  sw.set_room(1, {0}, true);
  EXPECT_EQ(sw.read(counter_address(1, Counter::rcv_constraint)), 1);
  EXPECT_EQ(sw.read(counter_address(1, Counter::hoq)), 1);
  EXPECT_EQ(sw.read(counter_address(1, Counter::xmit_constraint)), 0);
}

TEST_F(Switch, ARuntHasNoPartitionAndNoPacketIsCountedTwice) {
  refuse_a_runt_and_expire_a_stranger(sw);
}

void storm(RtlSwitch& sw, std::uint64_t seed, int cycles) {
  sw.reset();
  Storm storm(sw, seed);
  storm.run_judged(cycles);
  EXPECT_GT(storm.delivered, cycles / 50);
  storm.run_wild(cycles);
}

TEST_F(Switch, RandomTrafficFollowsTheRulesAndAResetForgetsEverything) {
  for (int seed = 1; seed <= 4; ++seed) {
    storm(sw, seed, 5000);
    send(1, {.dlid = lid_at(2), .payload = 4096});
    run(sw, 20);
  }
}

TEST(SwitchTwin, RefusesWhatTheRtlRefuses) {
  for (const Build& build : {Build{.ports = 64}, Build{.bytes = 16}, Build{.queue_words = 64},
                             Build{.vls = 16}, Build{.lids = 10}}) {
    EXPECT_THROW(top::SwitchTwin{build}, InputError);
  }
}

TEST(LongSwitch, EachPlantedFaultIsCaught) {
  const std::vector<tb::Fault> faults{
      {"ib_round_robin", "request_i & later_q", "request_i"},
      {"ib_packet_arbiter", "open_q & valid_i", "open_q"},
      {"ib_queues", "level[ROW_BITS-:3] != '0", "level[ROW_BITS-:2] != '0"},
      {"ib_switch_header", "reached && present", "reached"},
      {"ib_switch_intake", "(tready_o & ~in_body_q) != '0", "tready_o != '0"},
      {"ib_switch_dispatch", "ended || at_limit_q", "ended"},
      {"ib_switch_route", "group_ports & active_i", "group_ports"},
      {"ib_partition_check", "p_keys_i[k][15] || !needs_full", "1'b1"},
      {"ib_switch_column", "between_packets && waiting[v]", "waiting[v]"},
      {"ib_hoq_timer", "dropped >= stall_count_i", "dropped > stall_count_i"},
      {"ib_vl_rewrite", "last_i && place == place_t'(p)", "place == place_t'(p)"},
      {"ib_switch_egress", "refused && !expired_q", "refused"},
      {"ib_switch_port_registers", "access_i.write && mine", "access_i.early_write && !mine"},
      {"ib_switch_registers", "start && write_i && allowed", "start && write_i"}};
  for (std::size_t index = 0; index < faults.size(); ++index) {
    RtlSwitch sw(kQuickBuild, {.faults = faults});
    sw.plant(static_cast<int>(index));
    const auto storms = [&] {
      refuse_a_runt_and_expire_a_stranger(sw);
      for (int seed = 1; seed <= 20; ++seed) storm(sw, seed, 5000);
    };
    EXPECT_THROW(storms(), tb::Mismatch) << faults[index].module;
  }
}

struct Shaped {
  Build build;
  int latency, latency_with_grh;
};
struct LongShape : testing::TestWithParam<Shaped> {};

INSTANTIATE_TEST_SUITE_P(
    Long, LongShape,
    testing::Values(Shaped{{}, 8, 8},
                    Shaped{{.ports = 8, .bytes = 32, .vls = 1, .mtu = 1024, .lids = 68}, 8, 9},
                    Shaped{{.ports = 2, .bytes = 128, .vls = 15, .p_keys = 5}, 8, 8},
                    Shaped{{36, 8, 1, 256, 512, 64, 8, 4, 4, 8000}, 9, 14}),
    [](const auto& info) { return std::to_string(info.param.build.ports) + "Ports"; });

TEST_P(LongShape, ForwardsByTheRulesAtFullRate) {
  const Build& build = GetParam().build;
  RtlSwitch sw(build);
  storm(sw, 1, build.ports > 8 ? 1500 : 20'000);
  sw.reset();
  route_every_port(sw);
  EXPECT_EQ(latency(sw, build.ports, 1, {.payload = 256}), GetParam().latency);
  EXPECT_EQ(latency(sw, 0, 2, {.payload = 256, .lnh = Lnh::global}), GetParam().latency_with_grh);
  std::vector<int> outs(build.ports);
  for (Random random(3); const int longest : {0, 256}) {
    std::iota(outs.begin(), outs.end(), 1);  // Sattolo's shuffle: no port sends to itself.
    for (int i = build.ports - 1; i > 0; --i) std::swap(outs[i], outs[random.below(i)]);
    EXPECT_EQ(permutation(sw, outs, longest, 1, 500), 1.0);
    EXPECT_EQ(permutation(sw, outs, longest, build.vls, 500), 1.0);
  }
  const double share = uniform(sw, 32, 2000, 4000);
  std::printf("uniform traffic: %.1f%%\n", 100 * share);
  EXPECT_GE(share, 0.98);
}

struct LongUniform : testing::TestWithParam<std::tuple<int, int>> {};

INSTANTIATE_TEST_SUITE_P(Long, LongUniform,
                         testing::Combine(testing::Values(4, 36),
                                          testing::Values(256, 1024, 4096)));

// The twin gives the same cycles as the RTL, and can afford the long runs that these need.
TEST_P(LongUniform, Fills98PercentOnceAQueueHolds50Packets) {
  const auto [ports, words] = GetParam();
  RtlSwitch sw({.ports = ports, .vls = 1, .queue_words = words}, {.twin_only = true});
  route_every_port(sw);
  for (const int payload : {0, 256, 1024, 4096}) {
    const int packet_words = payload / 64 + 1;
    const int cycles = (ports > 4 ? 3000 : 20'000) * packet_words;
    const double share = uniform(sw, payload, cycles / 2, cycles);
    std::printf("%d ports, %d words, %d bytes: %.1f%%\n", ports, words, payload, 100 * share);
    EXPECT_GE(share, words >= 50 * packet_words ? 0.98 : 0.7);
  }
}

}  // namespace
}  // namespace lemni::switching
