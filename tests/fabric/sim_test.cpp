#include "tb/tools/sim/sim.hpp"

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
