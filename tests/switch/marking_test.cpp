// FECN marking: the rule, and ib_switch in lockstep with its twin.
#include "tb/bench/harness/lockstep.hpp"
#include "tests/switch/switch_storm.hpp"

namespace lemni::switching {
namespace {

using tb::RtlSwitch;

constexpr Build with_marking(Build build) {
  build.congestion = true;
  return build;
}
constexpr int kOut = 4;

/// With a VCRC that shares no code with the switch's, and its own ICRC.
Bytes with_fecn(Bytes packet) {
  const link::Lrh lrh = link::decode<link::Lrh>(packet);
  packet[link::has_grh(lrh.lnh) ? 52 : 12] |= 0x80;
  return on_vl(packet, lrh.vl.value);
}

/// Lets three inputs queue `each` packets for one output, and gives what then leaves it.
std::vector<Bytes> back_up(RtlSwitch& sw, Sent sent, int each) {
  sent.dlid = lid_at(kOut);
  const Vl vl{sent.vl == 15 ? sent.vl : sent.sl};
  sw.set_room(kOut, vl, false);
  for (int count = 0; count < 3 * each; ++count) sw.push(1 + count % 3, sent.bytes());
  run(sw, 40 + 2 * each * static_cast<int>(sent.bytes().size()) / sw.build().bytes + 20 * each);
  sw.set_room(kOut, vl, true);
  drain(sw);
  return departed(sw, kOut);
}

int marked(const std::vector<Bytes>& packets) {
  return static_cast<int>(std::ranges::count_if(
      packets, [](const Bytes& packet) { return link::parse(packet).headers.bth.fecn; }));
}

void expect_good_crcs(RtlSwitch& sw) {
  route_every_port(sw);
  sw.write(reg("marking_threshold").at(kOut), 15);
  for (const Lnh lnh : {Lnh::local, Lnh::global}) {
    for (std::size_t payload = 1000; payload < 1000U + sw.build().bytes; payload += 4) {
      const Sent sent{.dlid = lid_at(kOut), .sl = 1, .payload = payload, .lnh = lnh};
      const Bytes plain = on_vl(sent.bytes(), 1);
      const std::vector<Bytes> left = back_up(sw, sent, 3);
      ASSERT_EQ(left.size(), 9);
      EXPECT_EQ(left.front(), with_fecn(plain));
      EXPECT_EQ(left.back(), plain);
    }
  }
}

/// Long queues, under settings and credits that change.
void marking_storm(RtlSwitch& sw, int seed) {
  Random random(seed);
  Storm(sw, seed).run_judged(300);
  Storm storm(sw, seed);
  for (int round = 0; round < 4; ++round) {
    for (int port = 0; port <= sw.build().ports; ++port) {
      sw.write(reg("marking_threshold").at(port), 15 - random.below(2));
      sw.write(reg("marking_blocks").at(port), random.below(4));
      sw.write(reg("marking_rate").at(port), random.below(3));
      sw.write(reg("marks_victims").at(port), random.below(2));
      sw.set_starved(port, {0}, random.chance(0.3));
    }
    storm.run_wild(2000);
  }
}

TEST(Marking, SetsTheFecnOfAWholePacketAndKeepsItsCrcsRight) {
  for (const Lnh lnh : {Lnh::local, Lnh::global}) {
    for (const std::size_t payload : {0, 1, 64, 4096}) {
      Bytes packet = Sent{.payload = payload, .lnh = lnh}.bytes();
      const Bytes expected = with_fecn(packet);
      set_fecn(packet);
      EXPECT_EQ(packet, expected);
      set_fecn(packet);
      link::fill_crcs(packet);
      EXPECT_EQ(packet, expected);
      EXPECT_TRUE(link::parse(packet).headers.bth.fecn);
    }
  }
}

TEST(Marking, TheRateIsTheMeanGapAndFavoursNoInput) {
  for (const int rate : {0, 1, 7, 15, 100}) {
    Marker marker{.rate = static_cast<std::uint16_t>(rate)};
    std::array<int, 16> by_input{};
    const int packets = 32'000 * (rate + 1);
    for (int count = 0; count < packets; ++count)
      by_input[count % 16] += marker.picks({.pkt_len = 6});
    for (const int marks : by_input) EXPECT_NEAR(marks, 2000, 200) << "at rate " << rate;
  }
}

class MarkingSwitch : public testing::Test {
 protected:
  MarkingSwitch() {
    route_every_port(sw);
    sw.write(reg("marking_threshold").at(kOut), 15);
  }
  RtlSwitch sw{with_marking(kQuickBuild)};
};

TEST_F(MarkingSwitch, ChangesOnlyTheFecnAndTheVcrc) { expect_good_crcs(sw); }

TEST_F(MarkingSwitch, MarksWhileTheQueueIsAboveItsThreshold) {
  // Each packet is 16 words: 1 KB.
  const Sent sent{.payload = 980, .serial = 77};
  for (const int threshold : {0, 15, 14, 13, 12}) {
    sw.write(reg("marking_threshold").at(kOut), threshold);
    const int expected = std::max(30 - 8 * (16 - threshold) + 1, 0);
    EXPECT_EQ(marked(back_up(sw, sent, 10)), expected) << "at threshold " << threshold;
    EXPECT_EQ(sw.read(reg("fecn_marks").at(kOut)), expected);
    sw.write(reg("fecn_marks").at(kOut), 0);
  }
  EXPECT_EQ(sw.read(reg("marked_slid").at(kOut)), 77);
  EXPECT_EQ(sw.read(reg("marked_dlid").at(kOut)), lid_at(kOut).value);
}

TEST_F(MarkingSwitch, SparesAVictimUnlessToldOtherwise) {
  sw.set_starved(kOut, {0}, true);
  EXPECT_EQ(marked(back_up(sw, {.payload = 980}, 10)), 0);
  EXPECT_EQ(marked(back_up(sw, {.sl = 1, .payload = 980}, 10)), 23);
  sw.write(reg("marks_victims").at(kOut), 1);
  EXPECT_EQ(marked(back_up(sw, {.payload = 980}, 10)), 23);
}

TEST_F(MarkingSwitch, SparesShortRawAndManagementPackets) {
  sw.write(reg("marking_blocks").at(kOut), 17);
  EXPECT_EQ(marked(back_up(sw, {.payload = 980}, 10)), 0);
  sw.write(reg("marking_blocks").at(kOut), 16);
  back_up(sw, {.payload = 980, .lnh = Lnh::raw_ipv6}, 10);
  back_up(sw, {.vl = 15, .payload = 980}, 10);
  EXPECT_EQ(sw.read(reg("fecn_marks").at(kOut)), 0);
  EXPECT_EQ(marked(back_up(sw, {.payload = 980}, 10)), 23);
}

TEST_F(MarkingSwitch, StillCutsThroughInEightCycles) {
  const std::uint64_t offered = sw.cycles();
  sw.push(1, Sent{lid_at(kOut)}.bytes());
  drain(sw);
  EXPECT_EQ(sw.pop(kOut).value_or(RtlSwitch::Departure{}).first_cycle - offered, 8);
}

TEST(Marking, MatchesItsTwinInAStorm) {
  int marks = 0;
  for (int seed = 1; seed <= 3; ++seed) {
    RtlSwitch sw(with_marking(kQuickBuild));
    marking_storm(sw, seed);
    for (int port = 0; port <= 4; ++port)
      marks += static_cast<int>(sw.read(reg("fecn_marks").at(port)));
  }
  EXPECT_GT(marks, 30);
}

TEST(LongMarking, WorksAtEveryWidth) {
  for (const int bytes : {8, 32, 128}) {
    Build build = with_marking(kQuickBuild);
    build.bytes = bytes;
    build.queue_words = 16384 / bytes;
    RtlSwitch sw(build);
    expect_good_crcs(sw);
    sw.reset();
    marking_storm(sw, 1);
  }
}

TEST(LongMarking, ShowsEachPlantedFault) {
  const std::vector<tb::Fault> faults{
      {"ib_fecn_marker", "marks_victims_q || !starved_i[v]", "1'b1"},
      {"ib_fecn_marker", "dither_q & rate_q", "rate_q"},
      {"ib_fecn_marker", "!is_raw(lrh.lnh)", "1'b1"},
      {"ib_switch_egress", "mark_i.flips && !mark_i.routed", "mark_i.flips"}};
  for (std::size_t index = 0; index < faults.size(); ++index) {
    const auto storms = [&] {
      for (int seed = 1; seed <= 20; ++seed) {
        RtlSwitch sw(with_marking(kQuickBuild), {.faults = faults});
        sw.plant(static_cast<int>(index));
        marking_storm(sw, seed);
      }
    };
    EXPECT_THROW(storms(), tb::Mismatch) << faults[index].original;
  }
}

}  // namespace
}  // namespace lemni::switching
