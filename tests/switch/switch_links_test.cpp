// The switch between link layers, wired as the manual says: hosts, cables, ports with RELAY = 1,
// an ib_unpack for each VL, and ib_switch.
#include <cstdio>
#include <deque>
#include <memory>

#include "lemni/link/twin/link_twin.hpp"
#include "lemni/link/twin/unpack_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/switch/switch_bench.hpp"

namespace lemni::switching {
namespace {

constexpr int kPorts = 3, kLanes = kQuickBuild.vls + 1, kSlots = 8;
constexpr link::RxShape kLink{.vls = kQuickBuild.vls};

/// A host, and the switch's port at the other end of its cable.
struct Cable {
  link::LinkTwin host{kLink};
  link::LinkTwin port{kLink, true};
  std::vector<link::UnpackTwin> unpackers{kLanes, link::UnpackTwin(64)};
  cosim::PacketSource source{64, cosim::Packing::dense};
  std::vector<cosim::PacketSink> sinks{kLanes, cosim::PacketSink(64)};
  std::vector<Bytes> received;
};

class Linked : public RegisterBus {
 public:
  /// The switch is always RTL in lockstep; port 2's link layer can be too.
  explicit Linked(bool rtl_link) {
    if (rtl_link) {
      link_ = std::make_unique<tb::Lockstep>(
          tb::Design{"ib_link", {{"VLS", kQuickBuild.vls}, {"RELAY", 1}}}, cables[2].port);
    }
    for (int index = 1; index <= kPorts; ++index) {
      Cable& cable = cables[index];
      cable.host.in.settings = {.lid = lid_at(index), .sl_to_vl = {0, 1}};
      cable.host.in.rx_ready = low_mask(kLanes);
      cable.port.in.settings.any_dlid = true;
    }
    run(4, true);
    run(1000);
    route_every_port(*this);
  }

  std::uint32_t read(std::uint32_t address) override {
    for (master_.read(address); !master_.idle();) run(1);
    return master_.data();
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    for (master_.write(address, value); !master_.idle();) run(1);
  }

  void run(int cycles, bool rst = false) {
    for (int i = 0; i < cycles; ++i) cycle(rst);
  }

  std::array<Cable, kPorts + 1> cables;
  int refused_words = 0;
  std::uint64_t cycles = 0;

 private:
  void connect_switch(int index) {
    Cable& cable = cables[index];
    for (int lane = 0; lane < kLanes; ++lane) {
      const link::Beat& beat = cable.unpackers[lane].out.beat;
      const int stream = index * kLanes + lane;
      twin_.in.rx_valid.set(stream, 1, beat.valid);
      twin_.in.rx_last.set(stream, 1, beat.last);
      std::copy_n(beat.data.begin(), kSlots, &twin_.in.rx_data[stream * kSlots]);
      std::copy_n(beat.keep.begin(), kSlots, &twin_.in.rx_keep[stream * kSlots]);
    }
    link::Beat& beat = cable.port.in.tx;
    beat = {.valid = link::has(twin_.out.tx_valid, index),
            .last = link::has(twin_.out.tx_last, index)};
    std::copy_n(&twin_.out.tx_data[index * kSlots], kSlots, beat.data.begin());
    std::copy_n(&twin_.out.tx_keep[index * kSlots], kSlots, beat.keep.begin());
    set_bits(&twin_.in.tx_ready, index, 1, cable.port.tx().ready);
    twin_.in.tx_room.set(index * kLanes, kLanes, cable.port.tx().room);
    refused_words += beat.valid && !cable.port.tx().ready;
  }

  void clock_cable(int index, bool rst) {
    Cable& cable = cables[index];
    cable.port.in.rx_ready = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      link::UnpackTwin& unpacker = cable.unpackers[lane];
      unpacker.in = {rst, cable.port.rx().streams.beat(lane),
                     twin_.out.rx_ready.get(index * kLanes + lane) != 0};
      unpacker.clock();
      cable.port.in.rx_ready |= unpacker.out.packed_ready << lane;
      const link::Beat beat = cable.host.rx().streams.beat(lane);
      if (beat.valid && link::has(cable.host.in.rx_ready, lane)) cable.sinks[lane].take(beat);
      while (auto packet = cable.sinks[lane].pop()) cable.received.push_back(*packet);
    }
    cable.host.in.tx = cable.source.beat();
    if (cable.host.tx().ready) cable.source.pop();
    cable.host.in.phy_rx = cable.port.tx().word;
    cable.port.in.phy_rx = cable.host.tx().word;
    for (link::LinkTwin* end : {&cable.host, &cable.port}) {
      using enum link::PortState;
      end->in.rst = rst;
      end->in.link_up = true;
      end->in.phy_tx_request = cycles % 9 != 0;  // As 4x EDR does at 220 MHz.
      end->in.command = end->state() == armed ? active : armed;
    }
    cable.host.clock();
    link_&& index == 2 ? link_->cycle() : cable.port.clock();
  }

  void cycle(bool rst) {
    twin_.in.rst = rst;
    twin_.in.bus = master_.cycle(twin_.bus());
    for (int index = 1; index <= kPorts; ++index) connect_switch(index);
    twin_.settle();
    for (int index = 1; index <= kPorts; ++index) clock_cable(index, rst);
    switch_.cycle();
    ++cycles;
  }

  top::SwitchTwin twin_{kQuickBuild};
  tb::Lockstep switch_{{"ib_switch", kQuickBuild.parameters()}, twin_};
  std::unique_ptr<tb::Lockstep> link_;
  cosim::RegisterMaster master_;
};

void check_a_stuck_vl(bool rtl_link, std::size_t payload, std::uint16_t count) {
  const auto net = std::make_unique<Linked>(rtl_link);
  Cable& target = net->cables[2];
  net->write(reg("sl_to_vl").at(3, 2, 0), 1);
  target.host.in.rx_ready = 0b110;
  std::array<std::vector<Bytes>, 2> expected;
  for (std::uint16_t serial = 0; serial < count; ++serial) {
    const Bytes packet = Sent{.dlid = lid_at(2), .payload = payload, .serial = serial}.bytes();
    for (const int in : {1, 3}) {
      net->cables[in].source.push(packet);
      expected[in == 3].push_back(on_vl(packet, in == 3));
    }
  }
  net->run(8000);
  EXPECT_TRUE(target.received == expected[1]) << target.received.size();
  target.received.clear();
  target.host.in.rx_ready = 0b111;
  net->run(5000);
  EXPECT_TRUE(target.received == expected[0]) << target.received.size();
  EXPECT_EQ(net->refused_words, 0);
}

TEST(SwitchAndLinks, EachInputKeepsItsOwnVlOnTheWireAndOneWithoutCreditHoldsUpNoOther) {
  check_a_stuck_vl(false, 0, 2000);
  check_a_stuck_vl(false, 4096, 40);
}

TEST(LongSwitchAndLinks, TheRtlOfARelayPortAgreesWithItsTwin) {
  check_a_stuck_vl(true, 0, 2000);
  check_a_stuck_vl(true, 4096, 40);
}

TEST(SwitchAndLinks, ThePortsStoreWholePacketsSoAHopGrowsWithLength) {
  const auto net = std::make_unique<Linked>(false);
  const auto starts = [](const link::LinkTwin& sender) {
    const phy::FrameWord& word = sender.tx().word;
    return word.valid && std::count(&word.kinds[0], &word.kinds[kSlots], phy::Kind::start) > 0;
  };
  for (const auto& [payload, most] : {std::pair(0U, 26), std::pair(4096U, 165)}) {
    net->cables[1].source.push(Sent{.dlid = lid_at(2), .payload = payload}.bytes());
    for (int i = 0; i < 200 && !starts(net->cables[1].host); ++i) net->run(1);
    int cycles = 0;
    for (; cycles < 1000 && !starts(net->cables[2].port); ++cycles) net->run(1);
    std::printf("%u bytes of payload: %d cycles\n", payload, cycles);
    EXPECT_LE(cycles, most);
    net->run(200);
  }
}

TEST(SwitchAndLinks, AStreamOfLargestPacketsFillsTheLine) {
  const auto net = std::make_unique<Linked>(false);
  for (int i = 0; i < 120; ++i) {
    net->cables[1].source.push(Sent{.dlid = lid_at(2), .payload = 4096}.bytes());
  }
  net->run(1000);
  net->cables[2].received.clear();
  net->run(100 * 516 * 9 / 64);  // A packet takes 516 slots of the line.
  EXPECT_GE(net->cables[2].received.size(), 99);
}

}  // namespace
}  // namespace lemni::switching
