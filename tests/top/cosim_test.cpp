#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cmodel/runtime/capture/capture_reader.hpp"
#include "cmodel/runtime/capture/capture_writer.hpp"
#include "lemni/link/packet.hpp"
#include "tb/bench/link/link_run.hpp"
#include "tb/bench/link/port_pair.hpp"
#include "tb/bench/link/traffic.hpp"
#include "tests/support/environment.hpp"

namespace lemni::cosim {
namespace {

using mgmt::reg;
using test::run_lemni;
using testing::HasSubstr;
using testing::IsEmpty;
using Totals = Scoreboard::Totals;

void expect_all_intact(const Report& report, std::uint64_t packets) {
  EXPECT_THAT(report.failures(), IsEmpty());
  EXPECT_EQ(report.sum(&Totals::sent), packets);
  EXPECT_EQ(report.sum(&Totals::delivered), packets);
  EXPECT_EQ(report.counter(reg("port_xmit_pkts")), packets);
  EXPECT_EQ(report.counter(reg("port_rcv_pkts")), packets);
  EXPECT_EQ(report.counter(reg("port_xmit_data")), report.counter(reg("port_rcv_data")));
  EXPECT_TRUE(report.credits_returned);
}

std::vector<PacketBytes> sorted_packets(const std::string& path) {
  std::vector<PacketBytes> packets;
  capture::CaptureReader reader(path);
  while (const auto record = reader.next()) {
    packets.emplace_back(record->bytes.begin(), record->bytes.end());
  }
  std::ranges::sort(packets);
  return packets;
}

TEST(Cosim, AtABitErrorRateOf1eMinus5EveryPacketArrivesIntact) {
  const Report report = run_link({.ber = 1e-5, .packets = 3000, .backpressure = 0.8});
  expect_all_intact(report, 3000);
  EXPECT_GT(report.counter(reg("fec_corrected_symbols")), 200);
  EXPECT_LE(report.counter(reg("fec_corrected_symbols")), report.bit_errors);
  EXPECT_EQ(report.counter(reg("fec_uncorrectable_codewords")), 0);
  EXPECT_GT(report.counter(reg("port_xmit_wait")), 0);
}

TEST(Cosim, AtABitErrorRateOf1eMinus3PacketsAreDroppedButNoneIsCorruptAndNoCreditIsLost) {
  const Report report = run_link({.ber = 1e-3, .packets = 3000});
  EXPECT_THAT(report.failures(), IsEmpty());
  EXPECT_GT(report.dropped(), 300);
  EXPECT_GT(report.sum(&Totals::delivered), 300);
  EXPECT_EQ(report.counter(reg("port_rcv_pkts")), report.sum(&Totals::delivered));
  EXPECT_GT(report.counter(reg("port_rcv_errors")), 0);
  EXPECT_GT(report.counter(reg("fec_uncorrectable_codewords")), 0);
  EXPECT_TRUE(report.credits_returned);
}

TEST(Cosim, GoodputWith4096BytePayloadsIsWithinHalfAPercentOfWhatFramingAllows) {
  const Report report = run_link({.packets = 4000, .payload = 4096, .backpressure = 0});
  expect_all_intact(report, 4000);
  // 4,128 bytes of frame for each payload, and markers take one part in 529.
  const double allowed = 100.0 * 4096 / 4128 * 528 / 529;
  EXPECT_NEAR(report.goodput_limit_gbps(), allowed, 0.01);
  EXPECT_THAT(report.goodput_gbps(),
              testing::AllOf(testing::Gt(0.995 * allowed), testing::Lt(allowed)));
}

TEST(Cosim, ReplaysTheRealCaptureWithTheCrcsThatTheHardwareComputed) {
  REQUIRE_OUTSIDE_DATA();
  const os::ScratchFolder folder;
  const std::string real = test::outside_data("captures/infiniband-erf.pcap");
  const Report report = run_link({.replay = real, .pcap = folder / "out.pcap"});
  expect_all_intact(report, 43);
  EXPECT_EQ(report.replay->parsed, 43);
  EXPECT_EQ(sorted_packets(folder / "out.pcap"), sorted_packets(real));
}

TEST(Cosim, ReplayFollowsTheCapturedVlAndFailsOnACapturedCrcThatIsWrong) {
  const os::ScratchFolder folder;
  capture::CaptureWriter writer(folder / "in.pcap");
  link::Headers headers;
  headers.lrh.dlid = {7};
  for (std::uint8_t vl = 0; vl < 4; ++vl) {
    headers.lrh.vl = {vl};
    PacketBytes packet = link::build(headers);
    if (vl == 2) packet.back() ^= 1;
    writer.write_packet(packet, vl, 0);
  }
  writer.flush();
  const Report report = run_link({.replay = folder / "in.pcap"});
  EXPECT_EQ(report.sum(&Totals::delivered), 3);
  EXPECT_EQ(report.replay->parsed, 3);
  EXPECT_THAT(report.failures(), testing::ElementsAre(HasSubstr("bad CRC")));
}

TEST(CosimCommand, TheSameSeedGivesTheSameRunAndAnotherSeedAnother) {
  const auto run = [](const char* seed) {
    const os::Outcome outcome = run_lemni({"cosim", "--json", "--packets", "101", "--seed", seed});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return nlohmann::json::parse(outcome.output);
  };
  const nlohmann::json first = run("5");
  EXPECT_EQ(run("5"), first);
  EXPECT_NE(run("6")["goodput_gbps"], first["goodput_gbps"]);
  EXPECT_EQ(first["packets_sent"], 101);
  EXPECT_EQ(first["packets_delivered"], 101);
  for (const char* key : {"mismatches", "packets_corrupt", "codewords_uncorrectable"}) {
    EXPECT_EQ(first.at(key), 0) << key;
  }
  for (const char* key : {"cycles", "goodput_gbps", "symbols_corrected"}) {
    EXPECT_GT(first.at(key), 0) << key;
  }
}

TEST(CosimCommand, WritesACaptureThatTsharkDissectsAsInfiniBand) {
  const os::ScratchFolder folder;
  const std::string pcap = folder / "link.pcap";
  const os::Outcome outcome =
      run_lemni({"cosim", "--packets", "40", "--payload", "61", "--pcap", pcap});
  ASSERT_THAT(outcome.output, HasSubstr("40 sent, 40 delivered"));
  std::istringstream lines(
      os::run({"tshark", "-r", pcap, "-T", "fields", "-e", "infiniband.lrh.pktlen", "-e",
               "infiniband.bth.opcode", "-e", "infiniband.bth.padcnt"})
          .output);
  int dissected = 0;
  for (std::string line; std::getline(lines, line);) dissected += line == "22\t4\t3" ? 1 : 0;
  EXPECT_EQ(dissected, 40);
}

TEST(CosimCommand, RefusesBadOptionsByNameAndOverwritesNothing) {
  const os::ScratchFolder folder;
  const std::string kept = folder / "kept.pcap";
  os::write_file(kept, "precious");
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--ber", "2"}, "--ber"},
      {{"--ppm", "nan"}, "not a number"},
      {{"--lose-lane", "4"}, "lanes 0 to 3"},
      {{"--packets", "-1"}, "--packets"},
      {{"--speed", "warp"}, "edr"},
      {{"--speed", "ndr", "--fec", "none"}, "rs544"},
      {{"--replay", kept}, "named twice"},
      {{"--replay", folder / "absent.pcap"}, "absent.pcap"},
      {{"--fst", folder / "no/such/folder.fst"}, "folder.fst"}};
  for (auto [arguments, cause] : cases) {
    arguments.insert(arguments.begin(), {"cosim", "--pcap", kept});
    const os::Outcome outcome = run_lemni(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_THAT(outcome.output, HasSubstr(cause));
  }
  EXPECT_EQ(os::read_file(kept), "precious");
}

TEST(CosimCommand, FailsIfNoPacketIsDelivered) {
  for (const char* packets : {"0", "6"}) {
    const os::Outcome outcome =
        run_lemni({"cosim", "--ber", "1.6e-3", "--packets", packets, "--payload", "4096"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr("FAIL: no packet was delivered"));
  }
}

TEST(Scoreboard, TellsLostPacketsFromChangedRepeatedAndReorderedOnes) {
  RandomTraffic traffic({.vls = 1, .dlid = {1}, .payload = 8}, 4, 1);
  Scoreboard board;
  std::vector<PacketBytes> sent;
  while (const auto packet = traffic.next(1)) board.sent(sent.emplace_back(*packet), 0);
  sent[3][20] ^= 1;
  for (const int index : {0, 0, 2, 1, 3}) board.delivered(0, sent[index], 1);
  EXPECT_EQ(board.totals().delivered, 2);
  EXPECT_EQ(board.totals().corrupt, 3);
}

class Ports : public testing::Test {
 protected:
  void wait_for(int end, const mgmt::Register& status, std::uint64_t value) {
    const std::uint64_t limit = pair_.cycles() + 100'000;
    while (pair_.read(end, status) != value) ASSERT_LT(pair_.cycles(), limit) << status.name;
  }

  top::PortShape shape_{phy::PhyShape::for_mode({})};
  PortPair pair_{port_design(shape_), shape_, 0, 1};
};

TEST_F(Ports, RegistersShowTheTrainedModeAndHoldTheArbitrationTables) {
  wait_for(0, reg("port_state"), 2);
  EXPECT_EQ(pair_.read(0, reg("physical_state")), 5);
  EXPECT_EQ(pair_.read(0, reg("active_speed")), static_cast<int>(phy::Speed::edr));
  EXPECT_EQ(pair_.read(0, reg("active_width")), 4);
  EXPECT_EQ(pair_.read(0, reg("active_fec")), static_cast<int>(phy::Fec::rs528));
  pair_.write(0, reg("low_table"), 0x2a5, 63);
  pair_.write(0, reg("high_table"), 0x15a, 63);
  EXPECT_EQ(pair_.read(0, reg("low_table"), 63), 0x2a5);
  EXPECT_EQ(pair_.read(0, reg("high_table"), 63), 0x15a);
}

TEST_F(Ports, OnlyOperationalVlsOfferCredit) {
  pair_.write(0, reg("operational_vls"), 4);
  pair_.write(1, reg("operational_vls"), 2);
  wait_for(0, reg("credits"), 1024);
  for (int edge = 0; edge < 4000; ++edge) pair_.step();
  EXPECT_EQ(pair_.read(0, reg("credits"), 1), 1024);
  EXPECT_EQ(pair_.read(0, reg("credits"), 2), 0);
  EXPECT_EQ(pair_.read(1, reg("credits"), 3), 1024);
}

TEST_F(Ports, APortThatIsDisabledTakesItsPeerDownAndBothComeBack) {
  wait_for(1, reg("port_state"), 2);
  pair_.write(0, reg("physical_command"), 3);
  wait_for(1, reg("port_state"), 1);
  EXPECT_EQ(pair_.read(1, reg("link_downed")), 1);
  pair_.write(0, reg("physical_command"), 2);
  wait_for(1, reg("port_state"), 2);
}

TEST_F(Ports, ThePrbsCheckerCountsTheErrorsOfItsLane) {
  for (int end = 0; end < 2; ++end) pair_.write(end, reg("prbs"), 1);
  pair_.write(1, reg("prbs_lane"), 2);
  wait_for(1, reg("prbs_locked"), 1);
  EXPECT_EQ(pair_.read(1, reg("physical_state")), 7);
  pair_.write(1, reg("prbs_errors"), 0);
  pair_.cable().from(0).set_errors(2, {.ber = 1e-4});
  for (int edge = 0; edge < 6000; ++edge) pair_.step();
  pair_.cable().from(0).set_errors({});
  for (int edge = 0; edge < 100; ++edge) pair_.step();
  EXPECT_GT(pair_.cable().from(0).bit_errors(), 10);
  EXPECT_EQ(pair_.read(1, reg("prbs_errors")), pair_.cable().from(0).bit_errors());
}

TEST(LongCosim, AMillionCyclesOfRandomTrafficBackPressureAndErrorsHaveNoMismatch) {
  const Report report = run_link({.ber = 3e-4, .packets = 110'000, .backpressure = 0.5});
  EXPECT_THAT(report.failures(), IsEmpty());
  EXPECT_GE(report.cycles, 1'000'000);
  EXPECT_GT(report.dropped(), 0);
}

TEST(LongCosim, ALaneLostUnderTrafficGivesANarrowerLinkThatGoesOnDelivering) {
  const Report report = run_link({.lose_lane = 1, .packets = 4000});
  EXPECT_THAT(report.failures(), IsEmpty());
  EXPECT_EQ(report.final_lanes, 2);
  EXPECT_GT(report.dropped(), 0);
  EXPECT_GT(report.sum(&Totals::delivered), 3000);
}

TEST(LongCosim, TheNetworksThatSynthesisGetsRunInLockstepToo) {
  expect_all_intact(run_link({.packets = 300, .networks = gen::NetworkForm::luts}), 300);
}

TEST(LongCosim, WritesAWaveformWithEverySignalOfItsView) {
  const os::ScratchFolder folder;
  expect_all_intact(run_link({.packets = 10, .fst = folder / "link.fst"}), 10);
  const std::string vcd = os::run({"fst2vcd", folder / "link.fst"}).output;
  const std::string declarations = vcd.substr(0, vcd.find("$enddefinitions"));
  std::istringstream view(os::read_file(folder / "link.gtkw"));
  int signals = 0;
  for (std::string line; std::getline(view, line);) {
    if (!line.starts_with("TOP.")) continue;
    std::string name = line.substr(line.rfind('.') + 1);
    if (name.ends_with(']')) name.insert(name.find('['), " ");
    EXPECT_NE(declarations.find(" " + name + " $end"), std::string::npos) << name;
    ++signals;
  }
  EXPECT_GT(signals, 20);
}

}  // namespace
}  // namespace lemni::cosim
