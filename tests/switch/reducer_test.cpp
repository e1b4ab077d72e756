// ib_reducer, in lockstep with its twin.
#include "lemni/link/crc.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/switch/reduction_bench.hpp"
#include "tests/switch/switch_bench.hpp"

namespace lemni::switching {
namespace {

constexpr ReducerShape kQuickShape{.ports = 4, .slots = 8};

const std::vector<tb::Fault> kFaults{
    {"ib_reduce_tap", "lrh.dlid == root_i", "1'b1"},
    {"ib_reduce_inlet", "deth.q_key == q_key_i", "1'b1"},
    {"ib_reduce_inlet", "$signed(behind) < 0", "!same"},
    {"ib_reduce_inlet", "same && !whole_o[slot]", "same"},
    {"ib_reduce_inlet", "judged_q.last && judged_q.at_len", "judged_q.last"},
    {"ib_reduce_slots", "attempts_i[p] != attempts_q[s]", "1'b0"},
    {"ib_reduce_slots", "!missing && odd != even", "!missing"},
    {"ib_reduce_reader", "tags_q[p].serial != tag_q.serial", "1'b0"},
    {"ib_reduce_reader", "!whole_q[p]", "1'b0"},
    {"ib_reduce_reader", "tags_q[p].work != tag_q.work", "1'b0"},
    {"ib_reduce_tree", "present[2*pair+1]", "1'b1"},
    {"ib_reduce_lane", "{a_q[1], wide_q, a_q[0]}", "{a_q[1], 1'b0, a_q[0]}"},
    {"ib_reduce_lane", "adds_q || nan_q[h]", "adds_q"},
    {"ib_fp32_add", "normal_q[4] || normal_q[2:0] != '0", "1'b1"},
    {"ib_fp32_add", "added_q | floor_q", "added_q"},
    {"ib_reduce_writer", "int'(level) < DEPTH / 2", "1'b1"}};

/// The one build that the quick tests compile. Its faults sleep until one is planted.
tb::RtlReducer quick_reducer() { return tb::RtlReducer(kQuickShape, kFaults); }

void join(tb::RtlReducer& rtl, const link::ReductionTree& tree, std::uint64_t children) {
  rtl.twin.in.children = 0;
  rtl.cycle();
  rtl.twin.in.tree = ReducerTwin::to_bits(tree);
  rtl.twin.in.children = children & low_mask(rtl.twin.shape().ports);
}

void drain(tb::RtlReducer& rtl) {
  rtl.twin.in.tx_ready = true;
  rtl.twin.in.pass_ready = low_mask(rtl.twin.shape().ports);
  rtl.paused = 0;
  while (!rtl.idle()) rtl.cycle();
}

void hinder(tb::RtlReducer& rtl, Random& random, std::uint64_t now) {
  rtl.twin.in.tx_ready = now % 1500 < 1000 && random.chance(0.9);
  rtl.twin.in.pass_ready = random.next() & low_mask(rtl.twin.shape().ports);
  rtl.paused = random.chance(0.2) ? random.next() : 0;
}

/// Hosts on bad wires, with other traffic between their packets.
void run_hosts(tb::RtlReducer& rtl, std::uint64_t children, int seed) {
  const ReducerShape shape = rtl.twin.shape();
  join(rtl, kAtRoot, children);
  Random random(seed);
  Hosts hosts(rtl.twin.in.children, 256, shape.window(), 600, seed);
  BadWire up(seed), down(~seed);
  std::vector<std::deque<Bytes>> others(shape.ports);
  for (std::uint64_t now = 0; now < 200'000 && !hosts.done(); ++now) {
    hinder(rtl, random, now);
    for (int port = 0; port < shape.ports; ++port) {
      if (const auto packet = hosts.next_packet(port, now)) up.send(port, *packet, now);
      if (random.chance(0.01)) {
        rtl.push(port, others[port].emplace_back(Sent{.dlid = kUpward.root,
                                                      .payload = random.below(200),
                                                      .lnh = Lnh(random.below(4))}
                                                     .bytes()));
      }
      if (const auto passed = rtl.pop_passed(port)) {
        ASSERT_EQ(*passed, others[port].at(0));
        others[port].pop_front();
      }
    }
    while (const auto packet = up.arrival(now)) rtl.push(packet->first, packet->second);
    while (const auto packet = down.arrival(now)) hosts.receive(packet->first, packet->second, now);
    rtl.cycle();
    if (const auto result = rtl.pop()) {
      ASSERT_EQ(*result, test::with_reference_crcs(*result));
      for (int port = 0; port < shape.ports; ++port) down.send(port, *result, now);
    }
  }
  hosts.expect_right_results();
  drain(rtl);
  for (int port = 0; port < shape.ports; ++port) {
    for (const Bytes& packet : others[port]) EXPECT_EQ(rtl.pop_passed(port), packet);
  }
  while (rtl.pop()) continue;
}

/// Mostly what its serial calls for; now and then with a bit flipped, or too long or too short.
Bytes lawless_packet(Random& random, std::uint32_t serial, int mtu) {
  Random by_serial(serial);
  const auto operation = Operation(by_serial.below(4));
  const std::size_t most = by_serial.chance(0.8) ? 5 : (mtu - 24) / 8 + 1;
  const std::size_t bytes = 8 * std::min(by_serial.below(most + most / 2), most);
  Bytes packet = build_reduction(kUpward,
                                 {.operation = operation,
                                  .element = Element(by_serial.below(5)),
                                  .attempt = static_cast<std::uint8_t>(random.below(4)),
                                  .serial = serial},
                                 awkward_data(random, operation == Operation::barrier ? 0 : bytes));
  constexpr int kTelling[] = {1, 3, 5, 48, 49, 51, 55, 63, 68, 69, 70, 71};
  if (random.chance(0.1))
    packet[kTelling[random.below(std::size(kTelling))]] ^= 1 << random.below(8);
  if (random.chance(0.04)) packet.resize(packet.size() - 64 + 128 * random.below(2));
  if (random.chance(0.002)) packet.resize(9002);
  return packet;
}

/// Senders that keep to no window. Whatever they do, each packet that leaves is sound.
void run_lawless(tb::RtlReducer& rtl, std::uint64_t children, int seed) {
  const ReducerShape shape = rtl.twin.shape();
  join(rtl, kUpward, children);
  Random random(seed);
  int results = 0, ignored = 0, refused = 0;
  for (std::uint64_t now = 0; now < 5000; ++now) {
    hinder(rtl, random, now);
    for (int port = 0; port < shape.ports; ++port) {
      if (!random.chance(0.1)) continue;
      std::uint32_t serial = now / 30 - random.below(3);
      if (random.chance(0.03)) serial += shape.slots * random.between(-2, 2);
      rtl.push(port, lawless_packet(random, serial, shape.mtu));
    }
    rtl.cycle();
    ignored += std::popcount(rtl.twin.out.ignored);
    refused += std::popcount(rtl.twin.out.refused);
  }
  drain(rtl);
  for (; const auto result = rtl.pop(); ++results) {
    EXPECT_TRUE(is_contribution(kUpward.root, *result));
    EXPECT_EQ(*result, test::with_reference_crcs(*result));
  }
  EXPECT_THAT((std::array{results, ignored, refused}), testing::Each(testing::Gt(20)));
  rtl.reset();
}

/// A repeat asks for a slot again, and at each moment after it the next lap begins to fill the
/// slot.
void run_overtaking(tb::RtlReducer& rtl) {
  const ReducerShape shape = rtl.twin.shape();
  join(rtl, kUpward, 0b1);
  const auto packet = [](std::uint32_t serial, std::uint8_t attempt) {
    Random random(serial);
    return build_reduction(kUpward,
                           {.operation = Operation::sum, .attempt = attempt, .serial = serial},
                           awkward_data(random, 232));
  };
  rtl.push(0, packet(0, 0));
  for (int lap = 0; lap < shape.slots + 10; ++lap) {
    drain(rtl);
    rtl.push(0, packet(lap * shape.slots, 1));
    for (int i = 0; i < lap; ++i) rtl.cycle();
    rtl.push(0, packet((lap + 1) * shape.slots, 0));
  }
  drain(rtl);
  while (const auto result = rtl.pop()) {
    const auto header = link::decode<link::Reduction>(link::parse(*result).payload);
    EXPECT_EQ(*result, packet(header.serial, header.attempt));
  }
}

void run_storms(tb::RtlReducer& rtl) {
  run_overtaking(rtl);
  run_lawless(rtl, 0b11111, 1);
  run_lawless(rtl, 0b00100, 2);
  run_hosts(rtl, 0b11111, 3);
  run_hosts(rtl, 0b10110, 4);
}

TEST(Reducer, IsRightUnderLossRepeatsReorderingAndBadPackets) {
  tb::RtlReducer rtl = quick_reducer();
  run_storms(rtl);
}

TEST(LongReducer, AlsoInOtherShapes) {
  for (const ReducerShape shape : {ReducerShape{3, 2, 256}, {5, 16, 1024}, {}}) {
    tb::RtlReducer rtl(shape);
    run_storms(rtl);
  }
}

TEST(Reducer, EachPlantedFaultMakesTheHarnessFail) {
  for (int index = 0; const tb::Fault& fault : kFaults) {
    tb::RtlReducer rtl = quick_reducer();
    rtl.plant(index++);
    EXPECT_THROW(run_storms(rtl), tb::Mismatch) << fault.original;
  }
}

TEST(Reducer, TakesAWordFromEveryChildInEveryCycle) {
  constexpr int kPackets = 24;
  tb::RtlReducer rtl = quick_reducer();
  Random random(1);
  for (const auto& [bytes, words] : {std::pair{4072, 65}, {1000, 17}, {44, 3}}) {
    rtl.reset();
    join(rtl, kUpward, 0b1111);
    for (std::uint32_t i = 0; i < 4 * kPackets; ++i) {
      const link::Reduction header{
          .operation = Operation::sum, .element = Element::fp32, .serial = i / 4};
      rtl.push(i % 4, build_reduction(kUpward, header, awkward_data(random, bytes)));
    }
    const int first = words - 1 + 27;
    EXPECT_EQ(kQuickShape.latency(), 27);
    for (int cycle = 0; cycle <= first + kPackets * words; ++cycle) {
      ASSERT_EQ(rtl.twin.out.tx.valid, cycle >= first && cycle < first + kPackets * words) << cycle;
      rtl.cycle();
      ASSERT_EQ(rtl.twin.out.rx_ready, 0b1111);
    }
  }
}

/// ib_reducer on VL0 of ib_switch, wire to wire.
class ReducingSwitch : public RegisterBus {
 public:
  ReducingSwitch() {
    crossbar_.in.tx_ready = crossbar_.in.active = low_mask(kPorts + 1);
    crossbar_.in.tx_room.words.fill(~std::uint64_t{0});
    crossbar_bench_.reset();
    reducer_bench_.reset();
    while (!crossbar_.idle()) cycle();
  }

  static constexpr int kPorts = 4;
  ReducerTwin reducer{kQuickShape};
  std::vector<cosim::PacketSource> sources{kPorts, {64, cosim::Packing::plain}};
  std::vector<cosim::PacketSink> sinks{kPorts, cosim::PacketSink(64)};

  std::uint32_t read(std::uint32_t address) override {
    for (master_.read(address); !master_.idle();) cycle();
    return master_.data();
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    for (master_.write(address, value); !master_.idle();) cycle();
  }

  void cycle() {
    offer(0, reducer.out.tx);
    for (int input = 0; input < kPorts; ++input) {
      reducer.in.rx.set(input, sources[input].beat());
      offer(input + 1, reducer.out.pass.beat(input));
      collect(input + 1);
    }
    crossbar_.in.bus = master_.cycle(crossbar_.bus());
    crossbar_.settle();
    reducer.in.tx_ready = crossbar_.out.rx_ready.get(0) != 0;
    for (int input = 0; input < kPorts; ++input)
      set_bits(&reducer.in.pass_ready, input, 1, crossbar_.out.rx_ready.get(stream_of(input + 1)));
    reducer.settle();
    for (int input = 0; input < kPorts; ++input) {
      if ((reducer.out.rx_ready & bit(input)) != 0) sources[input].pop();
    }
    crossbar_bench_.cycle();
    reducer_bench_.cycle();
  }

 private:
  static int stream_of(int port) { return port * (kQuickBuild.vls + 1); }

  void offer(int port, const link::Beat& beat) {
    crossbar_.in.rx_valid.set(stream_of(port), 1, beat.valid);
    crossbar_.in.rx_last.set(stream_of(port), 1, beat.last);
    std::copy_n(beat.data.begin(), 8, &crossbar_.in.rx_data[8 * stream_of(port)]);
    std::copy_n(beat.keep.begin(), 8, &crossbar_.in.rx_keep[8 * stream_of(port)]);
  }
  void collect(int port) {
    if ((crossbar_.out.tx_valid & bit(port)) == 0) return;
    link::Beat beat{.valid = true, .last = (crossbar_.out.tx_last & bit(port)) != 0};
    std::copy_n(&crossbar_.out.tx_data[8 * port], 8, beat.data.begin());
    std::copy_n(&crossbar_.out.tx_keep[8 * port], 8, beat.keep.begin());
    sinks[port - 1].take(beat);
  }

  top::SwitchTwin crossbar_{kQuickBuild};
  tb::Lockstep crossbar_bench_{{"ib_switch", kQuickBuild.parameters()}, crossbar_};
  tb::Lockstep reducer_bench_{
      {.top = "ib_reducer", .parameters = kQuickShape.parameters(), .faults = kFaults}, reducer};
  cosim::RegisterMaster master_;
};

TEST(Reducer, JoinedToTheSwitchItServesThreeHostsBesideOtherTraffic) {
  ReducingSwitch both;
  route_every_port(both);
  both.write(reg("multicast").at(kAtRoot.dlid.value - kFirstMlid), 0b01110);
  both.reducer.in.tree = ReducerTwin::to_bits(kAtRoot);
  both.reducer.in.children = 0b0111;
  Hosts hosts(0b0111, 4096, kQuickShape.window(), 12'000, 1);
  const Bytes other = Sent{.dlid = lid_at(4), .payload = 300}.bytes();
  int sent = 0, delivered = 0;
  for (std::uint64_t now = 0, end = 50'000; now < end; ++now) {
    for (int input = 0; input < 3; ++input) {
      if (const auto result = both.sinks[input].pop()) hosts.receive(input, *result, now);
      if (!both.sources[input].idle()) continue;
      if (const auto packet = hosts.next_packet(input, now)) {
        both.sources[input].push(*packet);
        both.sources[input].push(other);
        ++sent;
      }
    }
    if (const auto packet = both.sinks[3].pop()) {
      ASSERT_EQ(*packet, other);
      ++delivered;
    }
    both.cycle();
    if (hosts.done()) end = std::min(end, now + 100);
  }
  hosts.expect_right_results();
  EXPECT_EQ(delivered, sent);
}

}  // namespace
}  // namespace lemni::switching
