#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "lemni/common/random.hpp"
#include "lemni/common/twin/fifo_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tb/bench/link/link_run.hpp"
#include "tb/flow/export/export.hpp"
#include "tb/flow/synth/synth.hpp"
#include "tests/support/environment.hpp"

namespace lemni::synth {
namespace {

using test::run_lemni;
using testing::HasSubstr;
using testing::IsEmpty;

const tb::Design kSmallQueue{"ib_async_fifo", {{"WIDTH", 4}, {"DEPTH", 4}}};

TEST(Synth, CountsUltraScaleCellsAndNamesTheDeepestPath) {
  const os::Outcome outcome = run_lemni({"synth", "ib_fifo", "--set", "WIDTH=140", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  const auto report = nlohmann::json::parse(outcome.output);
  // 32 words of 14 bits take eight LUTs, and two 6-bit pointers need a few more.
  EXPECT_THAT(report["luts"].get<int>(), testing::AllOf(testing::Gt(80), testing::Lt(110)));
  EXPECT_EQ(report["flip_flops"], 17) << "the pointers, and Yosys's copy of the read address";
  EXPECT_EQ(report["worst_path"].back()["levels"], report["levels"]);
  EXPECT_THAT(report["worst_path"].front()["name"], testing::ContainsRegex("^(written|read)_q"));
}

TEST(Synth, RoutesEachClockOnEcp5AndFailsOneThatIsTooSlow) {
  const Report report = synthesize({.design = kSmallQueue, .target = "ecp5", .mhz = 2000});
  ASSERT_EQ(report.clocks.size(), 2);
  for (const ClockRate& clock : report.clocks) EXPECT_GT(clock.mhz, 100) << clock.name;
  EXPECT_THAT(report.failures, testing::ElementsAre(HasSubstr("read_clk_i reaches"),
                                                    HasSubstr("write_clk_i reaches")));
  EXPECT_NEAR(1000 / report.worst_path.back().value,
              std::min(report.clocks[0].mhz, report.clocks[1].mhz), 1);
}

TEST(Synth, TimesLogicBetweenPortsOnEcp5) {
  const Report report = synthesize({.design = {"ib_lpcrc"}, .target = "ecp5"});
  ASSERT_EQ(report.clocks.size(), 1);
  EXPECT_EQ(report.figure("flip_flops"), 0);
  EXPECT_THAT(report.worst_path.back().name, HasSubstr("_o["));
}

TEST(Synth, SlackFollowsTheClockAndAreaTheLibrary) {
  const Report slow = synthesize({.design = {"ib_lpcrc"}, .target = "asic", .mhz = 100});
  EXPECT_THAT(slow.failures, IsEmpty());

  const os::ScratchFolder folder;
  std::string cells = os::read_file("/usr/share/qflow/tech/osu018/osu018_stdcells.lib");
  for (std::size_t at = 0; (at = cells.find("\narea : ", at + 1)) != std::string::npos;) {
    cells.insert(cells.find(';', at), "0");
  }
  os::write_file(folder / "my cells; x10.lib", "\xef\xbb\xbf" + cells);
  const Report fast = synthesize({.design = {"ib_lpcrc"},
                                  .target = "asic",
                                  .mhz = 5000,
                                  .liberty = folder / "my cells; x10.lib"});
  EXPECT_NEAR(slow.figure("slack_ns") - fast.figure("slack_ns"), 9.8, 0.2);
  EXPECT_NEAR(fast.figure("cell_area") / slow.figure("cell_area"), 10, 1);
  EXPECT_THAT(fast.failures, testing::ElementsAre(HasSubstr("core reaches")));
}

TEST(Synth, OpenStaTakesTheConstraintsOfEveryClockAndCrossing) {
  const os::ScratchFolder folder;
  const Report report =
      synthesize({.design = kSmallQueue, .target = "asic", .folder = folder.path()});
  EXPECT_EQ(report.clocks.size(), 2);
  const std::string log = os::read_file(folder / "sta.log");
  EXPECT_THAT(log, HasSubstr("crossing "));
  EXPECT_THAT(log, testing::Not(HasSubstr("Warning")));
}

TEST(Synth, LargeMemoriesStayMacrosInAnAsic) {
  const Report report =
      synthesize({.design = {"ib_block_fifo", {{"WIDTH", 8}, {"DEPTH", 128}}}, .target = "asic"});
  EXPECT_EQ(report.figure("memory_macros"), 1);
  EXPECT_LT(report.figure("flip_flops"), 128);
}

TEST(Synth, SaysPlainlyWhatIsWrong) {
  const os::ScratchFolder taken;
  os::write_file(taken / "netlist.json", "mine");
  const std::string readme = os::source_root() / "README.md";
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"synth", "ib_nothing"}, "no block 'ib_nothing'"},
      {{"synth", "ib_fifo", "--set", "DEPTH=5"}, "power of two"},
      {{"synth", "ib_fifo", "--target", "virtex"}, "virtex"},
      {{"synth", "ib_fifo", "--mhz", "200"}, "only the targets ecp5 and asic"},
      {{"synth", "ib_fifo", "--target", "ecp5", "--mhz", "nan"}, "'nan' is not a number"},
      {{"synth", "ib_fifo", "--target", "ecp5", "--mhz", "0"}, "from 1 to 10000 MHz"},
      {{"synth", "ib_fifo", "--target", "asic", "--liberty", readme}, "no library group"},
      {{"synth", "ib_fifo", "--out", taken.path()}, "name a new folder"},
      {{"synth", "ib_versa", "--target", "xcup"}, "for the target ecp5"}};
  for (const auto& [arguments, cause] : cases) {
    const os::Outcome outcome = run_lemni(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
  const os::Outcome bare = os::run({"env", "PATH=", test::lemni_program(), "synth", "ib_fifo"});
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.output, HasSubstr("yosys is not on the path"));
}

TEST(Netlist, OfAQueueRunsInLockstepWithTheTwin) {
  tb::Design design{"ib_fifo", {{"DEPTH", 8}}};
  design.netlist = mapped_netlist(design);
  FifoTwin<std::uint64_t> twin(8);
  tb::Lockstep bench(design, twin);
  bench.reset();
  Random random(1);
  for (int cycle = 0; cycle < 1000; ++cycle) {
    twin.in.valid = random.chance(0.5);
    twin.in.ready = random.chance(0.5);
    twin.in.data = random.next();
    bench.cycle();
  }

  FifoTwin<std::uint64_t> deeper(16);
  EXPECT_THROW(
      {
        tb::Lockstep wrong(design, deeper);
        wrong.reset();
        deeper.in.valid = true;
        for (int cycle = 0; cycle < 20; ++cycle) wrong.cycle();
      },
      tb::Mismatch);
}

TEST(RandomStart, StateWithNoResetDiffersFromSeedToSeed) {
  std::set<std::uint64_t> words;
  for (int seed = 1; seed <= 4; ++seed) {
    words.insert(tb::Simulator({"ib_fifo", {{"DEPTH", 8}}}, seed).signal("data_o").get());
  }
  EXPECT_EQ(words.size(), 4);
}

TEST(RandomStart, ThePortPassesFromEachOfManyStates) {
  for (std::uint64_t seed = 100; seed < 108; ++seed) {
    EXPECT_THAT(cosim::run_link({.seed = seed, .packets = 20}).failures(), IsEmpty()) << seed;
  }
}

TEST(LongNetlist, OfThePortPassesTheCosimulationOfTheRtl) {
  const cosim::Report report = cosim::run_link(
      {.mode = phy::parse_mode("sdr", "1x", ""), .vls = 2, .packets = 100, .netlist = true});
  EXPECT_THAT(report.failures(), IsEmpty());
  EXPECT_EQ(report.sum(&cosim::Scoreboard::Totals::delivered), 100);
}

TEST(LongBoards, TheVersaDesignMeetsTimingAndGivesABitstream) {
  const Report report = synthesize({.design = {"ib_versa"}, .target = "ecp5"});
  ASSERT_THAT(report.failures, IsEmpty());
  EXPECT_EQ(report.clocks.size(), 5);
  EXPECT_GT(report.figure("bitstream_bytes"), 100'000);
}

TEST(FuseSoc, AnotherCoreBuildsOnAnExportOutsideTheCheckout) {
  const os::ScratchFolder folder;
  tb::export_design(kSmallQueue, folder / "cores/lemni");
  os::write_file(folder / "cores/user.sv", R"(module user(input logic a, b, output logic ready);
  ib_async_fifo u_queue (.write_clk_i(a), .read_clk_i(b), .write_ready_o(ready));
endmodule
)");
  os::write_file(folder / "cores/user.core", R"(CAPI=2:
name: ::user
filesets:
  rtl: {file_type: systemVerilogSource, files: [user.sv], depend: ["lemni:ib:ib_async_fifo"]}
targets:
  lint: {filesets: [rtl], toplevel: user, flow: lint,
         flow_options: {tool: verilator, verilator_options: [-Wno-PINMISSING]}}
)");
  for (const char* core : {"lemni:ib:ib_async_fifo", "user"}) {
    const os::Outcome outcome =
        os::run({"fusesoc", "--cores-root=cores", "run", "--target=lint", core}, folder.path());
    EXPECT_EQ(outcome.status, 0) << outcome.output;
  }
}

}  // namespace
}  // namespace lemni::synth
