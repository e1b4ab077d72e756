#include "lemni/fabric/topology/topology.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
#include "lemni/common/text_file.hpp"
#include "support/environment.hpp"
#include "tests/support/text.hpp"

namespace lemni::fabric {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kPlain = R"(# Initiated from node 0000000000000200 port 0000000000000202

vendid=0x2c9
devid=0xcb20
sysimgguid=0x10
switchguid=0x11(12)
Switch	8 "S-0000000000000011"		# "rack 1: "top"" enhanced port 0 lid 1 lmc 0
[1]	"H-0000000000000100"[1](101) 		# "alder HCA-1" lid 2 4xFDR
[5][ext 2]	"H-0000000000000200"[2](202) 		# "birch HCA-1" lid 3 1xSDR

caguid=0x100
Ca	1 "H-0000000000000100"		# "alder HCA-1"
[1](101) 	"S-0000000000000011"[1]		# lid 2 lmc 0 "rack 1" lid 1 4xFDR

caguid=0x200
Ca	2 "H-0000000000000200"		# "birch HCA-1"
[2](202) 	"S-0000000000000011"[5][ext 2]		# lid 3 lmc 0 "rack 1" lid 1 1xSDR
)";

const std::string kRows = R"(DR path slid 0; dlid 0; 0 -> new Switch {0000000000000011} portnum 0
SW     1  3 0x0000000000000011 4x SDR                                    'top'
SW     1  2 0x0000000000000011 4x QDR - CA     3  2 0x0000000000000202 ( 'top' - 'birch HCA-1' )
SW     1  1 0x0000000000000011 4x DDR - CA     2  1 0x0000000000000101 ( 'top' - 'alder's' )
CA     3  2 0x0000000000000202 4x QDR - SW     1  2 0x0000000000000011 ( 'birch HCA-1' - 'top' )
CA     2  1 0x0000000000000101 4x DDR - SW     1  1 0x0000000000000011 ( 'alder's' - 'top' )
)";

const std::string kLinks = R"x(CA: birch HCA-1:
      0x0000000000000202      3    2[  ] ==( 1X           2.5 Gbps Active/  LinkUp)==>       1    5[ 2] "rack 1: "top"" ( Could be 4X )
Switch: 0x0000000000000012 rack 1: "top":
           1    1[  ] ==( 4X 10.0 Gbps (FDR10) Active/  LinkUp) (HOQ:16 VL_Stall:7)==>       2    1[  ] "alder (a) #1" ( )
           1    2[  ] ==(                Down/ Polling)==>             [  ] "" ( )
           1    5[ 2] ==( 1X           2.5 Gbps Active/  LinkUp)==>       3    2[  ] "birch HCA-1" ( Could be 4X )
           1    6[  ] ==( 4X      25.78125 Gbps Initialize/  LinkUp)==>      "Port not available"
CA: alder (a) #1:
      0x0000000000000101      2    1[  ] ==( 4X 10.0 Gbps (FDR10) Active/  LinkUp)==>       1    1[  ] "rack 1: "top"" ( )
)x";

const std::string kLinkLines =
    R"x(0x0000000000000202 "                   birch HCA-1"      0    2[  ] ==( 2X        53.125 Gbps Active/  LinkUp)==>  0x0000000000000012      0    5[  ] "top" ( )
0x0000000000000012 "                           top"      0    1[  ] ==( 4X        106.25 Gbps Active/  LinkUp)==>  0x0000000000000101      0    1[  ] "alder" ( )
0x0000000000000012 "                           top"      0    5[  ] ==( 2X        53.125 Gbps Active/  LinkUp)==>  0x0000000000000202      0    2[  ] "birch HCA-1" ( )
0x0000000000000012 "                           top"      0    6[  ] ==(                Down/ Polling)==>             [  ] "" ( )
0x0000000000000101 "                         alder"      0    1[  ] ==( 4X        106.25 Gbps Active/  LinkUp)==>  0x0000000000000012      0    1[  ] "top" ( )
)x";

using test::replaced;

std::set<std::string> cables_of(const Topology& topology) {
  std::set<std::string> cables;
  for (const Cable& cable : topology.cables) {
    cables.insert(topology.name(cable.a) + " " + topology.name(cable.b) + " " +
                  to_string(cable.mode.width) + to_string(cable.mode.speed));
  }
  return cables;
}

std::set<std::string> cables_in(const std::string& text) {
  return cables_of(parse_ibnetdiscover(text, "f"));
}

/// As a terminal breaks lines, or as a mail program does.
std::string wrapped(const std::string& text, std::size_t width, bool at_blanks) {
  std::string result;
  for (std::string_view line : split_lines(text)) {
    while (line.size() > width) {
      const std::size_t end = at_blanks ? line.rfind(' ', width) : width;
      result += std::string(line.substr(0, end)) + "\n";
      line.remove_prefix(end + at_blanks);
    }
    result += std::string(line) + "\n";
  }
  return result;
}

int switches_of(const Topology& topology) {
  return static_cast<int>(std::ranges::count_if(topology.nodes, &Node::is_switch));
}

TEST(Ibnetdiscover, ThePlainFormGivesIdentitiesCablesAndRates) {
  const Topology topology = parse_ibnetdiscover(kPlain, "f");
  EXPECT_THAT(cables_of(topology), testing::ElementsAre("rack 1: \"top\":1 alder HCA-1:1 4xFDR",
                                                        "rack 1: \"top\":5 birch HCA-1:2 1xSDR"));
  const Node& top = topology.nodes[0];
  EXPECT_EQ(std::tuple(top.guid, top.system_guid, top.port_guids[8], top.vendor_id, top.device_id),
            std::tuple(0x11, 0x10, 0x12, 0x2c9, 0xcb20));
  EXPECT_EQ(topology.nodes[2].port_guids[2], 0x202);
  EXPECT_EQ(topology.home, (Endpoint{2, 2}));
}

TEST(Ibnetdiscover, TheFormWithARowForEachPortKeepsUnpluggedPorts) {
  const Topology topology = parse_ibnetdiscover(kRows, "f");
  EXPECT_THAT(cables_of(topology),
              testing::ElementsAre("top:1 alder's:1 4xDDR", "top:2 birch HCA-1:2 4xQDR"));
  EXPECT_EQ(topology.nodes[0].ports(), 3);
}

TEST(Ibnetdiscover, HowTheFileWasSavedMakesNoDifference) {
  const os::ScratchFolder folder;
  for (const std::string& clean : {kPlain, kRows, kLinks, kLinkLines}) {
    for (const std::string& saved :
         {"\xef\xbb\xbf" + clean, replaced(clean, "\n", "\r\n"), replaced(clean, "\n", "\r"),
          replaced(clean, "\n", " \n\n  "), replaced(clean, "\t", "    "),
          "[root@login ~]# ibnetdiscover\nSwitch map of hall 2\n" + clean,
          replaced(replaced(replaced(clean, "Switch", "SWITCH"), "xFDR", "Xfdr"), "CA  ", "ca  "),
          clean + "ibwarn: [7] mad_rpc: failed"}) {
      os::write_file(folder / "saved", saved);
      EXPECT_EQ(cables_of(load_topology(folder / "saved")),
                cables_of(parse_ibnetdiscover(clean, "f")))
          << saved;
    }
  }
}

TEST(TerminalLog, PromptsColoursWarningsAndOtherCommandsMakeNoDifference) {
  for (const std::string& clean : {kPlain, kRows, kLinks, kLinkLines}) {
    for (const std::string& log :
         {"admin> ibnetdiscover\n" + clean + "admin> ", clean + "logout\nConnection closed.\n",
          "\x1b]0;me@login\a\x1b[01;32mme@login\x1b[0m:~$ ibx\b \bnet\r\n\x1b[?2004l\r" +
              replaced(clean, "\n", "\x1b[K\r\r\n") +
              "\x1b[?2004h[root@login ~]# ibstat\nCA 'mlx5_0'\n\tNode GUID: 0x2c9\n[1]+  Done\n",
          replaced(clean, "\n",
                   "\nsrc/query_smp.c:197; umad (DR path slid 0; dlid 0; 0,1) bad status 110\n"),
          replaced(clean, "\n", "\n --More-- \r          \r"), replaced(clean, "\t", ""),
          replaced(clean, " ", "\xc2\xa0")}) {
      EXPECT_EQ(cables_in(log), cables_in(clean)) << log;
    }
  }
}

TEST(TerminalLog, WrappedLinesAreJoinedAtAnyWidth) {
  for (const std::string& clean : {replaced(kPlain, "\t", "        "), kRows, kLinks, kLinkLines}) {
    for (std::size_t width = 72; width < 170; ++width) {
      for (const bool at_blanks : {false, true}) {
        const std::string log = wrapped(clean, width, at_blanks) + "admin> ";
        std::set<std::string> cables;
        EXPECT_NO_THROW(cables = cables_in(log));
        ASSERT_EQ(cables, cables_in(clean)) << width << "\n" << log;
      }
    }
  }
}

TEST(TerminalLog, ALineThatIsLostCutOrDamagedNeverGivesOtherCables) {
  const auto ends_of = [](const std::string& text) {
    std::set<std::tuple<int, int, phy::Speed, phy::Width>> ends;
    for (const Cable& cable : parse_ibnetdiscover(text, "f").cables) {
      ends.insert({std::min(cable.a.port, cable.b.port), std::max(cable.a.port, cable.b.port),
                   cable.mode.speed, cable.mode.width});
    }
    return ends;
  };
  for (const std::string& clean : {kPlain, kRows, kLinks, kLinkLines}) {
    for (std::size_t at = 0; at < clean.size(); ++at) {
      for (const std::string& text :
           {clean.substr(0, at), clean.substr(0, at) + clean.substr(clean.find('\n', at)),
            clean.substr(0, clean.rfind('\n', at) + 1) + clean.substr(at)}) {
        try {
          ASSERT_EQ(ends_of(text), ends_of(clean)) << text;
        } catch (const InputError& error) {
          ASSERT_THAT(error.what(), testing::StartsWith("f:"));
        }
      }
    }
  }
  EXPECT_THROW(cables_in(kPlain.substr(0, kPlain.rfind(" 1\" lid"))), InputError);
}

TEST(Iblinkinfo, BothLayoutsGiveNodesCablesAndRates) {
  const Topology topology = parse_ibnetdiscover(kLinks, "f");
  EXPECT_THAT(cables_of(topology),
              testing::ElementsAre("birch HCA-1:2 rack 1: \"top\":5 1xSDR",
                                   "rack 1: \"top\":1 alder (a) #1:1 4xFDR10"));
  EXPECT_EQ(std::tuple(topology.nodes[1].guid, topology.nodes[1].ports(),
                       topology.nodes[0].port_guids[2]),
            std::tuple(0x12, 6, 0x202));
  EXPECT_EQ(topology.home, (Endpoint{2, 1}));
  EXPECT_THAT(cables_in(kLinkLines),
              testing::ElementsAre("birch HCA-1:2 top:5 2xHDR", "top:1 alder:1 4xNDR"));
  EXPECT_EQ(switches_of(parse_ibnetdiscover(kLinkLines, "f")), 1);
}

TEST(Iblinkinfo, AListingOfSwitchesAloneGivesTheirAdaptersButNoLostSwitch) {
  const std::size_t start = kLinks.find("Switch:");
  const std::string alone = kLinks.substr(start, kLinks.find("CA: alder") - start);
  EXPECT_EQ(parse_ibnetdiscover(alone, "f").adapter_ports().size(), 2);
  EXPECT_THAT([&] { cables_in(replaced(alone, "3    2[", "3   17[")); },
              ThrowsMessage<InputError>(HasSubstr("cut short")));
}

TEST(Ibsim, OptionsGiveTheBestRateThatBothEndsHaveEnabled) {
  const auto rate = [](const std::string& before, const std::string& near, const std::string& far) {
    const phy::Mode mode = parse_ibnetdiscover(before + "\nSwitch 4 \"edge\"\n[1] \"a\"" + near +
                                                   "\nHca 1 \"a\"\n[1] \"edge\"[1] " + far,
                                               "f")
                               .cables.at(0)
                               .mode;
    return to_string(mode.width) + to_string(mode.speed);
  };
  EXPECT_EQ(rate("", "", ""), "4xEDR");
  EXPECT_EQ(rate("", "[1] w=1", ""), "1xEDR");
  EXPECT_EQ(rate("", "[1] w=11 s=7", "w=0x3 s=3 # slow"), "4xDDR");
  EXPECT_EQ(rate("", "[1] w=16 e=7", "e=15"), "2xHDR");
  EXPECT_EQ(rate("", "[1] 4xDDR", ""), "4xDDR");
  EXPECT_EQ(rate("width=8\nspeed=4", "[1]", ""), "12xQDR");
  for (const char* wrong : {"[1] w=32", "[1] w=0", "[1] w=2", "[1] w=", "[1] s=1x", "[1] fast"}) {
    EXPECT_THROW(rate("", wrong, "w=1"), InputError) << wrong;
  }
  EXPECT_THAT([&] { rate("include \"more\"", "", ""); },
              ThrowsMessage<InputError>(HasSubstr("are not read")));
}

TEST(Ibnetdiscover, AGuidInANameIsKeptAndNoneThatIsMadeUpRepeatsIt) {
  const Topology topology = parse_ibnetdiscover(R"(Switch 4 "S-024c454d80000002"
[1] "H-024c454d80000001"[1](24c454d80000003)
[2] "H-1"[1]
Ca 2 "H-024c454d80000001"
Ca 1 "H-1" # no description)",
                                                "f");
  EXPECT_EQ(topology.nodes[0].guid, 0x024c454d80000002);
  EXPECT_EQ(topology.nodes[1].guid, 0x024c454d80000001);
  EXPECT_EQ(topology.nodes[1].port_guids[2], 0x024c454d80000004);
  EXPECT_EQ(topology.nodes[2].guid, 0x024c454d80000005);
  EXPECT_EQ(topology.nodes[2].description, "H-1");
}

TEST(Ibnetdiscover, WhatEachToolPrintsInsideARunGivesTheSameFabric) {
  const os::ScratchFolder folder;
  os::write_file(folder / "net",
                 "Switch 4 \"it's #1\"\n[1] \"alder\"[1] # 1xDDR\n[3] \"birch\"[2] # 2xHDR\nCa 2 "
                 "\"alder\"\nCa 2 \"birch\"\n");
  ASSERT_EQ(
      test::run_lemni({"run", folder / "net", "--", "sh", "-c",
                       R"(cd "$0"; ibnetdiscover >0; ibnetdiscover -p >1; ibnetdiscover -fg >2;
                                iblinkinfo >3; iblinkinfo -lp >4; iblinkinfo --switches-only >5)",
                       folder.path()})
          .status,
      0);
  const auto unordered = [](Topology topology) {
    for (Cable& cable : topology.cables) {
      if (topology.nodes[cable.b.node].is_switch()) std::swap(cable.a, cable.b);
    }
    return cables_of(topology);
  };
  for (const char* file : {"0", "1", "2", "3", "4", "5"}) {
    EXPECT_EQ(unordered(load_topology(folder / file)), cables_of(load_topology(folder / "net")))
        << file;
  }
}

TEST(Ibnetdiscover, ABrokenFileGetsFileLineAndCause) {
  const struct {
    std::string text;
    const char* place;
    const char* cause;
  } cases[] = {
      {"", "f:1:", "no nodes"},
      {kPlain.substr(0, kPlain.find("caguid=0x200")), "f:9:", "cut short"},
      {replaced(kPlain, "[5][ext 2]\t\"H", "[9]\t\"H"), "f:9:", "has no port 9"},
      {replaced(kPlain, "11\"[5]", "11\"[1]"), "f:17:", "from line 9"},
      {replaced(kPlain, "Switch\t8", "Switch\t800"), "f:7:", "up to 254"},
      {replaced(kPlain, "1xSDR", "1xZDR"), "f:9:", "not a speed"},
      {replaced(kPlain, "caguid=0x200", "caguid=0x100"), "f:16:", "also used"},
      {replaced(kPlain, "caguid=0x200", "colour=red"), "f:15:", "'colour=red'"},
      {replaced(kPlain, "[2](202) \t\"S", "[2](203) \t\"S"), "f:17:", "0x202 earlier"},
      {kPlain + "Ca 1 \"H-0000000000000100\"", "f:18:", "already defined on line 12"},
      {kPlain + "Ca 1 \"cedar\"", "f:18:", "no path of cables"},
      {replaced(kRows, "- CA     3", "- XX     3"), "f:3:", "SW, CA or RT"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_ibnetdiscover(each.text, "f"); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(each.place), HasSubstr(each.cause))));
  }
}

TEST(Ibnetdiscover, ADamagedFileIsRefusedOrGivesCablesBetweenPortsThatExist) {
  Random random(1);
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string text = std::array{kPlain, kRows, kLinks, kLinkLines}[round % 4];
    text.replace(random.below(text.size()), random.below(3), random.below(2),
                 "019[]()\"'# \nx"[random.below(13)]);
    try {
      const Topology topology = parse_ibnetdiscover(text, "f");
      for (const Cable& cable : topology.cables) {
        for (const Endpoint end : {cable.a, cable.b}) {
          ASSERT_THAT(end.port,
                      AllOf(testing::Ge(1), testing::Le(topology.nodes.at(end.node).ports())));
        }
      }
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Ibnetdiscover, RealClustersHaveTheSizesThatTheirOwnersGive) {
  REQUIRE_OUTSIDE_DATA();
  const Topology ndr = load_topology(test::outside_data("topologies/ndr-582.ibnetdiscover"));
  EXPECT_EQ(switches_of(ndr), 40);
  EXPECT_EQ(ndr.adapter_ports().size(), 582);
  EXPECT_EQ(ndr.cables.size(), 2228 / 2);
  EXPECT_EQ(ndr.nodes[ndr.home.node].guid, 0xe09d730300156ff6);
  const Topology qdr = load_topology(test::outside_data("topologies/qdr-avakas.ibnetdiscover-p"));
  EXPECT_EQ(switches_of(qdr), 25);
  EXPECT_EQ(qdr.adapter_ports().size(), 281);
}

TEST(Shapes, EachHasItsCountsAndUsesNoPortTwice) {
  for (const auto& [shape, hosts, switches, cables] : {std::tuple{"pair", 2, 0, 1},
                                                       {"star:5", 5, 1, 5},
                                                       {"fat-tree:4", 16, 20, 48},
                                                       {"Fat_Tree: 24", 3456, 720, 10368},
                                                       {"torus:4x3x2", 24, 24, 24 + 24 + 24 + 12},
                                                       {"torus:5", 5, 5, 10},
                                                       {"dragonfly+:3x2x4", 24, 12, 24 + 12 + 6}}) {
    const Topology topology = make_shape(shape);
    std::set<Endpoint> ends;
    for (const Cable& cable : topology.cables) ends.insert({cable.a, cable.b});
    for (const Endpoint end : ends) ASSERT_LE(end.port, topology.nodes[end.node].ports()) << shape;
    EXPECT_EQ(topology.adapter_ports().size(), hosts) << shape;
    EXPECT_EQ(switches_of(topology), switches) << shape;
    EXPECT_EQ(ends.size(), 2 * cables) << shape;
  }
}

TEST(Shapes, AWrongOneIsRefusedWithItsCause) {
  for (const auto& each : {std::pair{"fat-tree:5", "even"},
                           {"fat-tree:58", "49151 LIDs"},
                           {"fat-tree", "as in fat-tree:4"},
                           {"torus:4x0", "must be 1 to"},
                           {"torus:2x2x2x2", "as in torus"},
                           {"torus:40000x40000x40000", "49151 LIDs"},
                           {"star:255", "the most is 254"},
                           {"mesh:4", "neither a file nor a shape"}}) {
    EXPECT_THAT([&] { load_topology(each.first); },
                ThrowsMessage<InputError>(HasSubstr(each.second)));
  }
}

TEST(Topology, ANodeIsFoundByDescriptionHostNameOrGuid) {
  Topology topology = parse_ibnetdiscover(kPlain, "f");
  for (const char* name :
       {"birch HCA-1", "BIRCH", "0x200", "0x202", "H-0000000000000200", "birch:2"}) {
    EXPECT_EQ(topology.find_endpoint(name), (Endpoint{2, 2})) << name;
  }
  EXPECT_EQ(topology.find_endpoint("rack 1: \"top\":7"), (Endpoint{0, 7}));
  EXPECT_THAT([&] { (void)topology.find_endpoint("birch:3"); },
              ThrowsMessage<InputError>(HasSubstr("has no port 3")));
  topology.nodes[1].description = "birch HCA-2";
  EXPECT_THAT([&] { (void)topology.find("birch"); },
              ThrowsMessage<InputError>(HasSubstr("2 nodes are called")));
}

}  // namespace
}  // namespace lemni::fabric
