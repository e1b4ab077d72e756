// The arithmetic, the untimed rule and the host's side.
#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/common/error.hpp"
#include "tb/bench/harness/simulator.hpp"
#include "tests/capture/tshark.hpp"
#include "tests/switch/reduction_bench.hpp"

namespace lemni::switching {
namespace {

using Status = host::ReductionClient::Status;

/// Feeds ib_fp32_add a pair in every cycle, and counts the sums that differ from the processor's.
class AdderBench {
 public:
  void add(std::uint32_t a, std::uint32_t b) {
    const float sum = std::bit_cast<float>(a) + std::bit_cast<float>(b);
    const auto& due = sums_.shift(
        std::array{a, b, std::isnan(sum) ? kQuietNan : std::bit_cast<std::uint32_t>(sum)});
    a_.set(a);
    b_.set(b);
    for (const int level : {0, 1}) {
      clock_.set(level);
      rtl_.eval();
    }
    if (!due || sum_.get() == (*due)[2] || ++wrong_ > 5) return;
    ADD_FAILURE() << std::hex << (*due)[0] << " + " << (*due)[1] << " gave " << sum_.get();
  }

 private:
  tb::Simulator rtl_{{.top = "ib_fp32_add", .optimize = true}};
  tb::Signal clock_ = rtl_.signal("clk_i"), sum_ = rtl_.signal("sum_o");
  tb::Signal a_ = rtl_.signal("a_i"), b_ = rtl_.signal("b_i");
  DelayLine<std::optional<std::array<std::uint32_t, 3>>> sums_{6};
  int wrong_ = 0;
};

/// Most pairs are close enough to overlap, and many have long runs of ones or zeros.
void add_random_pairs(AdderBench& adder, int pairs) {
  Random random(1);
  const auto number = [&](std::uint64_t exponent) {
    const std::uint64_t bits = random.next(), run = low_mask(random.below(24));
    const std::uint64_t fraction[] = {bits, bits | run, bits & ~run, bits & run};
    return (bits >> 63) << 31 | (exponent & 255) << 23 | (fraction[bits >> 40 & 3] & 0x7fffff);
  };
  for (int i = 0; i < pairs; ++i) {
    const std::uint64_t exponent = random.next();
    adder.add(number(exponent), number(exponent + random.between(-28, 28) / (1 + i % 16)));
  }
}

TEST(Fp32Add, AgreesWithTheProcessorOnEveryPairOfExponents) {
  constexpr std::uint32_t kFractions[] = {0, 1, 0x400000, 0x7fffff};
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t top = 0; top < 512; ++top) {
    for (const std::uint32_t fraction : kFractions) numbers.push_back(top << 23 | fraction);
  }
  AdderBench adder;
  for (const std::uint32_t a : numbers) {
    for (const std::uint32_t b : numbers) adder.add(a, b);
  }
  add_random_pairs(adder, 1'000'000);
}

TEST(LongFp32Add, AgreesWithTheProcessorOnAHundredMillionPairs) {
  AdderBench adder;
  add_random_pairs(adder, 100'000'000);
}

template <class T>
Bytes bytes_of(std::initializer_list<T> values) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(values.begin());
  return {first, first + sizeof(T) * values.size()};
}

Reducer root_of(std::initializer_list<int> children, int slots = 4) {
  Reducer reducer({.ports = 4, .slots = slots});
  reducer.tree = kAtRoot;
  for (const int child : children) reducer.set_child(child, true);
  return reducer;
}

Bytes sum_of(std::int32_t value, std::uint32_t serial = 0, std::uint8_t attempt = 0) {
  return build_reduction(kUpward,
                         {.operation = Operation::sum, .attempt = attempt, .serial = serial},
                         bytes_of({value}));
}

Bytes data_of(const std::optional<Bytes>& packet) {
  if (!packet) return {};
  return {packet->begin() + link::kReductionDataAt, packet->end() - 6};
}

TEST(Reduction, EveryOrderOfArrivalGivesTheSameBits) {
  // From left to right these make 1, and in other orders 0 or 2.
  const float values[] = {1e8F, 1, -1e8F, 1};
  std::array order{0, 1, 2, 3};
  do {
    Reducer reducer = root_of({0, 1, 2, 3});
    std::optional<Bytes> result;
    for (const int port : order) {
      ASSERT_FALSE(result);
      result = reducer.receive(
          port, build_reduction(kUpward, {.operation = Operation::sum, .element = Element::fp32},
                                bytes_of({values[port]})));
    }
    EXPECT_EQ(data_of(result), bytes_of({(1e8F + 1) + (-1e8F + 1)}));
  } while (std::ranges::next_permutation(order).found);
}

TEST(Reduction, ARepeatIsNotCountedAndIsAnsweredOnceForEachAttempt) {
  Reducer reducer = root_of({0, 2});
  EXPECT_FALSE(reducer.receive(0, sum_of(5)));
  EXPECT_FALSE(reducer.receive(0, sum_of(5)));
  EXPECT_EQ(data_of(reducer.receive(2, sum_of(7))), bytes_of({12}));
  EXPECT_FALSE(reducer.receive(2, sum_of(7)));
  EXPECT_EQ(data_of(reducer.receive(2, sum_of(100, 0, 1))), bytes_of({12}));
  EXPECT_FALSE(reducer.receive(0, sum_of(5, 0, 1)));
}

TEST(Reduction, AStragglerDoesNotEnterASlotThatHasMovedOn) {
  Reducer reducer = root_of({0, 1});
  EXPECT_FALSE(reducer.receive(0, sum_of(1, 0xfffffffc)));
  EXPECT_FALSE(reducer.receive(0, sum_of(10, 0)));
  EXPECT_FALSE(reducer.receive(1, sum_of(2, 0xfffffffc)));
  EXPECT_FALSE(reducer.receive(0, sum_of(1, 0xfffffffc, 1)));
  EXPECT_EQ(data_of(reducer.receive(1, sum_of(20, 0))), bytes_of({30}));
}

TEST(Reduction, OnlyAChildWithTheKeysAndAWellFormedPacketIsHeard) {
  link::ReductionTree other_job = kUpward, other_partition = kUpward;
  ++other_job.q_key;
  other_partition.p_key = 0x8001;
  const link::Reduction sum{.operation = Operation::sum};
  Bytes cut_short = sum_of(1);
  cut_short.resize(cut_short.size() - 4);
  Reducer reducer = root_of({1});
  for (const Bytes& packet :
       {build_reduction(other_job, sum, {}), build_reduction(other_partition, sum, {}),
        build_reduction(kUpward, {.version = 2}, {}), build_reduction(kUpward, {}, Bytes(4)),
        build_reduction(kUpward, {.element = Element{5}}, {}),
        build_reduction(kUpward, {.operation = Operation::max, .element = Element::int64},
                        Bytes(4)),
        build_reduction(kUpward, sum, Bytes(3)), build_reduction(kUpward, sum, Bytes(4076)),
        cut_short}) {
    EXPECT_FALSE(reducer.receive(1, packet));
  }
  EXPECT_FALSE(reducer.receive(0, sum_of(1)));
  EXPECT_EQ(data_of(reducer.receive(1, sum_of(9))), bytes_of({9}));
}

TEST(Reduction, HostsThatDisagreeAreToldSoAndKeepTheirData) {
  Reducer reducer = root_of({0, 1});
  host::ReductionClient adds(kUpward, 256, {2, 10}), compares = adds;
  Bytes first = bytes_of({1}), second = bytes_of({2});
  adds.start(Operation::sum, Element::int32, first);
  compares.start(Operation::max, Element::int32, second);
  reducer.receive(0, adds.next_packet(0).value());
  const Bytes result = reducer.receive(1, compares.next_packet(0).value()).value();
  for (auto* client : {&adds, &compares}) {
    client->receive(result, 1);
    EXPECT_EQ(client->status(), Status::mismatch);
  }
  EXPECT_EQ(first, bytes_of({1}));
}

TEST(Reduction, AHostKeepsToItsWindowAndGivesUpAfterItsRetries) {
  host::ReductionClient client(kUpward, 256, {.window = 2, .timeout = 10, .retries = 3});
  Bytes data(1000);
  EXPECT_THROW(client.start(Operation::barrier, Element::int32, data), InputError);
  EXPECT_THROW(client.start(Operation::sum, Element::int64, std::span(data).first(4)), InputError);
  client.start(Operation::sum, Element::int32, data);
  EXPECT_THROW(client.start(Operation::sum, Element::int32, data), InputError);
  std::vector<std::uint64_t> times;
  for (std::uint64_t now = 0; now < 100; ++now) {
    while (client.next_packet(now)) times.push_back(now);
  }
  EXPECT_THAT(times, testing::ElementsAre(0, 0, 10, 10, 20, 20, 30, 30));
  EXPECT_EQ(client.status(), Status::timed_out);
  EXPECT_FALSE(client.deadline());
}

TEST(Reduction, AnAnswerOutOfTurnGetsThePacketBeforeItSentAgainAtOnce) {
  host::SendWindow window({.window = 3, .timeout = 100});
  for (int i = 0; i < 3; ++i) window.send_new(0);
  EXPECT_TRUE(window.answer(1, 5));
  EXPECT_FALSE(window.has_room());
  EXPECT_EQ(window.resend(5).value().serial, 0);
  EXPECT_TRUE(window.answer(2, 6));
  EXPECT_FALSE(window.answer(2, 6));
  EXPECT_FALSE(window.resend(6));
}

TEST(Reduction, TwoLevelsAreRightWhenPacketsAreLostRepeatedAndReorderedOnEveryLink) {
  for (int seed = 0; seed < 30; ++seed) {
    const int slots = 2 << seed % 3;
    std::array switches{root_of({0, 1, 2, 3}, slots), root_of({0, 1, 2, 3}, slots),
                        root_of({0, 1}, slots)};
    switches[0].tree = switches[1].tree = kUpward;
    Hosts hosts(0xff, 256, slots / 2, 1000, seed);
    BadWire up(seed), down(~seed);
    for (std::uint64_t now = 0; now < 1'000'000 && !hosts.done(); now += 20) {
      for (int port = 0; port < 8; ++port) {
        if (const auto packet = hosts.next_packet(port, now)) up.send(port, *packet, now);
      }
      while (const auto packet = up.arrival(now)) {
        const int node = packet->first / 4;
        const auto result = switches.at(node).receive(packet->first % 4, packet->second);
        if (result && node < 2) up.send(8 + node, *result, now);
        for (int port = 0; result && node == 2 && port < 8; ++port) down.send(port, *result, now);
      }
      while (const auto packet = down.arrival(now))
        hosts.receive(packet->first, packet->second, now);
    }
    hosts.expect_right_results();
  }
}

TEST(Reduction, TsharkAndTheCheckerAcceptItsPackets) {
  const os::ScratchFolder folder;
  const std::string path = folder / "reduction.pcap";
  capture::CaptureWriter capture(path);
  Reducer reducer = root_of({0, 1});
  Hosts hosts(0b11, 4096, 2, 9000, 1);
  for (std::uint64_t now = 0; !hosts.done(); ++now) {
    const auto packet = hosts.next_packet(now % 2, now / 2);
    if (!packet) continue;
    EXPECT_EQ(*packet, test::with_reference_crcs(*packet));
    capture.write_packet(*packet, now, 0);
    if (const auto result = reducer.receive(now % 2, *packet)) {
      capture.write_packet(*result, now, 1);
      for (const int port : {0, 1}) hosts.receive(port, *result, now / 2);
    }
  }
  capture.flush();
  const os::Outcome checked = test::run_lemni({"check", path});
  EXPECT_EQ(checked.status, 0) << checked.output;
  const auto records =
      nlohmann::json::parse(test::run_lemni({"decode", path, "--json"}).output)["records"];
  EXPECT_GT(records.size(), 60);
  EXPECT_EQ(records[0]["reduction"]["serial"], 0xfffffff0);
  EXPECT_THAT(test::run_lemni({"decode", path}).output,
              testing::HasSubstr("reduction version=1 operation=1 element=1 mismatch=0"));
  EXPECT_THAT(test::differences_from_tshark(path, records), testing::IsEmpty());
}

}  // namespace
}  // namespace lemni::switching
