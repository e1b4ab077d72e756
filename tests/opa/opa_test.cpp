#include <gmock/gmock.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <set>

#include "lemni/common/error.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tb/bench/opa/flow_run.hpp"
#include "tb/bench/opa/scenario.hpp"
#include "tests/support/environment.hpp"

namespace lemni::opa {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::vector<Flow> kMixed{{.vl = 0, .max_bytes = 2000},
                               {.vl = 1, .max_bytes = 100, .load = 0.2},
                               {.vl = 2, .high = true, .max_bytes = 300, .load = 0.1},
                               {.vl = 3, .high = true, .max_bytes = 64, .load = 0.05}};

Report passes(const Scenario& scenario) {
  Report report = run_scenario(scenario);
  EXPECT_THAT(report.failures, testing::IsEmpty());
  EXPECT_EQ(report.delivered + report.strays, scenario.messages);
  return report;
}

Ltp random_ltp() {
  Ltp ltp{Random(1).bits<kLtpBits>()};
  ltp.seal(2);
  return ltp;
}

TEST(OpaFormat, ThePolynomialGivesTheCheckValueOfCrc14Gsm) {
  std::uint32_t state = 0, check = 0;
  for (const char letter : std::string("123456789")) {
    for (int bit = 7; bit >= 0; --bit) state = kLtpCode.step(state ^ (letter >> bit & 1));
  }
  for (int bit = 0; bit < 14; ++bit) check = check << 1 | (~state >> bit & 1);
  EXPECT_EQ(check, 0x30ae);
}

// The bits' syndromes all differ and have odd weight, so no one, two or three of them cancel.
TEST(OpaFormat, TheCrcFindsAnyThreeWrongBits) {
  std::set<std::uint32_t> syndromes;
  for (int bit = 0; bit < kLtpBits; ++bit) {
    Ltp ltp = random_ltp();
    ltp.bits.set(bit, 1, ~ltp.bits.get(bit));
    const std::uint32_t syndrome = ltp.crc() ^ ltp.bits.get(Ltp::kCrcAt, 14);
    EXPECT_EQ(std::popcount(syndrome) % 2, 1);
    syndromes.insert(syndrome);
  }
  EXPECT_EQ(syndromes.size(), 16 * 65 + 14 + 2);
  EXPECT_TRUE(random_ltp().is_sound());
}

TEST(OpaFormat, AStuckLineIsNoLtp) {
  Ltp ltp;
  EXPECT_FALSE(ltp.is_sound());
  ltp.bits.words.fill(~0ULL);
  EXPECT_FALSE(ltp.is_sound());
}

// The words follow from the masks and shifts of Linux's hfi1 and opa_vnic drivers.
TEST(OpaFormat, TheHeaderIsLinuxs16B) {
  const Header header{{0x123456}, {0xabcdef}, 0x7a5, 0x8001, 0x09};
  const Header::Flits flits = header.encode();
  EXPECT_EQ(Flit::head(flits[0], 5).data, 0xc05bcdef'7a523456);
  EXPECT_EQ(flits[1], 0x00000000'8001a109);
  EXPECT_EQ(Header::decode(flits), header);
}

TEST(OpaChecker, RefusesALostOrRepeatedBeat) {
  for (const bool repeat : {false, true}) {
    FlowRun flow({.min_bytes = 128, .max_bytes = 128}, {1}, {2}, 0, 1);
    ASSERT_TRUE(flow.make(0));
    StreamBeat first = flow.offer().value_or(StreamBeat{});
    first.data.words[0] = Flit::head(first.data.words[0], 0).data;
    flow.arrive(first);
    flow.taken();
    flow.taken();
    EXPECT_THROW(flow.arrive(repeat ? first : flow.offer().value_or(first)), std::runtime_error);
  }
}

TEST(OpaLink, LosesNothingAt1e5EvenWhenRequestsAreHit) {
  const Report report = passes({.flows = kMixed, .messages = 60'000, .errors = {.ber = 1e-5}});
  EXPECT_GT(report.bad_ltps, 500);
  EXPECT_GT(report.requests_hit, 0);
  EXPECT_GT(report.answers_hit, 0);
  EXPECT_GT(report.cycles_compared, 2 * report.cycles);
}

TEST(OpaLink, RecoversWhicheverOfTheSixNullsAfterAnErrorAreHit) {
  for (unsigned hits = 0; hits < 64; ++hits) {
    unsigned left = hits;
    const auto meddle = [&](int end, std::uint64_t cycle, LineWord& line) {
      bool spoil = end == 0 && cycle == 20 + hits % 4;
      if (line.first && flit_at(line.word, 0).kind() == FlitKind::null) {
        spoil = (left & 1) != 0;
        left >>= 1;
      }
      line.word.words[2] ^= spoil;
    };
    const Report report = passes({.messages = 16, .meddle = meddle});
    EXPECT_GT(report.replayed_ltps, 0);
    EXPECT_GE(report.requests_hit, hits % 2);
    EXPECT_EQ(report.bad_ltps, 1 + std::popcount(hits) - std::popcount(left));
  }
}

TEST(OpaLink, SurvivesNoiseStallsAndStrays) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Report report = passes({.flows = kMixed,
                                  .messages = 3000,
                                  .seed = seed,
                                  .cable_cycles = static_cast<int>(seed * seed),
                                  .errors = {.ber = 1e-4},
                                  .null_hits = 0.3,
                                  .stalls = 0.2 * seed,
                                  .strays = 0.2});
    EXPECT_GT(report.strays, 400);
  }
}

TEST(OpaLink, ResumesAfterEitherDirectionOrBothWereCut) {
  for (const int cut : {1, 2, 3}) {
    const auto meddle = [&](int end, std::uint64_t cycle, LineWord& line) {
      if ((cut >> end & 1) != 0 && cycle > 101 && cycle < 3000) line = {};
    };
    EXPECT_GT(passes({.messages = 100, .meddle = meddle}).bad_ltps, 700);
  }
}

TEST(OpaLink, TakesAWrongStartMarkForAnError) {
  const auto meddle = [](int, std::uint64_t cycle, LineWord& line) {
    line.first ^= cycle % 101 == 0;
  };
  EXPECT_GT(passes({.messages = 100, .meddle = meddle}).replayed_ltps, 0);
}

TEST(OpaLink, FillsTheLineOnOneVlAndSharesItEvenly) {
  const Flow full{.min_bytes = 1024, .max_bytes = 1024};
  EXPECT_GT(passes({.flows = {full}, .messages = 1000}).flows[0].gbps, 99.7);
  const Flow other{.vl = 2, .min_bytes = 1024, .max_bytes = 1024};
  for (const FlowReport& flow : passes({.flows = {full, other}, .messages = 1000}).flows) {
    EXPECT_NEAR(flow.gbps, 50, 0.5);
  }
}

TEST(OpaLink, AHighVlPreemptsALongPacketAndWaitsNoLongerThanOnAnIdleLine) {
  const Flow bulk{.min_bytes = 10'240, .max_bytes = 10'240};
  Flow probe{.vl = 1, .high = true, .min_bytes = 32, .max_bytes = 32, .load = 0.01};
  const Report idle = passes({.flows = {probe}, .messages = 100});
  const Report high = passes({.flows = {bulk, probe}, .messages = 300});
  probe.high = false;
  const Report low = passes({.flows = {bulk, probe}, .messages = 300});
  EXPECT_EQ(high.flows[1].latency.most(), idle.flows[0].latency.least());
  EXPECT_GT(high.preemptions, 200);
  EXPECT_EQ(low.preemptions, 0);
  EXPECT_GT(low.flows[1].latency.most(), 300);
}

TEST(OpaLink, WorksOnTheLongestCableAndSaysWhenOneIsTooLong) {
  Scenario scenario{.messages = 300, .errors = {.ber = 2e-5}, .null_hits = 0.3};
  scenario.cable_cycles = scenario.shape.longest_cable_cycles();
  passes(scenario);
  scenario.cable_cycles = 400;
  scenario.flows = kMixed;
  EXPECT_THAT(run_scenario(scenario).failures, ElementsAre(HasSubstr("no longer kept")));
}

TEST(OpaLink, KeepsAnLtpHoweverManyOfItsReplaysFail) {
  Scenario scenario{.messages = 600, .rtl = false, .shape = {.replay_ltps = 32}};
  scenario.errors.ber = 3e-5;
  scenario.null_hits = 0.6;
  for (int shorter = 0; shorter < 4; ++shorter) {
    scenario.cable_cycles = scenario.shape.longest_cable_cycles() - shorter;
    EXPECT_GT(passes(scenario).answers_hit, 100);
  }
}

TEST(OpaLink, ASlowReaderSetsThePaceThroughCredits) {
  const Report report = passes({.messages = 100, .errors = {.ber = 1e-5}, .stalls = 0.9});
  EXPECT_NEAR(report.flows[0].gbps, 10, 1);
}

TEST(OpaLink, LtpNumbersWrap) {
  const Report report = passes({.messages = 20'000, .rtl = false, .errors = {.ber = 3e-5}});
  EXPECT_GT(report.cycles / kLtpCycles - report.replayed_ltps, 80'000);
}

// Packets of one flit, offers that change or are withdrawn, new priorities, and resets under
// traffic.
TEST(OpaLink, EqualsItsTwinInLoopbackOnRandomInputs) {
  LinkTwin twin({});
  tb::Lockstep bench({"ib_opa_link", {{"VLS", 4}, {"BUFFER_BEATS", 512}, {"REPLAY_LTPS", 128}}},
                     twin);
  Random random(1);
  int beats = 0;
  for (int cycle = 0; cycle < 30'000; ++cycle) {
    twin.in.rst = cycle % 7001 < LinkTwin::kResetCycles;
    twin.in.high = random.below(16);
    twin.in.tx.valid = random.below(16);
    twin.in.rx_ready = random.below(16) & random.below(16) & random.below(16);
    for (int vl = 0; vl < 4; ++vl) {
      twin.in.tx.set(
          vl, {random.bits<256>(), random.chance(0.4), static_cast<std::uint8_t>(random.below(4))});
    }
    twin.in.line = twin.line();
    twin.in.line.word.words[1] ^= random.chance(0.005);
    beats += std::popcount<VlMask>(twin.rx().valid & twin.in.rx_ready);
    bench.cycle();
  }
  EXPECT_GT(beats, 5000);
}

TEST(OpaFaults, EachFailsAnAssertionOrIsBlamedOnTheLink) {
  Scenario scenario{.flows = {kMixed[0], kMixed[2]},
                    .messages = 1500,
                    .errors = {.ber = 1e-5},
                    .null_hits = 0.4,
                    .stalls = 0.9,
                    .strays = 0.2};
  scenario.faults = {{"ib_opa_sender", "request & high_i", "request"},
                     {"ib_opa_sender", "open_q & ~current_q", "'0"},
                     {"ib_opa_sender", "valid_i & may_send_i", "valid_i"},
                     {"ib_opa_replay", "bad_i || request_i", "request_i"},
                     {"ib_opa_replay", "unheard_q == MOST_UNHEARD", "1'b0"},
                     {"ib_opa_replay", "cursor_q != newest_q", "1'b0"},
                     {"ib_opa_encoder", "{crc, credit_q}", "{credit_q, crc}"},
                     {"ib_opa_decoder", "ended && whole && crc == carried_q", "ended"},
                     {"ib_opa_sequencer", "counted && skip_q == 0", "counted"},
                     {"ib_opa_sequencer", "behind[15]", "1'b0"},
                     {"ib_opa_receiver", "dlid != lid_i", "dlid[19:0] != lid_i[19:0]"},
                     {"ib_opa_credits", "owed_t'(dropped_i[vl])", "owed_t'(0)"},
                     {"ib_opa_credits", "accepted_q == 3", "accepted_q == 2"},
                     {"ib_opa_link", "rx_valid_o & rx_ready_i", "rx_valid_o"}};
  passes(scenario);
  for (int index = 0; const tb::Fault& fault : scenario.faults) {
    scenario.planted = index++;
    EXPECT_THAT(run_scenario(scenario).failures,
                ElementsAre(testing::ContainsRegex("^ib_opa_link differs | fails assertion ")))
        << fault.original;
  }
}

TEST(OpaCommand, RunsTheExample) {
  const std::string example = os::source_root() / "tb/scenarios/omni-path.toml";
  const os::Outcome outcome = test::run_lemni({"cosim", example, "--messages", "500", "--json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("\"delivered\": 500,"));
  EXPECT_EQ(test::run_lemni({"cosim", example, "--ber", "0.1"}).status, 2);
  EXPECT_EQ(test::run_lemni({"cosim", example, "--pcap", "unwritten.pcap"}).status, 2);
}

TEST(OpaCommand, NamesTheLineOfABadScenario) {
  const os::ScratchFolder folder;
  const std::string file = folder / "bad.toml";
  for (const char* line : {"ber = 0.1", "cable_cycles = 177", "rc = 1", "flow = [{vl = 4}]",
                           "flow = [{vl = 1}, {vl = 1}]", "flow = [{min_bytes = 5000}]"}) {
    os::write_file(file, std::string("link = 'Omni-Path'\n") + line);
    EXPECT_THAT([&] { load_scenario(file); },
                testing::ThrowsMessage<InputError>(HasSubstr("bad.toml:2")));
  }
}

TEST(OpaCommand, PlotsRetryBesideFec) {
  const os::ScratchFolder folder;
  const std::string svg = folder / "retry.svg";
  const os::Outcome outcome = test::run_lemni(
      {"fec", "retry", "--ber", "1e-8,1e-4", "--packets", "400", "--svg", svg, "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  const auto points = nlohmann::json::parse(outcome.output)["points"];
  EXPECT_LT(points[0]["retry_mean_ns"], points[0]["rs528_ns"]);
  EXPECT_GT(points[1]["retry_p99_ns"], points[1]["rs528_ns"]);
  EXPECT_LT(points[1]["retry_gbps"], points[1]["rs528_gbps"]);
  EXPECT_THAT(os::read_file(svg), HasSubstr("RS(544,514)"));
}

TEST(LongOpa, TheSmallestAndWidestShapesLoseNothingOnTheirLongestCables) {
  for (const LinkShape shape : {LinkShape{1, 32, 32}, LinkShape{8, 64, 64}}) {
    Scenario scenario{.flows = {}, .messages = 5000, .shape = shape, .errors = {.ber = 3e-5}};
    for (int vl = 0; vl < shape.vls; ++vl) scenario.flows.push_back({vl, vl > 5, 16, 600, 0.1});
    scenario.null_hits = scenario.stalls = 0.4;
    scenario.cable_cycles = shape.longest_cable_cycles();
    passes(scenario);
  }
}

TEST(LongOpa, AMillionPacketsAt1e5) {
  const Report report = passes({.flows = kMixed, .messages = 1'000'000, .errors = {.ber = 1e-5}});
  EXPECT_GT(report.requests_hit, 50);
  EXPECT_GT(report.cycles / kLtpCycles, 1 << 17);  // the LTPs' numbers wrap
}

}  // namespace
}  // namespace lemni::opa
