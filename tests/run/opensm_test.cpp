// The real OpenSM brings fabrics up, and ibnetdiscover finds what went in.
#include <algorithm>
#include <regex>

#include "lemni/common/text_file.hpp"
#include "tests/run/live_fabric.hpp"

namespace lemni::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kErrorLevel = " 0x01 -> ";
const std::string kNdr = "topologies/ndr-582.ibnetdiscover";
const std::string kQdr = "topologies/qdr-avakas.ibnetdiscover-p";

void expect_routed_by(LiveFabric& live, const std::string& engine,
                      std::vector<std::string> options = {}) {
  options.insert(options.end(), {"-R", engine});
  live.start_opensm(options);
  EXPECT_THAT(live.opensm->log(), HasSubstr(engine + " tables configured on all switches"));
  EXPECT_THAT(live.opensm->log(), Not(HasSubstr(kErrorLevel)));
  EXPECT_EQ(live.opensm->sweeps(), 1);
  // It asks every node by its LID.
  EXPECT_THAT(
      live.sh("ibqueryerrors --skip-sl"),
      HasSubstr(fmt::format("{} nodes checked, 0 bad", live.fabric.topology().nodes.size())));
}

class Engine : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(OpenSm, Engine, testing::Values("minhop", "updn", "ftree", "dfsssp"),
                         [](const auto& each) { return each.param; });

TEST_P(Engine, RoutesAFatTreeWithoutAnError) {
  LiveFabric live("fat-tree:4");
  expect_routed_by(live, GetParam());
}

TEST_P(Engine, RoutesTheRealQdrClusterWithoutAnError) {
  REQUIRE_OUTSIDE_DATA();
  LiveFabric live(outside_data(kQdr));
  expect_routed_by(live, GetParam());
}

TEST_P(Engine, RoutesTheRealNdrClusterWithoutAnError) {
  REQUIRE_OUTSIDE_DATA();
  LiveFabric live(outside_data(kNdr));
  // Each spine has an aggregation node, so ftree must be told which are roots and which are hosts.
  std::string roots;
  std::string hosts;
  for (const fabric::Node& node : live.fabric.topology().nodes) {
    if (count_of(node.description, "SPINE") != 0) roots += fmt::format("{:#x}\n", node.guid);
    if (!node.is_switch() && count_of(node.description, "Aggregation") == 0) {
      hosts += fmt::format("{:#x}\n", node.port_guids[1]);
    }
  }
  const std::vector<std::string> hints{"-a", live.file("roots", roots), "-u",
                                       live.file("hosts", hosts)};
  expect_routed_by(live, GetParam(), GetParam() == "ftree" ? hints : std::vector<std::string>{});
}

TEST(OpenSm, TheCheckOfItsLogSeesAnEngineFail) {
  LiveFabric live("torus:3x3");
  live.start_opensm({"-R", "ftree"});
  EXPECT_THAT(live.opensm->log(), HasSubstr(kErrorLevel));
}

TEST(OpenSm, BringsUpEveryShape) {
  for (const char* shape : {"pair", "star:40", "torus:3x3x2", "dragonfly+:3x2x2"}) {
    LiveFabric live(shape);
    live.start_opensm({"--lmc", "2", "-Q"});
    EXPECT_THAT(live.opensm->log(), Not(HasSubstr(kErrorLevel))) << shape;
    EXPECT_THAT(live.sh("smpquery nodedesc {}", live.lid("host1") + 3), HasSubstr("host1"));
    EXPECT_THAT(live.sh("perfquery {}", live.lid("host1") + 3), HasSubstr("PortXmitData"));
  }
}

TEST(OpenSm, RunsOnASwitch) {
  LiveFabric live("fat-tree:4");
  live.opensm.emplace(live.server, run::OpenSmOptions{.port = live.port("core1")}).wait_until_up();
  EXPECT_THAT(live.opensm->log(), Not(HasSubstr(kErrorLevel)));
  EXPECT_EQ(count_of(live.sh("saquery"), "NodeRecord dump"), 36);
}

TEST(OpenSm, ManagesARouterAnFdr10LinkAndBothPortsOfAnAdapter) {
  const os::ScratchFolder folder;
  os::write_file(folder / "mixed", R"(
devid=0xc738
Switch 4 "S-0000000000000010" # "hub"
[1] "H-0000000000000020"[1](21) # 4xFDR10
[2] "H-0000000000000020"[2](22) # 1xSDR
[3] "R-0000000000000030"[1](31) # 2xHDR

devid=0x1003
Ca 2 "H-0000000000000020" # "twin"
[1](21) "S-0000000000000010"[1] # 4xFDR10
[2](22) "S-0000000000000010"[2] # 1xSDR

Rt 2 "R-0000000000000030" # "gate"
[1](31) "S-0000000000000010"[3] # 2xHDR
)");
  LiveFabric live(folder / "mixed");
  live.start_opensm({"-Q"});
  EXPECT_THAT(live.opensm->log(), Not(HasSubstr(kErrorLevel)));
  EXPECT_THAT(live.sh("ibnetdiscover -P 2"),
              testing::AllOf(HasSubstr("4xFDR10"), HasSubstr("1xSDR"), HasSubstr("2xHDR")));
  EXPECT_THAT(live.sh("ibstatus"), testing::ContainsRegex("4X FDR10.*2.5 Gb/sec"));
  EXPECT_GT(value_of(live.sh("perfquery -P 2 {}", live.lid("gate:1")), "PortRcvPkts"), 0);
}

/// The lines that start as `start` says, without what differs from one bring-up to the next.
std::vector<std::string> lines_of(const std::string& text, const char* start, const char* varying) {
  const std::regex wanted(start);
  const std::regex dropped(varying);
  std::vector<std::string> lines;
  for (const std::string_view view : split_lines(text)) {
    const std::string line(view);
    if (std::regex_search(line, wanted, std::regex_constants::match_continuous)) {
      lines.push_back(std::regex_replace(line, dropped, "$1"));
    }
  }
  std::ranges::sort(lines);
  return lines;
}

TEST(Ibnetdiscover, GivesBackThePlainFile) {
  REQUIRE_OUTSIDE_DATA();
  LiveFabric live(outside_data(kNdr));
  const auto lines = [](const std::string& text) {
    return lines_of(text, "[^#]|# Initiated", "()(lid \\d+|enhanced|base)");
  };
  const auto original = lines(os::read_file(outside_data(kNdr)));
  ASSERT_GT(original.size(), 5000);
  EXPECT_EQ(lines(live.sh("ibnetdiscover")), original);
}

TEST(Ibnetdiscover, GivesBackTheListOfPorts) {
  REQUIRE_OUTSIDE_DATA();
  LiveFabric live(outside_data(kQdr));
  // A port with no cable keeps the speed and width of its last link, which the file cannot know.
  const auto lines = [](const std::string& text) {
    return lines_of(text, "SW|CA", "(SW|CA) +\\d+|\\dx \\S+ {2,}");
  };
  const auto original = lines(os::read_file(outside_data(kQdr)));
  ASSERT_EQ(original.size(), 1181);
  EXPECT_EQ(lines(live.sh("ibnetdiscover -p")), original);
}

TEST(LongOpenSm, PassesItsOwnTestProgram) {
  LiveFabric live("fat-tree:4");
  live.start_opensm();
  EXPECT_THAT(live.sh("cd $LEMNI_RUN && osmtest -f c -l log && osmtest -f a -l log"),
              HasSubstr("\"All Validations\" PASS"));
}

}  // namespace
}  // namespace lemni::test
