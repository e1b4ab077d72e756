#include "tb/tools/sim/sim.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "lemni/common/error.hpp"
#include "support/environment.hpp"
#include "tb/flow/design/sources.hpp"

namespace lemni::sim {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

std::string example(const std::string& name) {
  return os::source_root() / "tb/scenarios/fabric" / name;
}

TEST(Sim, OpenSmsFatTreeRoutesCarryTheLoadThatIsOffered) {
  const os::Outcome run = test::run_lemni({"sim", example("fat-tree-uniform.toml"), "--json"});
  ASSERT_EQ(run.status, 0) << run.output;
  const auto report = nlohmann::json::parse(run.output);
  EXPECT_NEAR(report["throughput_gbps"]["mean"], 70.0 * 4096 / 4140, 0.7);
  EXPECT_LT(report["latency_ns"]["p50"], report["latency_ns"]["p99"]);
  ASSERT_EQ(report["links"].size(), 2 * 3 * 128);
  for (const auto& link : report["links"]) EXPECT_NEAR(link["load"], 0.66, 0.14) << link;
}

TEST(Sim, AnIncastIsBoundByItsTargetsLink) {
  const Report report = simulate(load_scenario(example("incast.toml")));
  EXPECT_THAT(report.outcome.received_rates,
              testing::ElementsAre(testing::DoubleNear(98.7e9, 0.3e9)));
  EXPECT_THAT(report.text(), HasSubstr("100.0% leaf0:1 -> host0:1"));
}

TEST(Sim, ShortestPathsOnATorusDeadlockAndThoseOfDfssspDoNot) {
  Scenario scenario = load_scenario(example("torus-deadlock.toml"));
  const Report stuck = simulate(scenario);
  EXPECT_THAT(stuck.failures(), testing::ElementsAre(testing::ContainsRegex(
                                    "credit deadlock: (switch[0-9]+:[1-4] VL0 -> ){4}")));
  EXPECT_THAT(stuck.svg(), HasSubstr("stroke-dasharray"));
  scenario.routing = "DFSSSP";
  EXPECT_THAT(simulate(scenario).failures(), IsEmpty());
}

TEST(Sim, AnAllReduceOnADragonflyEnds) {
  const Report report = simulate(load_scenario(example("dragonfly-all-reduce.toml")));
  EXPECT_TRUE(report.outcome.finished);
  EXPECT_EQ(report.outcome.delivered, 80 * 2 * 79 * 13);
}

/// Two switches with eight hosts each, and one cable between them that is a little too slow for
/// the load: its queues take over a millisecond to fill.
Scenario slow_bottleneck(const os::ScratchFolder& folder) {
  std::string text = "Switch 9 \"s0\"\n[9] \"s1\"[9]\nSwitch 9 \"s1\"\n";
  for (int host = 0; host < 16; ++host) {
    text += fmt::format("Ca 1 \"h{}\"\n[1] \"s{}\"[{}]\n", host, host / 8, 1 + host % 8);
  }
  os::write_file(folder / "topology", text);
  return {.topology = folder / "topology", .workload = {.load = 0.26}};
}

TEST(Sim, ByDefaultARunLastsUntilItsFiguresSettle) {
  const os::ScratchFolder folder;
  Scenario scenario = slow_bottleneck(folder);
  const Report settled = simulate(scenario);
  EXPECT_THAT(settled.text(), AllOf(HasSubstr("%; settled"), HasSubstr("PASS")));

  scenario.workload.duration = 100'000 * fabric::kMicrosecond;
  const double latency = simulate(scenario).outcome.latencies.mean();
  EXPECT_NEAR(settled.outcome.latencies.mean(), latency, 0.05 * latency);

  scenario.workload.duration = 200 * fabric::kMicrosecond;
  const Report early = simulate(scenario);
  EXPECT_LT(early.outcome.latencies.mean(), latency / 2);
  EXPECT_THAT(early.text(), HasSubstr("NOT SETTLED"));
}

TEST(Sim, ARunThatMeasuresNothingOrNeverSettlesFails) {
  EXPECT_THAT(simulate({.topology = "fat-tree:4", .workload = {.duration = fabric::kMicrosecond}})
                  .failures(),
              testing::ElementsAre(HasSubstr("nothing was measured")));
  EXPECT_THAT(simulate({.topology = "pair", .workload = {.load = 1e-6}}).failures(),
              testing::ElementsAre(HasSubstr("did not settle")));
}

TEST(Sim, ALinksLoadIsBetweenZeroAndOne) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const fabric::Workload work{
        .load = seed % 2 == 0 ? 1 : 0.01, .duration = 20 * fabric::kMicrosecond, .seed = seed};
    for (const auto& [port, load] :
         simulate({.topology = "fat-tree:4", .workload = work}).outcome.loads) {
      EXPECT_THAT(load, AllOf(testing::Ge(0), testing::Le(1)));
    }
  }
}

TEST(Sim, AnAggregationNodeIsNoHostUnlessItIsNamed) {
  const os::ScratchFolder folder;
  os::write_file(folder / "topology",
                 "Switch 4 \"s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\n[3] \"c\"[1]\n[4] \"d\"[1]\n"
                 "Ca 1 \"a\"\nCa 1 \"b\"\nCa 1 \"c\" # \"Maker Aggregation Node\"\n"
                 "vendid=0x2c9\ndevid=0xcf09\nCa 1 \"d\"\n");
  Scenario scenario{.topology = folder / "topology"};
  EXPECT_EQ(simulate(scenario).outcome.received_rates.size(), 2);
  scenario.hosts = {"a", "b", "d"};
  EXPECT_EQ(simulate(scenario).outcome.received_rates.size(), 3);
}

TEST(Sim, AnEngineThatCannotRouteIsNotReplacedByAnother) {
  EXPECT_THAT([] { simulate({.topology = "torus:3x3", .routing = "ftree"}); },
              testing::ThrowsMessage<InputError>(HasSubstr("ftree")));
}

TEST(Sim, NamesFromATopologyFileStayTextInTheDrawingAndTheJson) {
  const os::ScratchFolder folder;
  os::write_file(folder / "two", "Ca 1 \"a\" # \"<script>&\xff\"\n[1] \"b\"[1]\nCa 1 \"b\"\n");
  os::write_file(folder / "s.toml", "\xef\xbb\xbfTopology = 'two'\r\nPATTERN = 'All_To_All'\r\n");
  const Report report = simulate(load_scenario(folder / "s.toml"));
  EXPECT_THAT(report.svg(),
              AllOf(HasSubstr("&#60;script&#62;&#38;?"), testing::Not(HasSubstr("<script"))));
  EXPECT_EQ(nlohmann::json::parse(report.json())["packets_delivered"], 2 * 16);
}

TEST(Sim, ABrokenScenarioGetsFileLineAndCause) {
  const os::ScratchFolder folder;
  for (const auto& each :
       {std::pair{"load = 70", "s.toml:2: load must be a number from"},
        {"payload = '64'", "s.toml:2: payload must be a whole number"},
        {"patern = 'incast'", "s.toml:2: 'patern' is not a key here"},
        {"pattern = 'storm'", "s.toml:2: pattern: 'storm' is not one of uniform"},
        {"version = 2", "needs a newer Lemni"},
        {"load 0.5", "s.toml:2: not TOML"}}) {
    os::write_file(folder / "s.toml", std::string("topology = 'pair'\n") + each.first);
    EXPECT_THAT([&] { load_scenario(folder / "s.toml"); },
                testing::ThrowsMessage<InputError>(HasSubstr(each.second)));
  }
}

}  // namespace
}  // namespace lemni::sim
