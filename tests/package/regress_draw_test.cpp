#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "lemni/common/error.hpp"
#include "lemni/common/text_file.hpp"
#include "lemni/phy/link_mode.hpp"
#include "tb/tools/regress/draw.hpp"
#include "tb/tools/regress/plan.hpp"
#include "tests/support/environment.hpp"

namespace lemni::regress {
namespace {

using rdma::Medium;

std::string nightly_path() { return os::source_root() / "tb/scenarios/regress/nightly.toml"; }

rdma::Scenario load_text(const std::string& text) {
  static const os::ScratchFolder folder;
  os::write_file(folder / "drawn.toml", text);
  return rdma::load_scenario(folder / "drawn.toml");
}

/// The reader lists them when it meets one that it does not know.
std::set<std::string> keys_read_on(std::string_view medium) {
  constexpr std::string_view kLead = "the keys are ";
  std::set<std::string> keys;
  try {
    load_text("medium = '" + std::string(medium) + "'\nrc = 1\nunheard_of = 1");
  } catch (const InputError& error) {
    const std::string message = error.what();
    std::istringstream list(message.substr(message.find(kLead) + kLead.size()));
    for (std::string key; std::getline(list >> std::ws, key, ',');) keys.insert(key);
  }
  return keys;
}

TEST(Draw, TheNightlyPlanVariesEveryKeyThatAScenarioHas) {
  const Plan plan = load_plan(nightly_path());
  std::map<std::string, std::set<std::string>> values;
  for (std::size_t run = 0; run < plan.runs(); ++run) {
    const std::string text = plan.drawn_for(run);
    for (const std::string_view line : split_lines(text)) {
      values[std::string(line.substr(0, line.find(' ')))].emplace(line);
    }
  }
  for (const std::string_view medium : rdma::kMediumNames) {
    const std::set<std::string> keys = keys_read_on(medium);
    ASSERT_THAT(keys, testing::IsSupersetOf({"version", "rc", "ber"}));
    for (const std::string& key : keys) {
      EXPECT_GT(values[key].size(), key == "version" ? 0 : 1) << "draw.cpp must draw " << key;
    }
  }
}

TEST(Draw, EveryScenarioIsValidAndFewNeedRtlOfTheirOwn) {
  std::set<std::tuple<Medium, std::uint32_t, int, bool>> builds;
  for (const Medium medium : {Medium::model, Medium::wire, Medium::ethernet, Medium::cable}) {
    for (std::uint64_t seed = 0; seed < 500; ++seed) {
      const std::string text = draw_scenario(medium, seed);
      ASSERT_EQ(text, draw_scenario(medium, seed));
      const rdma::Scenario scenario = load_text(text);
      ASSERT_GT(scenario.work.messages, 0);
      if (medium == Medium::model) continue;
      builds.emplace(medium, scenario.adapters.capacity.queue_pairs, scenario.adapters.tick_cycles,
                     scenario.work.dc + scenario.work.rd != 0);
    }
  }
  EXPECT_EQ(builds.size(), 8);
}

TEST(Draw, TheNightlyPlanHasTenSeedsOfEachModeAndAThousandScenariosThatLaterSeedsDoNotRepeat) {
  Plan plan = load_plan(nightly_path());
  std::set<std::string> scenarios;
  std::map<std::string, std::set<std::uint64_t>> seeds_of_mode;
  for (std::size_t run = 0; run < plan.runs(); ++run) {
    const Arguments& arguments = plan.arguments_of(run);
    if (arguments.empty()) {
      scenarios.insert(plan.drawn_for(run));
    } else {
      const phy::Mode mode = phy::parse_mode(arguments.at(1), arguments.at(3), arguments.at(5));
      seeds_of_mode[to_string(mode)].insert(plan.seed_of(run));
    }
  }
  EXPECT_EQ(scenarios.size(), 1000);
  EXPECT_EQ(seeds_of_mode.size(), 65);
  for (const auto& [mode, seeds] : seeds_of_mode) EXPECT_EQ(seeds.size(), 10) << mode;

  plan.first_seed += plan.seeds;
  for (std::size_t run = 0; run < plan.runs(); ++run) {
    EXPECT_FALSE(scenarios.contains(plan.drawn_for(run)));
  }
}

void expect_passes(const std::string& plan, int runs) {
  const os::ScratchFolder out;
  const os::Outcome outcome = test::run_lemni({"regress", plan, "--out", out.path(), "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_EQ(nlohmann::json::parse(outcome.output)["passed"], runs);
}

TEST(Draw, ASliceOfScenariosPasses) {
  const os::ScratchFolder folder;
  os::write_file(folder / "plan.toml",
                 "seeds = 2\n[[configuration]]\nname = 'model'\ndraw = 'model'\ndraws = 20\n"
                 "[[configuration]]\nname = 'wire'\ndraw = 'wire'\n");
  expect_passes(folder / "plan.toml", 42);
}

TEST(LongDraw, TheNightlyPlanPasses) { expect_passes(nightly_path(), 1650); }

}  // namespace
}  // namespace lemni::regress
