// What the transmit path does with the packets that it is given, good and bad.
#include <algorithm>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "tests/link/tx_bench.hpp"
#include "tests/support/environment.hpp"

namespace lemni::test {
namespace {

using link::PortState;
using Packets = std::vector<PacketBytes>;

constexpr int kManagement = 16;
constexpr int kLongest = link::max_pkt_len(4096);

// Only packets of one VL keep their order.
void expect_same(Packets arrived, Packets sent) {
  std::ranges::stable_sort(arrived, {}, vl_of);
  std::ranges::stable_sort(sent, {}, vl_of);
  ASSERT_EQ(arrived.size(), sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) ASSERT_EQ(arrived[i], sent[i]) << "packet " << i;
}

class LinkTx : public testing::TestWithParam<link::TxShape> {
 protected:
  int any_sl() { return bench.random.between(0, kManagement); }
  int any_length() { return bench.random.between(5, bench.random.chance(0.9) ? 40 : kLongest); }

  void expect_clean_state() {
    bench.drain();
    bench.peer.packets.clear();
    EXPECT_EQ(bench.twin.out.room, low_mask(bench.shape.vls + 1));
    Packets sent;
    for (int sl = 0; sl <= kManagement; ++sl) sent.push_back(bench.send(sl, any_length()));
    bench.drain();
    expect_same(bench.peer.packets, sent);
  }

  // In whichever slot it starts, the packet must vanish from between two good ones, and be counted.
  void expect_dropped(const PacketBytes& packet) {
    for (int slot = 0; slot < bench.shape.slots(); ++slot) {
      const long discards = bench.counters.discards;
      bench.peer.packets.clear();
      Packets sent{bench.send(kManagement, 6 + 2 * slot)};
      bench.user.push(packet);
      sent.push_back(bench.send(kManagement, 40));
      bench.drain();
      EXPECT_EQ(bench.peer.packets, sent);
      EXPECT_EQ(bench.counters.discards, discards + 1);
    }
  }

  TxBench bench{GetParam()};
};

TEST_P(LinkTx, SendsEveryGoodPacketInOrderAndCountsTheRest) {
  Packets sent;
  long bad = 0;
  bench.windows.fill(80);
  for (int round = 0; round < 40; ++round) {
    const auto packing = round % 4 == 3 ? cosim::Packing::plain : cosim::Packing::dense;
    bench.user = {bench.shape.bytes, packing};
    const bool one_vl = bench.random.chance(0.3);
    for (int i = 0; i < 60; ++i) {
      PacketBytes packet = bench.make(one_vl ? 0 : any_sl(), any_length());
      if (bench.random.chance(0.1)) {
        packet.resize(packet.size() + 4 * std::array{-5, -2, -1, 1, 2, 40}[bench.random.below(6)]);
        ++bad;
      } else {
        sent.push_back(bench.as_sent(packet));
      }
      bench.user.push(packet);
    }
    const double line = std::array{0.2, 0.9, 1.0}[round % 3], pause = round % 5 == 0 ? 0.3 : 0;
    while (!bench.user.idle()) {
      bench.line_runs = bench.random.chance(line);
      bench.in.fccl[bench.random.below(bench.shape.vls)] = bench.random.below(4096);
      bench.random.chance(pause) ? void(bench.drive({})) : bench.run();
      ASSERT_LT(bench.cycles, 1'000'000);
    }
  }
  bench.line_runs = true;
  bench.drain();
  expect_same(bench.peer.packets, sent);

  long words = 0, multicast = 0;
  for (const PacketBytes& packet : sent) {
    words += std::ssize(packet) / 4;
    multicast += packet[2] >= 0xc0 && (packet[2] & packet[3]) != 0xff;
  }
  EXPECT_EQ(bench.counters.packets, sent.size());
  EXPECT_EQ(bench.counters.words, words);
  EXPECT_EQ(bench.counters.multicast, multicast);
  EXPECT_EQ(bench.counters.unicast, sent.size() - multicast);
  EXPECT_EQ(bench.counters.discards, bad);
}

TEST_P(LinkTx, FillsInTheCrcsThatRealHardwareComputed) {
  REQUIRE_OUTSIDE_DATA();
  Packets real;
  capture::CaptureReader reader(outside_data("captures/infiniband-erf.pcap"));
  while (const auto record = reader.next()) {
    PacketBytes packet(record->bytes.begin(), record->bytes.end());
    real.push_back(packet);
    std::fill(packet.end() - 6, packet.end(), 0);
    bench.user.push(packet);
  }
  bench.in.sl_to_vl.fill(0);
  bench.drain();
  EXPECT_EQ(real.size(), 43);
  expect_same(bench.peer.packets, real);
}

// At PktLen 14, the ICRC of a global packet lies where a BTH has its masked byte.
TEST_P(LinkTx, GivesAPacketShorterThanItsHeadersTheRightCrcsUnlessTheMaskFallsOnItsIcrc) {
  for (int pkt_len = 6; pkt_len <= 16; ++pkt_len) {
    PacketBytes packet = bench.make(0, pkt_len);
    packet[1] |= static_cast<int>(link::Lnh::global);
    std::fill(packet.end() - 6, packet.end(), 0x5a);
    bench.user.push(packet);
    bench.drain();
    const link::CrcVerdict crcs = link::check_crcs(bench.peer.packets.at(pkt_len - 6));
    EXPECT_TRUE(crcs.vcrc_ok);
    EXPECT_EQ(crcs.icrc_ok, pkt_len != 14);
  }
}

TEST_P(LinkTx, StartsAPacketSevenCyclesAfterItsLastBeat) {
  for (const int sl : {0, kManagement}) {
    for (const int pkt_len : {5, 100}) {
      bench.send(sl, pkt_len);
      while (!bench.user.idle()) bench.run();
      const std::size_t before = bench.peer.packets.size();
      int latency = 1;
      for (; !bench.peer.in_frame() && bench.peer.packets.size() == before; ++latency) bench.run();
      EXPECT_EQ(latency, 7);
      bench.drain();
    }
  }
}

TEST_P(LinkTx, DropsAPacketThatItsHeaderForbids) {
  PacketBytes runt = bench.make(0, 5);
  runt[1] |= static_cast<int>(link::Lnh::local);
  expect_dropped(runt);
  expect_dropped(bench.make(0, 4));
  expect_dropped(PacketBytes(2));
  expect_dropped(bench.make(0, kLongest + 1));
  bench.in.sl_to_vl[1] = 15;
  expect_dropped(bench.make(1, 10));
  bench.in.sl_to_vl[1] = bench.shape.vls;
  expect_dropped(bench.make(1, 10));
  bench.take_out_of_use(0);
  expect_dropped(bench.make(0, 10));
}

TEST_P(LinkTx, SendsUpToTheMtuAndNoMore) {
  for (int code = 1; code <= 5; ++code) {
    bench.in.mtu = code;
    const int longest = std::array{0, 95, 159, 287, 543, 1055}[code];
    expect_dropped(bench.make(0, longest + 1));
    const PacketBytes sent = bench.send(0, longest);
    bench.drain();
    EXPECT_EQ(bench.peer.packets.back(), sent);
  }
}

TEST_P(LinkTx, SendsOnlyManagementPacketsUntilActive) {
  for (const PortState state : {PortState::initialize, PortState::armed}) {
    bench.in.state = state;
    bench.run(2);
    expect_dropped(bench.make(0, 10));
  }
  bench.in.state = PortState::down;
  bench.send(kManagement, 10);
  bench.drain();
  EXPECT_EQ(bench.counters.discards, 2 * bench.shape.slots() + 1);
}

TEST_P(LinkTx, AFaultInTheVeryLastBeatKeepsDataAndLengthsInStep) {
  for (int pkt_len = 32; pkt_len < 32 + bench.shape.bytes / 4; ++pkt_len) {
    for (const int change : {-4, 4}) {
      PacketBytes packet = bench.make(kManagement, pkt_len);
      packet.resize(packet.size() + change);
      expect_dropped(packet);
    }
  }
}

TEST_P(LinkTx, NoStreamOfBeatsHangsIt) {
  for (int i = 0; i < 4000; ++i) {
    link::Beat beat{.valid = bench.random.chance(0.9), .last = bench.random.chance(0.02)};
    const double whole = i < 2000 ? 0.7 : 0.999;
    for (int slot = 0; slot < bench.shape.slots(); ++slot) {
      const std::uint64_t odd_keep = std::array{0, 3, 0x3f, i % 256}[bench.random.below(4)];
      beat.keep[slot] = bench.random.chance(whole) ? 0xff : odd_keep;
      beat.data[slot] = bench.random.next() & ~(std::uint64_t{0xf0ff} << 32);  // PktLen < 16
    }
    bench.drive(beat);
    ASSERT_TRUE(bench.twin.out.ready);
  }
  bench.drive({.valid = true, .last = true});
  bench.drain();
  for (const PacketBytes& packet : bench.peer.packets) {
    EXPECT_EQ(packet.size(), link::packet_bytes(link::decode<link::Lrh>(packet).pkt_len));
    EXPECT_TRUE(link::check_crcs(packet).ok());
  }
  EXPECT_GT(bench.counters.discards, 100);
  expect_clean_state();
}

TEST_P(LinkTx, LinkLossInMidPacketCountsWhatWasInsideAndLeavesACleanState) {
  long offered = 0;
  for (int round = 0; round < 60; ++round) {
    for (int i = 0; i < 12; ++i, ++offered) bench.send(any_sl(), any_length());
    bench.request_period = round % 3 * 2;
    bench.run(bench.random.between(1, 2000 / bench.shape.bytes + 10));
    if (round % 4 == 3) {
      bench.take_out_of_use(0);
      bench.in.operational |= 1;
    } else {
      bench.go_down(bench.random.between(1, 4));
    }
  }
  bench.drain();
  EXPECT_GT(bench.counters.discards, 60);
  EXPECT_EQ(bench.counters.packets + bench.counters.discards, offered);
  expect_clean_state();
}

TEST_P(LinkTx, ResetInMidPacketLeavesACleanState) {
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 4; ++i) bench.send(any_sl(), 300);
    bench.run(bench.random.between(1, 4000 / bench.shape.bytes));
    bench.user = {bench.shape.bytes, cosim::Packing::dense};
    bench.go_down(1, true);
    bench.run(link::VlArbiterTwin::kTableCycles);
    expect_clean_state();
  }
}

TEST_P(LinkTx, AFullRingHoldsTheUserBackAndLosesNothing) {
  for (int ring = 0; ring <= bench.shape.vls; ++ring) {
    const int sl = ring == bench.shape.vls ? kManagement : ring;
    for (const int pkt_len : {5, 37, kLongest}) {
      Packets sent;
      bench.peer.packets.clear();
      bench.line_runs = false;
      while (bench.twin.out.ready) {
        while (bench.user.queued() < 8) sent.push_back(bench.send(sl, pkt_len));
        bench.run();
        ASSERT_LT(sent.size(), 1000);
      }
      bench.run(10);
      bench.line_runs = true;
      bench.drain();
      EXPECT_EQ(bench.peer.packets, sent);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Quick, LinkTx, testing::Values(kTx64, kTx8), name_of_shape);
INSTANTIATE_TEST_SUITE_P(Long, LinkTx, testing::Values(kTx32, kTx128), name_of_shape);

}  // namespace
}  // namespace lemni::test
