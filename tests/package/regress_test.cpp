#include <fmt/core.h>
#include <gmock/gmock.h>

#include <atomic>

#include "lemni/common/error.hpp"
#include "tb/tools/regress/journal.hpp"
#include "tb/tools/regress/regression.hpp"
#include "tests/package/mpirun.hpp"

namespace lemni::regress {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

os::Outcome on_ranks(int ranks, const Arguments& arguments) {
  return os::run(test::mpirun_command(ranks, test::lemni_program(), arguments));
}

class Regress : public testing::Test {
 protected:
  void SetUp() override {
    write_program(os::read_file(os::source_root() / "tests/package/fake_cosim.sh"));
  }

  void write_program(const std::string& text) {
    os::write_file(options.program, text);
    std::filesystem::permissions(options.program, std::filesystem::perms::owner_all);
  }

  Plan plan_of(const std::string& text) {
    os::write_file(folder / "plan.toml", text);
    return load_plan(folder / "plan.toml");
  }

  Summary run(const Plan& plan, int threads = 1, int interrupt_after = INT32_MAX) {
    tasks = 0;
    tb::Farm farm(
        [&](const std::string& task) {
          if (tasks++ >= interrupt_after) throw InputError("interrupted");
          return perform(options.program, task);
        },
        threads);
    return run_regression(plan, options, farm);
  }

  /// By a parser that is not ours.
  void expect_well_formed(const char* name) {
    const os::Outcome outcome = os::run({"xmllint", "--noout", options.out / name});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
  }

  os::ScratchFolder folder;
  Options options{folder / "fake", folder / "out"};
  std::atomic<int> tasks;
  const std::string two_configurations =
      "seeds = 7\n[[configuration]]\nname = 'noisy'\noptions = '--lose-lane 2 --packets 500'\n"
      "[[configuration]]\nname = 'clean'\noptions = ['--ber', '0']\n";
};

TEST_F(Regress, AFailureIsCutDownToWhatItNeeds) {
  const Summary summary = run(plan_of(two_configurations));
  EXPECT_EQ(summary.count(Verdict::passed), 12);
  ASSERT_EQ(summary.problems.size(), 1);
  EXPECT_EQ(summary.problems[0].runs, 2);
  EXPECT_EQ(summary.problems[0].command,
            "lemni cosim --backpressure 0 --ppm 0 --packets 37 --seed 3");

  const Summary repeated = run(load_plan(options.out / summary.problems[0].file));
  ASSERT_EQ(repeated.runs.size(), 1);
  EXPECT_EQ(repeated.runs[0].message, "ib_x differs at cycle 111\n  data_o");
}

TEST_F(Regress, ADrawnFailureIsSavedAndCutDownToTheKeysThatItNeeds) {
  const Plan plan =
      plan_of("seeds = 2\n[[configuration]]\nname = 'drawn'\ndraw = 'wire'\ndraws = 10");
  const Summary summary = run(plan);
  ASSERT_EQ(summary.runs.size(), 20);
  ASSERT_EQ(summary.problems.size(), 1);
  const Summary::Problem& problem = summary.problems[0];
  const std::uint64_t seed = plan.seed_of(problem.first_run);
  const std::string stem =
      fmt::format("{}/failures/drawn-{}", canonical(options.out).string(), seed);
  EXPECT_EQ(summary.runs[problem.first_run].command,
            fmt::format("lemni cosim {}.drawn.toml --seed {}", stem, seed));
  EXPECT_EQ(os::read_file(stem + ".drawn.toml"), plan.drawn_for(problem.first_run));
  EXPECT_EQ(problem.command,
            fmt::format("lemni cosim {}.cut.toml --messages 37 --seed {}", stem, seed));
  EXPECT_THAT(plan.drawn_for(problem.first_run),
              testing::ContainsRegex("\n(rc|uc|ud|dc|rd|xrc|loopback) ="));
  EXPECT_THAT(os::read_file(stem + ".cut.toml"),
              testing::AllOf(HasSubstr("\nsges ="),
                             Not(testing::ContainsRegex("\n(rc|uc|ud|dc|rd|xrc|loopback) ="))));
  expect_well_formed("junit.xml");

  EXPECT_EQ(run(plan).json(), run(plan).json());
  EXPECT_EQ(tasks, 0);
  EXPECT_EQ(run(load_plan(options.out / problem.file)).runs.at(0).message, problem.message);
}

TEST_F(Regress, RunningNothingIsNoPass) {
  Plan plan = plan_of("seeds = 1\n[[configuration]]\nname = 'none'\noptions = '--packets 0'");
  const Summary summary = run(plan);
  EXPECT_EQ(summary.count(Verdict::error), 1);
  EXPECT_THAT(summary.problems.at(0).message, HasSubstr("checked nothing"));
  plan.seeds = 0;
  EXPECT_THAT([&] { run(plan); }, ThrowsMessage<InputError>(HasSubstr("has 0 runs")));

  plan_of("seeds = 1\n[[configuration]]\nname = 'help'\noptions = '-h'");
  EXPECT_EQ(test::run_lemni({"regress", folder / "plan.toml", "--out", options.out}).status, 2);
}

TEST_F(Regress, AJournalFromBeforeDrawnScenariosStillOpens) {
  os::write_file(folder / "journal.jsonl", R"({"format":"lemni-regress","version":1}
{"key":"a 1","result":{"arguments":["-x"],"events":{"sent":3},"message":"m","points":{},"seconds":1.5,"size":9,"verdict":1}})");
  std::vector<Result> results;
  Journal(folder / "journal.jsonl").replay([&](const std::string&, const Result& result) {
    results.push_back(result);
  });
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].verdict, Verdict::failed);
  EXPECT_EQ(results[0].size, 9);
}

TEST_F(Regress, ThePagesHoldEveryRunAndTheCoverage) {
  const Summary summary = run(plan_of(two_configurations));
  EXPECT_EQ(summary.events.at("sent").at(1), 1 + 2 + 3 + 4 + 5 + 6 + 7);
  EXPECT_THAT(summary.events_never_seen(), testing::ElementsAre("lanes[1]"));
  expect_well_formed("index.html");
  EXPECT_THAT(os::read_file(options.out / "index.html"), HasSubstr("Coverage of events: 2 of 3"));
  const auto count = [&](const std::string& path) {
    return std::stoi(
        os::run({"xmllint", "--xpath", "count(" + path + ")", options.out / "junit.xml"}).output);
  };
  EXPECT_EQ(count("/testsuites/testsuite/testcase"), 14);
  EXPECT_EQ(count("//testsuite[@name='noisy'][@failures=2]/testcase[@name='seed 6']/failure"), 1);
}

TEST_F(Regress, TheNumberOfThreadsChangesNothing) {
  const Plan plan = plan_of(two_configurations);
  options.fresh = true;
  const Summary one = run(plan, 1);
  const Summary five = run(plan, 5);
  EXPECT_EQ(five.resumed, 0);
  EXPECT_EQ(one.json(), five.json());
  EXPECT_EQ(one.html(), five.html());
}

TEST_F(Regress, AnInterruptedRunResumesEvenFromHalfALine) {
  const Plan plan = plan_of(two_configurations);
  EXPECT_THROW(run(plan, 1, 5), InputError);
  const auto journal = options.out / "journal.jsonl";
  std::filesystem::resize_file(journal, std::filesystem::file_size(journal) - 20);
  const Summary resumed = run(plan);
  EXPECT_EQ(resumed.resumed, 4);
  EXPECT_EQ(tasks, 10 + 1);
  EXPECT_EQ(run(plan).html(), resumed.html());
  EXPECT_EQ(tasks, 0);
  options.fresh = true;
  EXPECT_EQ(run(plan).html(), resumed.html());
}

TEST_F(Regress, ResultsOfAnotherProgramOrOtherOptionsAreNotReused) {
  Plan plan = plan_of(two_configurations);
  run(plan);
  plan.configurations[1].arguments.emplace_back("--new");
  EXPECT_EQ(run(plan).resumed, 7);
  write_program(os::read_file(options.program) + "\n");
  EXPECT_EQ(run(plan).resumed, 0);
}

TEST_F(Regress, ACrashAndAHangAreFailuresAndARefusalIsAnError) {
  std::string text = "seeds = 1\ntimeout_seconds = 2\n";
  for (const char* mode : {"crash", "hang", "refuse"}) {
    text += fmt::format(
        "[[configuration]]\nname = '{0}'\noptions = ['--mode', '{0}', \"it's; <b>\"]\n", mode);
  }
  const Summary summary = run(plan_of(text), 3);
  EXPECT_THAT(summary.runs[0].message, HasSubstr("crashed: Segmentation fault"));
  EXPECT_THAT(summary.runs[1].message, HasSubstr("within 2 seconds"));
  EXPECT_EQ(summary.count(Verdict::failed), 2);
  EXPECT_EQ(summary.runs[2].verdict, Verdict::error);
  EXPECT_EQ(summary.problems.at(2).command, R"(lemni cosim --mode refuse 'it'\''s; <b>' --seed 1)");
  expect_well_formed("junit.xml");
  expect_well_formed("index.html");
  EXPECT_THAT(summary.html(), Not(HasSubstr("<b>")));
}

TEST_F(Regress, ABadPlanIsRefusedWithItsLine) {
  for (const auto& [text, message] :
       {std::pair{"seeds = 0", "plan.toml:1: seeds must be"},
        {"version = 2", "newer Lemni"},
        {"seeds = 3", "from 1 to 1000 [[configuration]]"},
        {"[[configuration]]\nname = '../x'", "plan.toml:2: name: a configuration needs a name"},
        {"[[configuration]]\nname = 'a'\noptions = '--pcap x'",
         "plan.toml:3: options: a plan cannot set --pcap"},
        {"[[configuration]]\nname = 'a'\nscenario = 'gone.toml'", "there is no file"},
        {"[[configuration]]\nname = 'a'\ndraw = 'air'", "plan.toml:3: draw"},
        {"[[configuration]]\nname = 'a'\ndraws = 5", "plan.toml:3: draws: it needs a medium"},
        {"[[configuration]]\nname = 'a'\ndraw = 'wire'\nscenario = 'plan.toml'", "cannot draw"},
        {"[[configuration]]\nname = 'a'\ndraw = 'wire'\nevery_mode = true", "not for a scenario"},
        {"[[configuration]]\nname = 'a'\n[[configuration]]\nname = 'a'",
         "plan.toml:4: name: two"}}) {
    EXPECT_THAT(([&, text = text] { plan_of(text); }),
                ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST_F(Regress, AFolderThatIsInUseOrIsSomebodyElsesIsLeftAlone) {
  const Plan plan = plan_of(two_configurations);
  std::filesystem::create_directory(options.out);
  os::write_file(options.out / "index.html", "mine");
  EXPECT_THAT([&] { run(plan); }, ThrowsMessage<InputError>(HasSubstr("is in the way")));
  const Journal open(options.out / "journal.jsonl");
  EXPECT_THAT([&] { run(plan); }, ThrowsMessage<InputError>(HasSubstr("another regression")));
  EXPECT_EQ(os::read_file(options.out / "index.html"), "mine");
}

TEST_F(Regress, RealRunsGiveTheSameReportOnThreeRanksAsOnOneThread) {
  plan_of("seeds = 5\n[[configuration]]\nname = 'edr'\noptions = '--packets 60 --ber 1e-4'\n");
  const Arguments command{"regress", folder / "plan.toml", "--out", options.out, "--fresh",
                          "--json"};
  const os::Outcome alone = test::run_lemni(command);
  ASSERT_EQ(alone.status, 0) << alone.output;
  EXPECT_EQ(nlohmann::json::parse(alone.output)["events"]["port_rcv_pkts"]["edr"], 5 * 60);
  EXPECT_EQ(on_ranks(3, command).output, alone.output);
}

TEST(FecSweepOnRanks, GivesTheSameFiguresAsOneProcess) {
  const Arguments command{"fec",     "sweep", "--code",     "271,257", "--ber", "2e-4,6e-4,3e-3",
                          "--words", "1.2e6", "--failures", "40",      "--json"};
  const os::Outcome alone = test::run_lemni(command);
  ASSERT_EQ(alone.status, 0) << alone.output;
  const auto points = nlohmann::json::parse(alone.output)["points"];
  EXPECT_EQ(points[0]["words"], 1'200'000);
  EXPECT_EQ(points[2]["words_failed"], 40);
  EXPECT_EQ(on_ranks(2, command).output, alone.output);
}

TEST(FecSweepOnRanks, BadInputEndsEveryRank) {
  const os::Outcome outcome = on_ranks(2, {"fec", "sweep", "--code", "9,8", "--json"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.output, HasSubstr("lemni: "));
}

}  // namespace
}  // namespace lemni::regress
