// Debian's infiniband-diags, on a fat tree that OpenSM has brought up.
#include "lemni/link/packet.hpp"
#include "tests/run/live_fabric.hpp"
#include "tests/run/rc_stream.hpp"

namespace lemni::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Diagnostics : public testing::Test, public LiveFabric {
 public:
  // With no sweeps, nothing but the test's own packets is on the cables.
  Diagnostics() : LiveFabric("fat-tree:4") { start_opensm({"--sweep", "0"}); }
};

TEST_F(Diagnostics, IbstatAndIbstatusShowThePort) {
  EXPECT_THAT(sh("ibstat"), AllOf(HasSubstr("State: Active"), HasSubstr("Rate: 100"),
                                  HasSubstr(fmt::format("Base lid: {}\n", lid("host0"))),
                                  HasSubstr("Port GUID: 0x024c454d00000011")));
  EXPECT_THAT(sh("ibstatus"), AllOf(HasSubstr("4: ACTIVE"), HasSubstr("100 Gb/sec (4X EDR)"),
                                    HasSubstr("fe80:0000:0000:0000:024c:454d:0000:0011")));
  fabric.pull_cable(port("host0"));
  EXPECT_THAT(sh("ibstatus"), AllOf(HasSubstr("1: DOWN"), HasSubstr("2: Polling")));
}

TEST_F(Diagnostics, IblinkinfoShowsBothEndsOfEveryCable) {
  EXPECT_EQ(count_of(sh("iblinkinfo"), "4X      25.78125 Gbps Active/  LinkUp"), 2 * 48);
}

TEST_F(Diagnostics, IbrouteAndIbtracertShowTheWayThatPacketsTake) {
  const std::string table = sh("ibroute {}", lid("leaf0"));
  EXPECT_THAT(table, HasSubstr("36 valid lids"));
  const auto exit = value_of(table, fmt::format("{:#06x} 00", lid("host15")));
  const std::string trace = sh("ibtracert {} {}", lid("host0"), lid("host15"));
  EXPECT_THAT(trace, HasSubstr(fmt::format("\"leaf0\"\n[{}] -> switch", exit)));
  EXPECT_EQ(count_of(trace, "-> switch port"), 5);

  int seen = 0;
  fabric.tap({port("leaf0").node, static_cast<int>(exit)},
             [&](auto, auto, int direction) { seen += direction == 0; });
  EXPECT_EQ(send_rc(*this, "host0", "host15", {.messages = 10}), host::Status::success);
  EXPECT_EQ(seen, 10);
}

TEST_F(Diagnostics, SmpqueryReadsByLidByDirectedRouteAndByBoth) {
  EXPECT_THAT(sh("smpquery nodedesc {}", lid("core2")), HasSubstr("core2"));
  EXPECT_THAT(sh("smpquery -D nodedesc 0"), HasSubstr("host0"));
  EXPECT_THAT(sh("smpquery -D nodedesc 0,1,3,2,1"), HasSubstr("host2"));
  EXPECT_THAT(sh("smpquery -c nodedesc {} 0,2", lid("leaf7")), HasSubstr("host15"));
  EXPECT_EQ(value_of(sh("smpquery -D nodeinfo 0,1,4"), "LocalPort"), 1);
  EXPECT_EQ(value_of(sh("smpquery portinfo {}", lid("host5")), "SMLid"), lid("host0"));
  EXPECT_EQ(value_of(sh("smpquery switchinfo {}", lid("leaf1")), "LinearFdbTop"), 36);
  EXPECT_EQ(value_of(sh("smpquery pie {} 1", lid("leaf1")), "FECModeActive"), 2);
  for (const char* table : {"pkeys", "sl2vl", "vlarb", "mepi"}) {
    sh("smpquery {0} {1} 1 && smpquery {0} {2} 1", table, lid("leaf1"), lid("host5"));
  }
  sh("! smpquery -t 20 -D nodedesc 0,1,9 && ! smpquery switchinfo {}", lid("host5"));
}

TEST_F(Diagnostics, SaqueryGetsLongTablesAcrossTheFabric) {
  int segments = 0;
  fabric.tap(port("host9"), [&](auto, auto, int direction) { segments += direction; });
  const os::Outcome paths = run::run_on(server, port("host9").node, {"saquery", "-p"});
  EXPECT_EQ(count_of(paths.output, "PathRecord dump"), 36 * 36);
  EXPECT_GE(segments, 36 * 36 * 64 / 200);
  EXPECT_EQ(count_of(sh("saquery"), "NodeRecord dump"), 36);
}

TEST_F(Diagnostics, SminfoFindsTheMaster) {
  EXPECT_THAT(run::run_on(server, port("host9").node, {"sminfo"}).output,
              AllOf(HasSubstr("sm guid " + guid("host0")), HasSubstr("SMINFO_MASTER")));
  sh("! sminfo {}", lid("host9"));
}

TEST_F(Diagnostics, IbpingIsAnsweredOnlyWhileItsServerRuns) {
  EXPECT_THAT(sh("ibping -c 1 -t 20 {}", lid("host12")), HasSubstr("0 received"));
  const run::Job answers(server, port("host12").node, {"ibping", "-S"}, [](auto) {});
  sh("until ibping -c 1 -f -t 100 {} | grep '1 received'; do :; done", lid("host12"));
  EXPECT_THAT(sh("ibping -c 5 -f -t 60000 {}", lid("host12")), HasSubstr("5 received"));
}

TEST_F(Diagnostics, PerfqueryCountsWhatATapOnTheCableSees) {
  sh("perfquery -x -R {} 1", lid("leaf3"));
  std::array<std::uint64_t, 2> packets{};
  std::array<std::uint64_t, 2> words{};
  fabric.tap(port("leaf3:1"), [&](auto bytes, auto, int direction) {
    ++packets.at(direction);
    words.at(direction) += bytes.size() / 4;
  });
  EXPECT_EQ(send_rc(*this, "host1", "host6", {.messages = 50, .bytes = 10001}),
            host::Status::success);
  EXPECT_EQ(packets[0], 150);
  for (const char* option : {"", "-x"}) {
    const std::string counters = sh("perfquery {} {} 1", option, lid("leaf3"));
    EXPECT_EQ(value_of(counters, "PortXmitPkts"), packets[0]);
    EXPECT_EQ(value_of(counters, "PortRcvPkts"), packets[1]);
    EXPECT_EQ(value_of(counters, "PortXmitData"), words[0]);
    EXPECT_EQ(value_of(counters, "PortRcvData"), words[1]);
  }
  EXPECT_EQ(
      value_of(sh("perfquery -r {0} 1 >/dev/null; perfquery {0} 1", lid("leaf3")), "PortXmitData"),
      0);
}

TEST_F(Diagnostics, IbqueryerrorsCountsThePacketsThatACableDamaged) {
  EXPECT_THAT(sh("ibqueryerrors"), HasSubstr("0 bad nodes"));
  // What host1 sent and the switch did not pass on to host0 was lost on host1's cable.
  int lost = 0;
  fabric.tap(port("host1"), [&](auto, auto, int direction) { lost += direction == 0; });
  fabric.tap(port("host0"), [&](auto, auto, int direction) { lost -= direction; });
  fabric.set_error_rate(port("host1"), 4e-4);
  EXPECT_EQ(send_rc(*this, "host1", "host0", {.messages = 300, .timeout = 5}),
            host::Status::success);
  fabric.set_error_rate(port("host1"), 0);
  fabric.tap(port("host0"), {});
  fabric.tap(port("host1"), {});
  ASSERT_GT(lost, 0);

  EXPECT_THAT(sh("! ibqueryerrors"), HasSubstr(fmt::format("port 2: [PortRcvErrors == {} ", lost)));
  EXPECT_EQ(value_of(sh("perfquery -E {} 2", lid("leaf0")), "PortLocalPhysicalErrors"), lost);
  const std::string fec = sh("perfquery -T {} 2", lid("leaf0"));
  EXPECT_GE(value_of(fec, "PortFECUncorrectableBlockCtr"), lost);
  EXPECT_GT(value_of(fec, "PortFECCorrectedSymbolCtr"), 1000);
  EXPECT_THAT(sh("ibqueryerrors -k >/dev/null; ibqueryerrors"), HasSubstr("0 bad nodes"));
}

TEST_F(Diagnostics, IbportstateDisablesAPortAndChangesItsSpeed) {
  const auto link = [&] { return sh("iblinkinfo -l | grep 'leaf5\" *[0-9]* *2\\[  \\] =='"); };
  sweep_after([&] { sh("ibportstate {} 2 disable", lid("leaf5")); });
  EXPECT_THAT(link(), HasSubstr("Down/Disabled"));
  sh("ibportstate {} 2 width 1 espeed 1", lid("leaf5"));
  sweep_after([&] { sh("ibportstate {} 2 enable", lid("leaf5")); });
  EXPECT_THAT(link(), ContainsRegex("1X +14.0625 Gbps Active"));
  EXPECT_EQ(value_of(sh("perfquery {}", lid("host11")), "LinkDownedCounter"), 1);
}

TEST_F(Diagnostics, APortAnswersBeforeItResetsTheLinkThatTheAnswerNeeds) {
  EXPECT_THAT(sh("ibportstate {} 1 reset", lid("host7")), HasSubstr("After PortInfo set"));
  EXPECT_TRUE(wait_for([&] {
    return opensm->sweeps() > 1 && subnet.state(port("host7")) == link::PortState::active;
  }));
}

TEST_F(Diagnostics, TsharkReadsTheCapturedMads) {
  const std::string path = server.folder() / "link.pcap";
  server.captures().start(port("host0"), path);
  sh("smpquery -D nodeinfo 0,1,3; perfquery {}", lid("host3"));
  run::run_on(server, port("host9").node, {"saquery", "-s"});
  server.captures().stop(port("leaf0:1"));
  const auto fields = [&](const std::string& name) {
    return os::run({"tshark", "-r", path, "-Tfields", "-e", "infiniband." + name}).output;
  };
  EXPECT_THAT(fields("nodeinfo.nodeguid"), HasSubstr(guid("spine0").substr(2)));
  EXPECT_THAT(fields("rmpp.rmpptype"), HasSubstr("0x01\n0x02\n"));  // data, then its ACK
  EXPECT_THAT(os::run({"tshark", "-r", path}).output,
              AllOf(HasSubstr("SubnGetResp(NodeInfo)"), HasSubstr("PERF (PortCounters)"),
                    testing::Not(HasSubstr("Malformed"))));
}

}  // namespace
}  // namespace lemni::test
