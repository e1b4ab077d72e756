// The rules that hold for every command of `lemni`.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "support/environment.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/flow/export/ceilings.hpp"

namespace lemni {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

class CommandLine : public testing::Test {
 protected:
  CommandLine() {
    fs::create_directory(folder_ / "failures");
    for (const auto& [name, text] : files_) os::write_file(folder_ / name, text);
    fs::create_symlink("s.toml", folder_ / "link");
    fs::create_symlink("new", folder_ / "dangling");
    fs::create_hard_link(folder_ / "s.toml", folder_ / "hard");
  }

  [[nodiscard]] os::Outcome shell(const std::string& line) const {
    return os::run({"sh", "-c", "PATH=${0%/*}:$PATH; " + line, test::lemni_program()},
                   folder_.path());
  }

  void expect_ends(int status, const Cases& cases) const {
    for (const auto& [line, cause] : cases) {
      const os::Outcome outcome = shell(line);
      EXPECT_EQ(outcome.status, status) << line;
      EXPECT_THAT(outcome.output, HasSubstr(cause)) << line;
      for (const auto& [name, text] : files_)
        ASSERT_EQ(os::read_file(folder_ / name), text) << line;
    }
  }

  /// No file has changed, and none is new.
  void expect_refused(const Cases& cases) const {
    const auto count = [this] { return std::distance(fs::directory_iterator(folder_.path()), {}); };
    const auto before = count();
    expect_ends(2, cases);
    EXPECT_EQ(count(), before);
  }

  [[nodiscard]] nlohmann::json report(const std::string& line) const {
    return nlohmann::json::parse(shell(line + " --json").output);
  }

  const os::ScratchFolder folder_;
  const Cases files_{
      {"s.toml", "medium = 'model'\nrc = 2\nmessages = 20\n"},
      {"opa.toml", "link = 'omni_path'\nrtl = false\nmessages = 20\n"},
      {"sim.toml", "topology = 'net'\nduration_us = 20\n"},
      {"net", "Switch 8 \"s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\nCa 1 \"a\"\nCa 1 \"b\"\n"},
      {"fec-sweep.csv", "0 9999888900\n1 100000\n2 10000\n3 1000\n"},
      {"failures/plan.toml", "[[configuration]]\nname = 'a'\nscenario = '../s.toml'\n"},
      {"hex", "1 2 3\n"},
      {"kept", "an earlier result"}};
};

TEST_F(CommandLine, AnOutputIsNeverAnInputUnderAnyName) {
  const std::string cause = "would destroy the input";
  Cases cases;
  for (const char* line : {"lemni cosim s.toml --pcap s.toml",
                           "lemni cosim s.toml --pcap link",
                           "lemni cosim link --pcap hard",
                           "lemni cosim s.toml --pcap \"$PWD/./s.toml\"",
                           "lemni cosim - --pcap s.toml < s.toml",
                           "lemni cosim s.toml >> s.toml",
                           "lemni cosim --replay kept --fst kept",
                           "lemni sim net --svg net",
                           "lemni sim sim.toml --svg net",
                           "lemni sim sim.toml --svg sim.toml",
                           "lemni run net --capture a net -- true",
                           "lemni run net --sm-log net -- true",
                           "lemni run pair --opensm '-P kept' --sm-log kept -- true",
                           "lemni run net --no-sm -- lemni cable capture a net",
                           "lemni fec sweep --code 544,514 --histogram fec-sweep.csv",
                           "lemni fec encode --code 5,3 hex hex",
                           "lemni fec encode --code 5,3 - hex < hex",
                           "lemni fec encode --code 5,3 hex - >> hex",
                           "lemni decode kept >> kept",
                           "lemni synth ib_fifo --target asic --liberty kept --out .",
                           "lemni regress failures/plan.toml --out ."}) {
    cases.emplace_back(line, cause);
  }
  expect_refused(cases);
}

TEST_F(CommandLine, TwoOutputsAreNeverOneFile) {
  Cases cases;
  for (const char* line :
       {"lemni cosim --pcap new --fst ./new", "lemni cosim --pcap dangling --fst new",
        "lemni cosim --pcap new.gtkw --fst new.fst", "lemni cosim s.toml --pcap kept >> kept",
        "lemni fec sweep --svg kept --csv kept", "lemni fec retry --svg - --csv /dev/stdout",
        "lemni run net --capture a new --capture b dangling -- true",
        "lemni run net --capture a kept --sm-log kept -- true"}) {
    cases.emplace_back(line, "named twice");
  }
  expect_refused(cases);
  expect_ends(
      2, {{"lemni run net --no-sm --capture a new -- lemni cable capture b new", "named twice"}});
  expect_ends(
      0,
      {{"lemni fec sweep --code 544,514 --histogram fec-sweep.csv --svg /dev/null --csv /dev/null",
        "RS(544,514)"}});
}

TEST_F(CommandLine, ACommandThatIsRefusedLeavesEarlierOutputsWhole) {
  expect_refused(
      {{"lemni run net --capture a kept --capture typo new -- true", "typo"},
       {"lemni run net --capture a kept --capture s:1 new -- true", "being captured"},
       {"lemni run net --sm-log kept --capture s:5 new -- true", "no cable"},
       {"lemni run net --capture a kept --opensm --help -- true", "OpenSM ended"},
       {"lemni run net --capture a kept --sm-log no/log -- true", "no/log"},
       {"lemni cosim s.toml --pcap kept --ber 1e-5", "--ber"},
       {"lemni fec sweep --svg kept --csv no/csv", "no/csv"},
       {"lemni fec sweep --svg kept --csv .", "a folder"},
       {"(yes 1 2 3 | head -n 50000; echo x) | lemni fec encode --code 5,3 - kept", "line 50001"}});
  expect_ends(127, {{"lemni run net --capture a kept -- ./absent", "absent"}});
}

TEST_F(CommandLine, AReplacedFileKeepsItsPermissionsAndItsLinks) {
  EXPECT_EQ(shell("lemni fec encode --code 5,3 hex dangling && chmod 640 new && "
                  "lemni fec encode --code 7,3 hex dangling && test -L dangling && "
                  "stat -c %a new && wc -w < new")
                .output,
            "words encoded: 1\nwords encoded: 1\n640\n7\n");
}

TEST_F(CommandLine, AWriteThatFailsIsAnError) {
  Cases cases;
  for (const char* line :
       {"lemni cosim s.toml > /dev/full", "lemni cosim s.toml --json >&-",
        "lemni cosim s.toml --pcap /dev/full", "lemni cosim opa.toml > /dev/full",
        "lemni sim sim.toml --svg /dev/full", "lemni export --list > /dev/full",
        "lemni vectors --list > /dev/full", "lemni --version > /dev/full",
        "lemni all-to-all --nodes 2 > /dev/full", "lemni fec encode --code 5,3 hex /dev/full",
        "lemni fec encode --code 5,3 hex - > /dev/full",
        "lemni fec sweep --code 544,514 --histogram fec-sweep.csv --csv /dev/full",
        "lemni run net --sm-log /dev/full -- true", "lemni run net --capture a /dev/full -- true",
        "lemni run net --no-sm -- lemni nodes > /dev/full",
        "trap '' XFSZ; ulimit -f 1; lemni cosim s.toml --pcap kept"}) {
    cases.emplace_back(line, "cannot write");
  }
  expect_refused(cases);
}

TEST_F(CommandLine, ARunThatDeliversNothingFails) {
  os::write_file(folder_ / "lost.toml",
                 "medium = 'model'\nud = 1\nloss = 0.5\nmessages = 1\noperations = 'send'");
  int failed = 0;
  for (int seed = 1; seed <= 12; ++seed) {
    const auto run = report(fmt::format("lemni 2>/dev/null cosim lost.toml --seed {}", seed));
    EXPECT_NE(run["coverage"].contains("unreliable arrivals"), !run["failures"].empty()) << seed;
    failed += run["failures"].empty() ? 0 : 1;
  }
  EXPECT_THAT(failed, testing::AllOf(testing::Gt(0), testing::Lt(12)));
  expect_ends(1, {{"lemni cosim s.toml --messages 0", "no message was delivered"},
                  {"lemni cosim opa.toml --messages 0", "no packet was delivered"}});
  expect_refused({{"lemni cosim s.toml --pcap ''", "--pcap: it is empty"},
                  {"lemni cosim --fst new --fst-cycles 0", "--fst-cycles"},
                  {"lemni export new --list", "excludes"},
                  {"lemni vectors ib_icrc --list", "excludes"}});
}

TEST_F(CommandLine, ANumberIsDecimalUnlessItSaysOtherwise) {
  EXPECT_EQ(report("lemni cosim s.toml --messages 010")["completed"], 10);
  EXPECT_EQ(report("lemni cosim s.toml --messages 0X10")["completed"], 16);
  EXPECT_EQ(report("lemni sim sim.toml --seed 09")["seed"], 9);
  EXPECT_EQ(report("lemni all-to-all --service rd --nodes 2 010")[1]["nodes"], 10);
  EXPECT_EQ(report("lemni vectors ib_icrc --cycles 010 --set BYTES=032")["parameters"]["BYTES"],
            32);
  Cases cases;
  for (const char* line :
       {"cosim --packets -1", "cosim --packets 1e3", "cosim --packets ''", "cosim --ber nan",
        "cosim --seed 18446744073709551616", "sim pair --seed -1", "sim pair --load inf",
        "all-to-all --seed -1", "all-to-all --nodes 2 -2", "fec sweep --ber 1e-4,NaN",
        "fec sweep --words 1e999", "fec sweep --seed -1", "fec retry --ber nan",
        "vectors ib_icrc --seed 99999999999999999999", "synth ib_fifo --mhz nan",
        "run pair --sm-timeout nan -- true", "run pair --roce --vlan -1 -- true",
        "regress --seeds 0x"}) {
    cases.emplace_back(std::string("lemni ") + line, "' is not a ");
  }
  expect_refused(cases);
}

TEST_F(CommandLine, AnOptionReplacesItsKeyAndIsHeldToTheSameRules) {
  EXPECT_EQ(report("lemni cosim opa.toml --messages 7")["delivered"], 7);
  EXPECT_EQ(report("lemni regress failures/plan.toml --seeds 03 --first-seed 5 --out out")["runs"],
            3);
  const auto run = report("lemni sim sim.toml --duration 40 --pattern Permutation");
  EXPECT_EQ(run["measured_us"], 30);
  EXPECT_EQ(run["pattern"], "permutation");
  expect_refused({{"lemni cosim opa.toml --ber 0.1", "--ber must be a number from 0 to 0.001"},
                  {"lemni cosim s.toml --speed sdr", "--speed is not for this kind of scenario"},
                  {"lemni cosim s.toml --netlist", "--netlist is not for"},
                  {"lemni sim pair --payload 4097", "--payload must be a whole number from 1 to"},
                  {"lemni sim pair --pattern spiral", "--pattern: 'spiral' is not one of"},
                  {"lemni sim pair --rtl typo --rtl host0", "typo"}});
}

TEST_F(CommandLine, AnAbsurdParameterIsRefusedBeforeElaboration) {
  expect_refused(
      {{"lemni export new --top ib_switch --set PORTS=640", "PORTS must be at most 63"},
       {"lemni export new --top ib_port --set LANES=4000", "LANES must be at most"},
       {"lemni export new --top ib_hca --set DYNAMIC=2", "DYNAMIC must be at most 1"},
       {"lemni export new --top ib_fifo --set WIDTH=0", "WIDTH must be at least 1"},
       {"lemni export new --top ib_fifo --set DEPTH=0x80000000", "DEPTH must be at most"},
       {"lemni synth ib_scrambler --out new --set WIDTH=1000000", "WIDTH must be at"}});
}

TEST(Ceilings, LeaveRoomForEveryDefault) {
  const std::regex parameter(R"(parameter \w+ (\w+) *= (\d+)[,\n])");
  int checked = 0;
  for (const auto& [name, path] : tb::rtl_files()) {
    const std::string text = os::read_file(path);
    for (std::sregex_iterator at(text.begin(), text.end(), parameter), end; at != end;
         ++at, ++checked) {
      EXPECT_NO_THROW(tb::refuse_absurd_values({{(*at)[1], std::stoll((*at)[2])}})) << name;
    }
  }
  EXPECT_GT(checked, 300);
}

TEST_F(CommandLine, SymbolsAreStreamedEvenFromOneLongLine) {
  const auto peak_kb = [this](int words) {
    const os::Outcome outcome =
        shell(fmt::format("mkfifo in; lemni fec encode --code 544,514 in /dev/null & exec 3> in; "
                          "yes 1a5 | head -n {} | tr '\\n' ' ' >&3; grep VmHWM /proc/$!/status; "
                          "exec 3>&-; wait; rm in",
                          514 * words));
    EXPECT_THAT(outcome.output, HasSubstr(fmt::format("words encoded: {}", words)));
    return std::stol(outcome.output.substr(outcome.output.find(':') + 1));
  };
  constexpr int kWords = 8000;  // 16 MB
  EXPECT_LT(peak_kb(kWords) - peak_kb(200), 4000);
}

}  // namespace
}  // namespace lemni
