// The congestion control agent under ibccconfig, ibccquery and OpenSM, and what it sets in motion.
#include "lemni/switch/registers.hpp"
#include "lemni/transport/congestion_registers.hpp"
#include "tb/tools/sim/incast.hpp"
#include "tests/run/live_fabric.hpp"

namespace lemni::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// The parameter is true if the switch, the receiver and one sender are RTL.
class CongestionAgent : public testing::TestWithParam<bool> {
 protected:
  static constexpr int kSwitch = 5;

  CongestionAgent() { live.start_opensm({"--sweep", "0"}); }

  std::string get(const char* attribute, unsigned lid, const char* more = "") {
    return live.sh("ibccquery {} {} {}", attribute, lid, more);
  }
  std::uint32_t of_port(const switching::Register& which, int port) {
    return live.fabric.switch_registers(kSwitch).read(which.at(port));
  }

  LiveFabric live{"star:5", GetParam() ? std::vector{kSwitch, 1, 2} : std::vector<int>{}};
  unsigned hub = 0, host = 0;
  void SetUp() override {
    hub = live.lid("switch0");
    host = live.lid("host1");
  }
};
INSTANTIATE_TEST_SUITE_P(Model, CongestionAgent, testing::Values(false));
INSTANTIATE_TEST_SUITE_P(Long, CongestionAgent, testing::Values(true));

TEST_P(CongestionAgent, DescribesItself) {
  for (const unsigned lid : {hub, host}) {
    EXPECT_EQ(value_of(get("ClassPortInfo", lid), "ClassVersion"), 2);
    EXPECT_EQ(value_of(get("CongestionInfo", lid), "ControlTableCap"), lid == host ? 4 : 0);
    const std::uint64_t before = live.fabric.now() / 1'024'000;
    const std::uint64_t stamp = value_of(get("Timestamp", lid), "Timestamp:.");
    EXPECT_GE(stamp, before);
    EXPECT_LE(stamp, live.fabric.now() / 1'024'000);
  }
  live.sh("! ibccquery SwitchCongestionSetting {}", host);
  live.sh("! ibccquery CACongestionSetting {}", hub);
}

TEST_P(CongestionAgent, SetsASwitchAndEachOfItsPorts) {
  using switching::reg;
  live.sh("ibccconfig SwitchCongestionSetting {} 0x1f 0x0a 0 0xc 8 0 0:0 300", hub);
  live.sh("ibccconfig SwitchCongestionSetting {} 0x10 0 0 0x1 1 0 0:0 301", hub);
  live.sh("ibccconfig SwitchPortCongestionSetting {} 2 1 0 5 6 7", hub);
  live.sh("! ibccconfig SwitchCongestionSetting {} 0x1f 0 0 1 1 9 0:0 1", hub);
  const std::string whole = get("SwitchCongestionSetting", hub);
  EXPECT_THAT(whole, ContainsRegex("Victim_Mask:\\.*0{63}a\n"));
  EXPECT_EQ(value_of(whole, "Threshold"), 12);
  EXPECT_EQ(value_of(whole, "Packet_Size"), 8);
  EXPECT_EQ(value_of(whole, "Marking_Rate"), 301);
  EXPECT_EQ(value_of(get("SwitchPortCongestionSetting", hub, "2"), "Marking_Rate"), 7);
  for (int port = 1; port <= 5; ++port) {
    EXPECT_EQ(of_port(reg("marking_threshold"), port), port == 2 ? 5 : 12);
    EXPECT_EQ(of_port(reg("marking_blocks"), port), port == 2 ? 6 : 8);
    EXPECT_EQ(of_port(reg("marking_rate"), port), port == 2 ? 7 : 301);
    EXPECT_EQ(of_port(reg("marks_victims"), port), port == 1 || port == 3);
  }
}

TEST_P(CongestionAgent, SetsAnAdapter) {
  live.sh("ibccconfig CACongestionSetting {} 0 0x1 150 2 9 1", host);
  live.sh("ibccconfig CACongestionSetting {} 0 0x2 75 3 0 0", host);
  live.sh("! ibccconfig CACongestionSetting {} 1 0x1 1 1 1 1", host);
  live.sh("ibccconfig CongestionControlTable {} 2 0 0:0 1:77 3:16383", host);
  const std::string setting = get("CACongestionSetting", host);
  EXPECT_EQ(value_of(setting, "Control_Map"), 3);
  EXPECT_EQ(value_of(setting, "CCTI_Timer"), 150);
  EXPECT_EQ(value_of(setting, "Trigger_Threshold"), 9);
  EXPECT_THAT(setting, ContainsRegex("CCTI_Timer:\\.*75\nCCTI_Increase:\\.*3\n"));
  EXPECT_THAT(get("CongestionControlTable", host),
              ContainsRegex("CCT_Shift:\\.*3\nCCT_Multiplier:\\.*16383\n"));
  EXPECT_EQ(transport::read_congestion(live.subnet.transport(live.port("host1"))),
            (transport::CongestionSettings{
                .reaction = transport::Reaction::table, .notifies = true, .ccti_limit = 2}));
}

TEST_P(CongestionAgent, ItsKeyGuardsSetsAndThenGets) {
  live.sh("ibccconfig CongestionKeyInfo {} 0x1234 0 0 0", host);
  live.sh("! ibccconfig -t 20 CACongestionSetting {} 0 1 5 5 5 5", host);
  EXPECT_EQ(value_of(get("CACongestionSetting", host), "CCTI_Timer"), 0);
  EXPECT_GT(value_of(get("CongestionKeyInfo", host), "CC_KeyViolations"), 0);
  live.sh("ibccconfig -c 0x1234 CongestionKeyInfo {} 0x1234 1 0 0", host);
  live.sh("! ibccquery -t 20 CongestionKeyInfo {}", host);
  EXPECT_EQ(value_of(live.sh("ibccquery -c 0x1234 CK {}", host), "CC_KeyProtectBit"), 1);

  live.sh("ibccconfig -c 0x1234 CongestionKeyInfo {} 0x1234 1 600 0", host);
  live.sh("! ibccquery -t 20 CongestionKeyInfo {}", host);
  if (GetParam()) return;
  live.opensm.reset();
  live.fabric.run_until(live.fabric.now() + 601'000'000 * fabric::kMicrosecond);
  EXPECT_EQ(value_of(get("CongestionKeyInfo", host), "CC_KeyProtectBit"), 0);
}

TEST_P(CongestionAgent, LogsTheMarksAndTheSlowingOfAnIncast) {
  const sim::Incast incast{.receiver = "host1",
                           .senders = {"host0", "host2"},
                           .bystander = {"host3", "host4"},
                           .bystander_load = 0.05,
                           .message = 8192,
                           .duration = 320 * fabric::kMicrosecond};
  const auto path_of = [&](fabric::Endpoint /*from*/, fabric::Endpoint to) {
    return host::Path{live.subnet.firmware(to.node).sma().end_port(to.port).lid(), 3};
  };
  const sim::IncastReport report = sim::run_incast(live.subnet, incast, path_of, [&] {
    live.sh("ibccconfig SwitchCongestionSetting {} 0x14 0 0 0xe 2 0 0:0 0", hub);
    for (const char* name : {"host0", "host1", "host2"}) {
      live.sh("ibccconfig CongestionControlTable {} 3 0 0:0 0:1 0:2 0:3", live.lid(name));
      live.sh("ibccconfig CACongestionSetting {} 0 0x8 0 1 2 0", live.lid(name));
    }
  });
  EXPECT_THAT(report.failures(), testing::IsEmpty());
  EXPECT_GT(report.uncontrolled.total(), 90e9);
  // With no timer, both stay at the last entry: a quarter of the line.
  EXPECT_THAT(report.controlled.senders, testing::Each(testing::DoubleNear(25e9, 1e9)));

  const std::string marks = get("CongestionLog", hub);
  EXPECT_EQ(value_of(marks, "LogEventsCounter"), report.controlled.cnps);
  EXPECT_THAT(marks, ContainsRegex("PortMap:\\.*0{63}4\n"));
  EXPECT_EQ(value_of(marks, "DLID"), host);
  EXPECT_EQ(value_of(marks, "\nSL:"), 3);
  EXPECT_EQ(value_of(get("CongestionLog", hub), "LogEventsCounter"), 0);

  const std::string slowings = get("CongestionLog", live.lid("host2"));
  EXPECT_EQ(value_of(slowings, "ThresholdEventCounter"), 1);
  EXPECT_EQ(value_of(slowings, "ThresholdCongestionEventMap"), 8);
  EXPECT_EQ(value_of(slowings, "Local_LID_CN"), live.lid("host2"));
  EXPECT_EQ(value_of(slowings, "Remote_LID_CN_Entry"), host);
  EXPECT_EQ(value_of(slowings, "SL_CN_Entry"), 3);
}

TEST_P(CongestionAgent, IsSetUpByOpenSm) {
  live.opensm.reset();
  const std::string options = live.file("cc.conf", R"(congestion_control TRUE
cc_sw_cong_setting_control_map 0x15
cc_sw_cong_setting_victim_mask 0x10
cc_sw_cong_setting_threshold 0xd
cc_sw_cong_setting_packet_size 3
cc_sw_cong_setting_marking_rate 4
cc_ca_cong_setting_control_map 0x1
cc_ca_cong_setting_ccti_timer 0 40
cc_ca_cong_setting_ccti_increase 0 2
cc_cct 0:0,1:1,2:9
)");
  live.start_opensm({"-F", options, "--sweep", "0"});
  EXPECT_THAT(live.opensm->log(), Not(HasSubstr(" 0x01 -> ")));
  EXPECT_EQ(of_port(switching::reg("marking_threshold"), 1), 13);
  EXPECT_EQ(of_port(switching::reg("marks_victims"), 4), 1);
  for (const char* name : {"host0", "host1"}) {
    EXPECT_EQ(value_of(get("CACongestionSetting", live.lid(name)), "CCTI_Timer"), 40);
    EXPECT_THAT(get("CongestionControlTable", live.lid(name)),
                ContainsRegex("CCT_Shift:\\.*2\nCCT_Multiplier:\\.*9\n"));
  }
}

}  // namespace
}  // namespace lemni::test
