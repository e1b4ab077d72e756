#include "lemni/fabric/collective/all_reduce.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "lemni/common/error.hpp"
#include "lemni/fabric/adapter_node.hpp"
#include "lemni/fabric/collective/reducer_node.hpp"
#include "lemni/host/driver.hpp"
#include "support/environment.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/tools/sim/sim.hpp"
#include "tests/fabric/fixed_routes.hpp"

namespace lemni::fabric {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

constexpr Algorithm kAll[] = {Algorithm::in_network, Algorithm::recursive_doubling,
                              Algorithm::ring};

std::string example(const std::string& name) {
  return os::source_root() / "tb/scenarios/fabric" / ("all-reduce-" + name + ".toml");
}

nlohmann::json run_example(const std::string& name) {
  const os::Outcome run = test::run_lemni({"sim", example(name), "--json"});
  EXPECT_EQ(run.status, 0) << run.output;
  return nlohmann::json::parse(run.output)["algorithms"];
}

TEST(AllReduce, OnSixtyFourHostsItTakesUnderHalfTheTimeOfRecursiveDoubling) {
  const nlohmann::json of = run_example("latency");
  EXPECT_LT(double{of["in-network"]["mean_us"]}, 0.5 * double{of["recursive-doubling"]["mean_us"]});
}

TEST(AllReduce, OnSixtyFourHostsItCarriesAtLeastOnePointEightTimesWhatARingCan) {
  constexpr double kRingAtBest = 100.0 * 64 / (2 * 63);
  const nlohmann::json of = run_example("bandwidth");
  EXPECT_GT(of["in-network"]["gbps"], 1.8 * kRingAtBest);
  EXPECT_NEAR(of["ring"]["gbps"], 0.975 * kRingAtBest, 0.025 * kRingAtBest);
  for (const auto& each : of) EXPECT_EQ(each["packets_resent"], 0);
}

TEST(AllReduce, ErrorsOnTheCablesChangeNoBitOfTheResults) {
  sim::Scenario scenario = sim::load_scenario(example("noisy"));
  scenario.all_reduce.job.repeats = 2;
  const sim::Report noisy = simulate(scenario);
  scenario.all_reduce.error_rate = 0;
  const sim::Report clean = simulate(scenario);
  EXPECT_THAT(noisy.failures(), IsEmpty());
  EXPECT_THAT(noisy.text(), HasSubstr("a tree of 21 switches, 3 high"));
  EXPECT_THAT(noisy.svg(), HasSubstr("<svg"));
  for (int i = 0; i < 3; ++i) {
    EXPECT_GT(noisy.all_reduces[i].resent, 0);
    EXPECT_EQ(noisy.all_reduces[i].digest, clean.all_reduces[i].digest);
  }
  // The data is such that the order shows.
  EXPECT_NE(clean.all_reduces[0].digest, clean.all_reduces[2].digest);
}

TEST(AllReduce, EveryOperationAndElementIsRightUnderHeavyLoss) {
  Fabric fabric(load_topology("fat-tree:4"));
  bring_up(fabric);
  for (const Cable& cable : fabric.topology().cables) fabric.set_error_rate(cable.a, 6.5e-4);
  const Workload work{.hosts = fabric.topology().adapter_ports(), .payload = 256, .message = 2000};
  for (int kind = 0; kind < 20; ++kind) {
    const AllReduce job{.operation = link::ReductionOperation(kind % 4),
                        .element = link::Element(kind % 5),
                        .slots = 4,
                        .repeats = 2};
    std::vector<std::uint32_t> digests;
    for (const Algorithm algorithm : kAll) {
      const AllReduceOutcome outcome = run_all_reduce(fabric, work, job, algorithm);
      EXPECT_EQ(outcome.failure, "") << kind;
      EXPECT_TRUE(outcome.resent > 0 || kind % 4 == 0);
      digests.push_back(outcome.digest);
    }
    if (job.element == link::Element::fp32 && job.operation == link::ReductionOperation::sum)
      continue;
    EXPECT_THAT(digests, testing::Each(digests.front())) << kind;
  }
}

TEST(AllReduce, TreesFollowOpenSmsRoutesOnOtherShapes) {
  for (const auto& [topology, routing] :
       {std::pair{"torus:3x3", "minhop"}, {"dragonfly+:3x2x3", "dfsssp"}, {"star:64", "updn"}}) {
    sim::Scenario scenario{.topology = topology, .routing = routing};
    scenario.workload.pattern = Pattern::all_reduce;
    scenario.all_reduce.algorithms = {Algorithm::in_network, Algorithm::ring};
    EXPECT_THAT(simulate(scenario).failures(), IsEmpty()) << topology;
  }
}

/// An adapter with a UD queue pair that has joined a tree's results.
struct VerbsHost {
  static constexpr std::uint32_t kHeaderBytes = link::kWireBytes<link::Reduction>;

  VerbsHost(Fabric& fabric, int node, const TreePlan& plan)
      : tree(plan.hosts[node]), adapter(fabric, {node, 1}, memory) {
    const link::ReductionTree& results = plan.switches.front().settings;
    driver.set_lid(tree.slid);
    driver.set_gid(0, tree.sgid);
    driver.connect_qp(qp, {.qkey = tree.q_key});
    driver.attach_multicast(qp, results.dgid, results.dlid);
    const host::Sge room{buffer + 1024, 1024, key};
    EXPECT_TRUE(driver.post_receive(qp, {0, {&room, 1}}));
  }

  void contribute(std::uint8_t value) {
    Bytes payload(kHeaderBytes + 4);
    link::encode(link::Reduction{.operation = link::ReductionOperation::sum}, payload);
    payload[kHeaderBytes] = value;
    memory.write(buffer, payload);
    const host::Sge sge{buffer, kHeaderBytes + 4, key};
    EXPECT_TRUE(driver.post_send(qp, {.sges = {&sge, 1},
                                      .signaled = false,
                                      .path = {.dlid = tree.root, .global = {{tree.dgid}}},
                                      .remote_qp = link::kReductionQp,
                                      .remote_qkey = tree.q_key}));
  }

  link::ReductionTree tree;
  host::SparseMemory memory;
  ModelAdapter adapter;
  host::Driver driver{adapter, memory};
  host::Pd pd = driver.allocate_pd();
  host::Cqn cq = driver.create_cq(8);
  host::Qpn qp = driver.create_qp({host::QpType::ud, pd, cq, cq});
  std::uint64_t buffer = memory.allocate(2048);
  host::Key key = driver.register_region({pd, host::kAllAccess, buffer, 2048});
};

TEST(AllReduce, AnOrdinaryAdapterTakesPartWithAUdQueuePair) {
  Fabric fabric(load_topology("star:2"));
  bring_up(fabric);
  const TreePlan plan = set_up_tree(fabric, fabric.topology().adapter_ports(), 77);
  ModelReducer reducer(fabric, plan.switches.at(0), {.ports = 2});
  fabric.intercept(plan.switches[0].node, &reducer);
  VerbsHost first(fabric, 0, plan), second(fabric, 1, plan);
  first.contribute(30);
  second.contribute(12);
  fabric.run_until(fabric.now() + 20 * kMicrosecond);
  for (VerbsHost* each : {&first, &second}) {
    ASSERT_TRUE(each->driver.poll(each->cq));
    Bytes sum(4);
    each->memory.read(each->buffer + 1024 + host::kGrhBytes + VerbsHost::kHeaderBytes, sum);
    EXPECT_THAT(sum, testing::ElementsAre(42, 0, 0, 0));
  }
}

TEST(AllReduce, ACutCableEndsItWithAFailure) {
  for (const Algorithm algorithm : kAll) {
    Fabric fabric(load_topology("star:4"));
    bring_up(fabric);
    fabric.set_error_rate({2, 1}, 0.5);
    const Workload work{.hosts = fabric.topology().adapter_ports()};
    EXPECT_THAT(run_all_reduce(fabric, work, {.retries = 5}, algorithm).failure,
                HasSubstr("too many packets were lost"));
  }
}

TEST(AllReduce, ABadScenarioGetsItsCause) {
  const os::ScratchFolder folder;
  for (const auto& [lines, cause] :
       {std::pair{"topology = 'star:3'\nalgorithms = ['tree']", "s.toml:3: algorithms"},
        {"topology = 'star:3'\nalgorithms = ['recursive-doubling']",
         "power of two of hosts, not 3"},
        {"topology = 'star:3'\nalgorithms = ['ring']\nmessage = 6", "not whole fp32 elements"},
        {"topology = 'star:3'\nalgorithms = ['ring']\nmessage = 1073741824", "exceed 1 GiB"},
        {"topology = 'star:3'\nalgorithms = ['ring']\nslots = 6", "slots must be a power of two"},
        {"topology = 'star:3'\nalgorithms = ['ring']\npayload = 300", "must be 256, 512"},
        {"topology = 'pair'\nalgorithms = ['in-network']", "needs a switch"}}) {
    os::write_file(folder / "s.toml", std::string("pattern = 'all-reduce'\n") + lines);
    const os::Outcome run = test::run_lemni({"sim", folder / "s.toml"});
    EXPECT_EQ(run.status, 2) << lines;
    EXPECT_THAT(run.output, HasSubstr(cause));
  }
}

TEST(LongAllReduce, ALeafAndTheRootInRtlGiveTheSameBitsInTheSameTime) {
  for (const std::uint64_t message : {8, 1 << 20}) {
    sim::Scenario scenario{.topology = "fat-tree:4", .routing = "ftree", .vls = 2};
    scenario.workload = {.pattern = Pattern::all_reduce, .message = message};
    scenario.all_reduce.algorithms = {Algorithm::in_network};
    const AllReduceOutcome model = simulate(scenario).all_reduces.at(0);
    scenario.rtl = {"leaf0", "core0"};
    const AllReduceOutcome rtl = simulate(scenario).all_reduces.at(0);
    EXPECT_EQ(rtl.failure, "");
    EXPECT_EQ(rtl.digest, model.digest);
    EXPECT_NEAR(rtl.mean_time(), model.mean_time(), 0.01 * model.mean_time());
  }
}

}  // namespace
}  // namespace lemni::fabric
