// The receive path's rules one at a time, on a small receiver.
#include <gmock/gmock.h>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "lemni/link/twin/link_rx_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/far_end.hpp"
#include "tests/link/receive_sums.hpp"
#include "tests/support/environment.hpp"

namespace lemni::link {
namespace {

using enum Verdict;
using testing::ElementsAre;

constexpr RxShape kSmall{
    .bytes = 64, .vls = 3, .mtu = 512, .words = 32, .vl15_words = 16, .watchdog_words = 400};
constexpr int kBlocks = 16;

struct Receiver {
  explicit Receiver(const RxShape& shape = kSmall)
      : slots(shape.bytes / 8),
        twin(shape),
        bench({"ib_link_rx",
               {{"BYTES", shape.bytes},
                {"VLS", shape.vls},
                {"MTU", shape.mtu},
                {"WORDS", shape.words},
                {"VL15_WORDS", shape.vl15_words},
                {"WATCHDOG_WORDS", shape.watchdog_words}}},
              twin),
        sinks(shape.vls + 1, cosim::PacketSink(shape.bytes)),
        delivered(shape.vls + 1) {
    twin.in = {.state = PortState::active, .lid = kOwnLid};
    twin.in.operational = low_mask(std::min(shape.vls, 2));
    set_ready(true);
    bench.reset();
    run();
  }

  void set_ready(bool ready) { twin.in.ready = ready ? low_mask(sinks.size()) : 0; }

  // The next frame starts in this slot of the buffers, which is one later than on the line.
  void align_to(int slot) { line.idle((slot + slots - 1) % slots); }

  void cycle(bool valid = true) {
    twin.in.word = valid ? line.next_word(slots) : phy::FrameWord{};
    take_beats(twin.out.streams, twin.in.ready, sinks, [&](int stream, PacketBytes packet) {
      delivered[stream].push_back(std::move(packet));
    });
    bench.cycle();
    sums.add(twin.out.events);
    watchdogs += twin.out.watchdog;
  }

  void run(int after = 20) {
    while (!line.blocks.empty()) cycle();
    for (int i = 0; i < after; ++i) cycle();
  }

  // The one counter that moves for what is on the line.
  Verdict counted() {
    sums = {};
    run();
    EXPECT_EQ(sums[accepted] + sums.dropped(), 1);
    return static_cast<Verdict>(std::ranges::max_element(sums.packets) - sums.packets.begin());
  }

  Verdict verdict(const Headers& headers, unsigned pkt_len = 8) {
    line.send(make_packet(headers, pkt_len, random));
    return counted();
  }

  Verdict verdict_to(std::uint16_t dlid, int vl = 0) {
    Headers headers = headers_for(vl);
    headers.lrh.dlid = {dlid};
    return verdict(headers);
  }

  PacketBytes packet(int vl, unsigned pkt_len = 8) {
    return make_packet(headers_for(vl), pkt_len, random);
  }

  int slots;
  LinkRxTwin twin;
  tb::Lockstep bench;
  Line line;
  Random random{1};
  std::vector<cosim::PacketSink> sinks;
  std::vector<std::vector<PacketBytes>> delivered;
  ReceiveSums sums;
  int watchdogs = 0;
};

class LinkRx : public testing::Test, public Receiver {};

TEST_F(LinkRx, AcceptsEveryPacketThatRealHardwareSent) {
  REQUIRE_OUTSIDE_DATA();
  twin.in.any_dlid = true;
  capture::CaptureReader reader(test::outside_data("captures/infiniband-erf.pcap"));
  while (const auto record = reader.next()) {
    const PacketBytes real(record->bytes.begin(), record->bytes.end());
    const int vl = parse(real).headers.lrh.vl.value;
    line.send(real);
    run();
    ASSERT_THAT(std::exchange(delivered[std::min(vl, kSmall.vls)], {}), ElementsAre(real));
  }
  EXPECT_EQ(sums[accepted], 43);
}

TEST_F(LinkRx, AFrameTooShortForItsHeadersIsCountedAsTheUntimedRuleJudgesIt) {
  const ReceiveRules rules{.lid = kOwnLid, .max_pkt_len = max_pkt_len(512), .open_vls = 1};
  for (const Lnh lnh : {Lnh::raw_ipv6, Lnh::local, Lnh::global}) {
    for (unsigned pkt_len = 2; pkt_len <= 16; ++pkt_len) {
      PacketBytes bytes = make_packet(headers_for(0, lnh), std::max(pkt_len, 3U), random);
      bytes.resize(packet_bytes(pkt_len));
      refill_vcrc(bytes);
      line.send(bytes);
      EXPECT_STREQ(name(counted()), name(judge(bytes, Ending::good, rules))) << pkt_len;
    }
  }
}

// The receiver compares each CRC register as it would stand at the word's last four bytes.
TEST_F(LinkRx, ACrcIsWrongIfAnyOneBitOfItsRegisterIsInAnyPlaceOfAWord) {
  for (const auto& [code, expected] :
       {std::pair{kIcrcCode, Verdict::icrc}, {kVcrcCode, Verdict::vcrc}}) {
    for (int place = 0; place < 2 * slots; ++place) {
      for (unsigned bit = 0; bit < code.width; ++bit) {
        std::uint32_t error = 1U << bit;
        for (int step = 32 * (2 * slots - 1 - place); step > 0; --step)
          error = code.step_back(error);
        const int field = 2 * slots + place;
        PacketBytes bytes = packet(0, expected == Verdict::icrc ? field + 1 : field);
        for (unsigned byte = 0; byte < code.width / 8; ++byte)
          bytes[4 * field + byte] ^= error >> 8 * byte;
        if (expected == Verdict::icrc) refill_vcrc(bytes);
        align_to(0);
        line.send(bytes);
        ASSERT_EQ(counted(), expected);
      }
    }
  }
}

TEST_F(LinkRx, CountsOnlyTheEarliestCheckThatFails) {
  Headers headers = headers_for(15, Lnh::global);
  EXPECT_EQ(verdict(headers, 20), vl15_grh);
  headers.lrh.vl = {2};
  EXPECT_EQ(verdict(headers, 20), vl);
  headers.lrh.dlid = {9};
  EXPECT_EQ(verdict(headers, 20), dlid);
  EXPECT_EQ(verdict(headers, 160), mtu);
  headers.lrh.pkt_len = 161;
  EXPECT_EQ(verdict(headers, 160), length);
  headers.lrh.lver = 1;
  EXPECT_EQ(verdict(headers, 160), lver);
  PacketBytes bytes = make_packet(headers, 160, random);
  bytes[100] ^= 1;
  refill_vcrc(bytes);
  for (const auto& [ending, expected] : {std::pair{Ending::good, Verdict::icrc},
                                         {Ending::good, Verdict::vcrc},
                                         {Ending::marked_bad, marked_bad},
                                         {Ending::broken, delimiter}}) {
    line.send(bytes, ending);
    EXPECT_EQ(counted(), expected);
    ++bytes.back();
  }
}

TEST_F(LinkRx, TheLengthLimitsAreExact) {
  EXPECT_EQ(verdict(headers_for(0, Lnh::raw_ipv6), 4), length);
  EXPECT_EQ(verdict(headers_for(0, Lnh::raw_ipv6), 5), accepted);
  EXPECT_EQ(verdict(headers_for(0), 5), length);
  EXPECT_EQ(verdict(headers_for(0), 6), accepted);
  for (const auto& [code, most] : {std::pair{1, 95}, {2, 159}, {5, 159}, {0, 159}}) {
    twin.in.mtu = code;
    EXPECT_EQ(verdict(headers_for(0), most), accepted);
    EXPECT_EQ(verdict(headers_for(0), most + 1), mtu);
  }
}

TEST_F(LinkRx, ALengthThatIsOffByAPowerOfTwoIsWrong) {
  Headers headers = headers_for(0);
  headers.lrh.pkt_len = 8;
  for (unsigned extra = 1; extra <= 8192; extra *= 2) {
    EXPECT_EQ(verdict(headers, 8 + extra), length) << extra;
  }
}

TEST_F(LinkRx, TheDlidMustBeOneOfThePortsOwn) {
  EXPECT_EQ(verdict_to(0x0125), dlid);
  twin.in.lmc = 2;
  EXPECT_EQ(verdict_to(0x0127), accepted);
  EXPECT_EQ(verdict_to(0x0128), dlid);
  EXPECT_EQ(verdict_to(0xc000), accepted);
  EXPECT_EQ(sums.multicast, 1);
  EXPECT_EQ(verdict_to(0xc000, 15), vl);
  EXPECT_EQ(verdict_to(0xffff), dlid);
  EXPECT_EQ(verdict_to(0xffff, 15), accepted);
  twin.in.any_dlid = true;
  EXPECT_EQ(verdict_to(0x0128), accepted);
  twin.in.lid = {0};
  EXPECT_EQ(verdict_to(0), dlid);
}

TEST_F(LinkRx, OnlyVl15IsOpenInInitialize) {
  twin.in.state = PortState::initialize;
  EXPECT_EQ(verdict(headers_for(0)), vl);
  EXPECT_EQ(verdict(headers_for(15)), accepted);
  twin.in.state = PortState::armed;
  EXPECT_EQ(verdict(headers_for(0)), accepted);
}

TEST_F(LinkRx, AFrameThatIsCutShortCostsTheNextNothing) {
  for (int shift = 0; shift < slots; ++shift) {
    const PacketBytes next = packet(0);
    line.idle(shift);
    line.send(packet(0), Ending::broken);
    line.send(next);
    run();
    EXPECT_THAT(std::exchange(delivered[0], {}), ElementsAre(next));
  }
  EXPECT_EQ(sums[delimiter], slots);
}

TEST_F(LinkRx, AnErrorBlockAnywhereInAFrameCountsOnce) {
  for (int block = 0; block < 5; ++block) {
    line.send(packet(0));
    line.blocks[block].kind = Kind::error;
    EXPECT_EQ(counted(), delimiter);
  }
}

TEST_F(LinkRx, WhatFindsNoRoomIsDroppedAndCounted) {
  set_ready(false);
  align_to(0);  // So each packet takes two words.
  for (int i = 0; i < 20; ++i) {
    line.send(packet(0, 30));
    line.send(packet(15, 30));
  }
  run();
  set_ready(true);
  run(50);
  EXPECT_EQ(delivered[0].size(), 16);
  EXPECT_EQ(sums[overrun], 4);
  EXPECT_EQ(delivered[3].size(), 8);
  EXPECT_EQ(sums[vl15_dropped], 12);
}

TEST_F(LinkRx, EveryBlockOnOfferFitsAtTheWorstAlignment) {
  set_ready(false);
  EXPECT_EQ(twin.out.fccl[0], kBlocks);
  for (int i = 0; i < kBlocks; ++i) {
    align_to(slots - 1);
    line.send(packet(0, 6));
    run();
    EXPECT_EQ(twin.out.fccl[0], kBlocks);
  }
  EXPECT_EQ(sums[accepted], kBlocks);
}

TEST_F(LinkRx, FctbsOverwritesAbrInWireOrderWithinAWord) {
  align_to(0);
  line.send(make_packet(headers_for(1, Lnh::raw_ipv6), 5, random));
  line.send(flow_control(1, 100, 7));
  line.send(flow_control(1, 4095, 8));
  line.send(make_packet(headers_for(1, Lnh::raw_ipv6), 5, random));
  run();
  EXPECT_EQ(twin.out.fccl[1], kBlocks);
  EXPECT_EQ(twin.out.limit[1], 8);
}

TEST_F(LinkRx, BadFlowControlIsCountedAndChangesNothing) {
  line.send(flow_control(0, 5, 5, 2));
  line.send(flow_control(15, 5, 5));
  line.send(flow_control(0, 5, 5));
  line.blocks.back().data ^= 1 << 20;
  line.send(flow_control(9, 5, 5));
  run();
  EXPECT_EQ(sums.bad_flow, 3);
  EXPECT_THAT(std::span(twin.out.fccl).first(3), testing::Each(kBlocks));
  EXPECT_THAT(twin.out.limit, testing::Each(0));
}

TEST_F(LinkRx, TheWatchdogTripsWhenOneOperationalVlFallsSilent) {
  for (int i = 0; i < 6; ++i) {
    EXPECT_EQ(watchdogs, 0);
    line.send(flow_control(0, 0));
    if (i < 5) line.send(flow_control(1, 0));
    run(kSmall.watchdog_words - 1);
  }
  EXPECT_EQ(watchdogs, 1);
}

TEST_F(LinkRx, APacketAppearsFiveCyclesAfterItsEnd) {
  line.send(packet(0));
  int cycles = 0;
  for (; !twin.out.streams.valid(0) && cycles < 20; ++cycles) cycle();
  EXPECT_EQ(cycles, 5);
}

// A packet that is right, or within a bit of being right, in each field that is checked.
PacketBytes near_miss(Random& random, Lid own) {
  const auto bit = [&](int bits) { return random.chance(0.1) ? 1U << random.below(bits) : 0; };
  constexpr std::array kVls{0, 0, 0, 1, 15};
  Headers headers =
      headers_for(kVls[random.below(kVls.size())] ^ bit(4), static_cast<Lnh>(random.below(4)));
  const std::array<unsigned, 6> dlids{own.value, own.value, own.value, 0, 0xc000, 0xffff};
  headers.lrh.dlid.value = dlids[random.below(dlids.size())];
  if (random.chance(0.4)) headers.lrh.dlid.value ^= 1U << random.below(16);
  headers.lrh.lver = bit(4);
  const int pkt_len = random.chance(0.1) ? random.between(60, 170) : random.between(4, 24);
  headers.lrh.pkt_len = pkt_len ^ bit(11);
  PacketBytes bytes = make_packet(headers, pkt_len, random);
  bytes[random.below(bytes.size())] ^= bit(8);
  return bytes;
}

TEST_F(LinkRx, NearMissesInEveryFieldAndSlotAreJudgedAsTheModelJudgesThem) {
  constexpr int kPackets = 30'000;
  for (int i = 0; i < kPackets; ++i) {
    if (i % 100 == 0) {
      twin.in.lid.value = random.between(1, 0xbfff);
      twin.in.lmc = random.chance(0.5) ? 0 : random.below(8);
      twin.in.any_dlid = random.chance(0.3);
    }
    if (i % 20 == 0) set_ready(random.chance(0.6));
    line.send(near_miss(random, twin.in.lid));
    if (random.chance(0.2)) {
      const int op = random.below(random.chance(0.5) ? 2 : 16);
      line.send(flow_control(random.below(16), random.next(), random.next(), op));
      if (random.chance(0.5)) line.blocks.back().data ^= std::uint64_t{1} << random.between(8, 55);
    }
    while (std::ssize(line.blocks) >= slots) cycle();
  }
  run();
  EXPECT_EQ(sums[accepted] + sums.dropped(), kPackets);
  for (const Verdict seen :
       {accepted, Verdict::vcrc, lver, length, mtu, dlid, vl, vl15_grh, overrun}) {
    EXPECT_GT(sums[seen], 50) << name(seen);
  }
}

TEST_F(LinkRx, ABufferOnTheEdgeOfFullDropsPacketsWholeAndKeepsTheirNeighbours) {
  constexpr int kPackets = 10'000;
  twin.in.operational = low_mask(kSmall.vls);
  for (const int lane : {0, 1, 2, 15}) {
    sums = {};
    for (int i = 0; i < kPackets; ++i) {
      const Lnh lnh = lane != 15 && random.chance(0.5) ? Lnh::raw_ipv6 : Lnh::local;
      const int pkt_len = random.between(min_pkt_len(lnh), random.chance(0.5) ? 8 : 50);
      line.send(make_packet(headers_for(lane, lnh), pkt_len, random),
                random.chance(0.1) ? Ending::marked_bad : Ending::good);
      while (std::ssize(line.blocks) >= slots) {
        set_ready(random.chance(0.6));
        cycle();
      }
    }
    set_ready(true);
    run(60);
    const auto& arrived = delivered[std::min(lane, kSmall.vls)];
    EXPECT_EQ(arrived.size(), sums[accepted]);
    EXPECT_TRUE(std::ranges::all_of(arrived, [](const auto& one) { return check_crcs(one).ok(); }));
    EXPECT_EQ(sums[accepted] + sums.dropped(), kPackets);
    EXPECT_GT(sums[lane == 15 ? vl15_dropped : overrun], 1000);
  }
}

// Good packets among blocks of any kind, with changing settings, link loss and one-cycle resets.
void babble(const RxShape& shape) {
  Receiver rx(shape);
  Random& random = rx.random;
  for (int i = 0; i < 6000; ++i) {
    rx.line.send(rx.packet(random.chance(0.1) ? 15 : random.between(0, shape.vls % 15),
                           random.between(3, i % 8 == 0 ? 170 : 20)));
    if (random.chance(0.3)) rx.line.send(flow_control(random.between(0, 15), i, 3 * i, i % 3));
    for (Line::Block& block : rx.line.blocks) {
      if (random.chance(0.01)) block = {static_cast<Kind>(random.below(16)), random.next()};
    }
    if (random.chance(0.03)) {
      rx.twin.in.state = static_cast<PortState>(std::min(random.between(1, 8), 4));
      rx.twin.in.operational = (random.next() | random.next()) & low_mask(shape.vls);
      rx.twin.in.mtu = random.below(8);
    }
    if (random.chance(0.1)) rx.twin.in.ready = random.next() & low_mask(shape.vls + 1);
    while (std::ssize(rx.line.blocks) >= rx.slots) {
      rx.twin.in.rst = random.chance(0.002);
      rx.cycle(random.chance(0.8));
      if (rx.twin.in.rst) std::ranges::fill(rx.sinks, cosim::PacketSink(shape.bytes));
    }
  }
  for (const auto& packets : rx.delivered) {
    for (const PacketBytes& packet : packets) ASSERT_TRUE(check_crcs(packet).ok());
  }
  EXPECT_GT(rx.sums[accepted], 500);
  EXPECT_GT(rx.sums[delimiter], 100);
}

TEST(LinkRxNoise, BlocksOfAnyKindNeverMakeABadPacketGood) { babble(kSmall); }

TEST(LongLinkRxNoise, BlocksOfAnyKindAtEveryDatapath) {
  babble({.bytes = 8, .vls = 15, .mtu = 256, .words = 64, .watchdog_words = 50});
  babble({.bytes = 32, .vls = 1, .mtu = 1024, .words = 128, .watchdog_words = 50});
  babble({.bytes = 128, .vls = 2, .mtu = 2048, .words = 8192, .watchdog_words = 50});
}

}  // namespace
}  // namespace lemni::link
