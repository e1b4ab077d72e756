#include "lemni/fabric/topology/topology.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "lemni/common/error.hpp"
#include "lemni/common/random.hpp"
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

using test::replaced;

std::set<std::string> cables_of(const Topology& topology) {
  std::set<std::string> cables;
  for (const Cable& cable : topology.cables) {
    cables.insert(topology.name(cable.a) + " " + topology.name(cable.b) + " " +
                  to_string(cable.mode.width) + to_string(cable.mode.speed));
  }
  return cables;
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
  for (const std::string& clean : {kPlain, kRows}) {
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
    std::string text = round % 2 == 0 ? kPlain : kRows;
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
