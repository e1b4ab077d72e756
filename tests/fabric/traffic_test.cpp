#include "lemni/fabric/traffic.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "fabric/fixed_routes.hpp"
#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/phy/phy_shape.hpp"

namespace lemni::fabric {
namespace {

using testing::DoubleNear;
using testing::Each;

/// A UC WRITE has 44 bytes of headers, CRCs and delimiters, and a frame is whole blocks of 8.
double most_goodput(int payload) {
  const int frame = (payload + 44 + 7) / 8 * 8;
  return phy::frame_rate({}) * payload / frame;
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / values.size();
}

Outcome run_on(const char* shape, const Workload& workload) {
  Fabric fabric(make_shape(shape));
  bring_up(fabric);
  return run_traffic(fabric, workload);
}

/// Every switch of a ring sends everything one way round.
void route_clockwise(Fabric& fabric, int size) {
  for (int at = 0; at < size; ++at) {
    for (int host = 0; host < size; ++host)
      set_route(fabric, size + at, lid_of(host), host == at ? 7 : 1);
  }
}

TEST(Traffic, APermutationThroughOneSwitchRunsAtLineRate) {
  for (const int payload : {8, 256, 4096}) {
    const Outcome outcome = run_on("star:8", {.pattern = Pattern::permutation, .payload = payload});
    EXPECT_THAT(outcome.received_rates, Each(DoubleNear(most_goodput(payload), 0.3e9))) << payload;
    EXPECT_EQ(outcome.delivered, outcome.sent);
  }
}

TEST(Traffic, AnIncastFillsItsTargetsLinkAndTheSendersShareIt) {
  const Outcome outcome =
      run_on("star:5", {.pattern = Pattern::incast, .duration = 1000 * kMicrosecond});
  EXPECT_THAT(outcome.received_rates, testing::ElementsAre(DoubleNear(most_goodput(4096), 0.2e9)));
  for (int sender = 1; sender < 5; ++sender)
    EXPECT_NEAR(outcome.loads[2 * sender].load, 0.25, 0.005);
}

TEST(Traffic, WaitingOnOneLinkIsThatOfAnMD1Queue) {
  const double service = 8e12 * 1024 / most_goodput(1024);
  const Latencies latencies =
      run_on("pair", {.payload = 1024, .load = 0.5, .duration = 20'000 * kMicrosecond}).latencies;
  EXPECT_NEAR(latencies.mean() - latencies.least(), 0.5 * service / (2 * (1 - 0.5)),
              0.03 * service);
}

TEST(Traffic, CollectivesMoveExactlyTheirBytesInAboutTheirBandwidthTime) {
  constexpr int kMessage = 1 << 22;
  for (const auto& [pattern, bytes] : {std::pair{Pattern::all_to_all, 7.0 * kMessage},
                                       {Pattern::all_reduce, 2 * 7.0 / 8 * kMessage}}) {
    const Outcome outcome = run_on("star:8", {.pattern = pattern, .message = kMessage});
    EXPECT_TRUE(outcome.finished);
    EXPECT_EQ(outcome.delivered, 8 * bytes / 4096);
    EXPECT_NEAR(outcome.measured / (8e12 * bytes / most_goodput(4096)), 1.005, 0.005);
  }
}

TEST(Traffic, ASmallAllReduceTakesALatencyForEachStep) {
  const Outcome outcome = run_on("star:8", {.pattern = Pattern::all_reduce, .message = 8});
  EXPECT_NEAR(outcome.measured / outcome.latencies.mean(), 14, 0.05);
}

TEST(Traffic, ADeadlockIsNamedAsItsCycle) {
  Fabric fabric(make_shape("torus:5"));
  bring_up(fabric);
  route_clockwise(fabric, 5);
  const Outcome outcome = run_traffic(fabric, {.pattern = Pattern::all_to_all, .message = 1 << 20});
  EXPECT_FALSE(outcome.finished);
  ASSERT_EQ(outcome.deadlock.size(), 5);
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(fabric.peer(outcome.deadlock[i].port).value().node,
              outcome.deadlock[(i + 1) % 5].port.node);
  }
}

TEST(Traffic, CongestionIsNeverTakenForADeadlock) {
  Fabric fabric(make_shape("fat-tree:4"));
  bring_up(fabric);
  int checks = 0;
  const Outcome outcome = run_traffic(fabric, {.pattern = Pattern::incast, .progress = [&](double) {
                                                 ++checks;
                                                 EXPECT_TRUE(fabric.credit_deadlock().empty());
                                               }});
  EXPECT_GE(checks, 100);
  EXPECT_EQ(outcome.delivered, outcome.sent);
}

TEST(Traffic, AdaptiveRoutingSpreadsWhatFixedRoutesPutOnOneLink) {
  const auto goodput = [](bool adaptive) {
    Fabric fabric(make_shape("dragonfly+:1x2x2"));
    bring_up(fabric);
    for (int host = 0; host < 4; ++host) set_route(fabric, 5 - host / 2, lid_of(host), 3);
    for (const int leaf : {4, 5}) {
      RegisterBus& tables = fabric.switch_registers(leaf);
      tables.write(switching::reg("adaptive_sls").address, adaptive ? 1 : 0);
      tables.write(switching::reg("group_ports").at(1, 0), 0b11000);
      tables.write(switching::reg("linear_groups").at(0), leaf == 4 ? 0x01000000 : 0x00010100);
      tables.write(switching::reg("linear_groups").at(1), leaf == 4 ? 1 : 0);
    }
    return mean(run_traffic(fabric, {.pattern = Pattern::all_reduce,
                                     .hosts = {{0, 1}, {2, 1}, {1, 1}, {3, 1}},
                                     .message = 1 << 22})
                    .received_rates);
  };
  EXPECT_NEAR(goodput(false) / most_goodput(4096), 0.5, 0.02);
  EXPECT_NEAR(goodput(true) / most_goodput(4096), 1, 0.02);
}

TEST(Traffic, AWorkloadThatCannotRunIsRefused) {
  for (const Workload& workload : {Workload{.payload = 5000},
                                   {.load = 0},
                                   {.duration = 0},
                                   {.message = 0},
                                   {.hosts = {{0, 1}}},
                                   {.hosts = {{0, 1}, {0, 1}}},
                                   {.hosts = {{0, 1}, {2, 0}}}}) {
    EXPECT_THROW(run_on("star:2", workload), InputError);
  }
  Fabric unmanaged(make_shape("pair"));
  EXPECT_THROW(run_traffic(unmanaged, {}), InputError);
}

TEST(Latencies, PercentilesAreThoseOfTheSortedSamples) {
  Random random(1);
  Latencies latencies;
  std::vector<Time> samples(10'000);
  for (Time& sample : samples)
    latencies.add(sample = random.below(Time{1} << random.between(1, 40)));
  std::ranges::sort(samples);
  for (const int rank : {1, 2500, 5000, 9375, 10'000}) {
    EXPECT_NEAR(latencies.percentile(rank / 1e4), samples[rank - 1], 0.002 * samples[rank - 1]);
  }
}

}  // namespace
}  // namespace lemni::fabric
