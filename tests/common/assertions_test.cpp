// The bus checkers of rtl/common/assertions, and how the harness reports an assertion.
#include <gmock/gmock.h>

#include <map>
#include <regex>
#include <set>

#include "tb/bench/harness/simulator.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/flow/design/sv_text.hpp"
#include "tb/flow/design/yosys.hpp"
#include "tb/flow/export/export.hpp"

namespace lemni {
namespace {

using testing::HasSubstr;

/// For each cycle, the inputs that are not zero in it.
using Trace = std::vector<std::map<std::string, std::uint64_t>>;

void run(tb::Simulator& rtl, const Trace& trace) {
  for (const auto& cycle : trace) {
    for (const std::string& port : rtl.ports("", "_i")) {
      const tb::Signal input = rtl.signal(port);
      input.set(0, std::min(input.bits, 64), 0);
    }
    for (const auto& [name, value] : cycle) {
      const tb::Signal input = rtl.signal(name + "_i");
      input.set(0, std::min(input.bits, 64), value);
    }
    rtl.eval();
    rtl.signal("clk_i").set(1);
    rtl.eval();
  }
}

/// What fails in the trace's last cycle, or nothing. No earlier cycle may fail.
std::string failure(const tb::Design& design, Trace trace) {
  tb::Simulator rtl(design);
  const Trace last{trace.back()};
  trace.pop_back();
  run(rtl, {{{"rst", 1}}});
  run(rtl, trace);
  try {
    run(rtl, last);
  } catch (const tb::AssertionFailure& failed) {
    return failed.what();
  }
  return "";
}

std::set<std::string> rules_of(const tb::Design& design) {
  static const std::regex label(R"((\w+):\s+assert )");
  std::set<std::string> rules;
  for (const tb::SourceFile& file : tb::collect_sources(design)) {
    const std::sregex_iterator end;
    for (std::sregex_iterator at(file.text.begin(), file.text.end(), label); at != end; ++at) {
      rules.insert(at->str(1));
    }
  }
  return rules;
}

/// Each breach is named by the rule that it breaks, and no rule of the checker is without one.
void expect_every_rule_to_fail(const tb::Design& design, const Trace& legal,
                               const std::multimap<std::string, Trace>& breaches) {
  EXPECT_EQ(failure(design, legal), "");
  std::set<std::string> broken;
  for (const auto& [rule, trace] : breaches) {
    EXPECT_THAT(failure(design, trace), HasSubstr("fails assertion " + rule + " in "));
    broken.insert(rule);
  }
  EXPECT_EQ(broken, rules_of(design));
}

using Breaches = std::multimap<std::string, Trace>;

/// After `before`, the channel offers `beat`, and then withdraws it, or changes any one field.
void add_handshake_breaches(Breaches& breaches, const Trace& before, const Trace::value_type& beat,
                            const std::map<std::string, std::uint64_t>& changes) {
  Trace trace = before;
  trace.push_back(beat);
  trace.emplace_back();
  breaches.emplace("valid_stays_until_ready", trace);
  for (const auto& [field, value] : changes) {
    trace.back() = beat;
    trace.back()[field] = value;
    breaches.emplace("data_stays_until_ready", trace);
  }
}

/// Of AXI4's channel "ar" or "aw", on a bus of 8 bytes.
void add_address_breaches(Breaches& breaches, const std::string& channel) {
  const auto burst = [&](std::uint64_t type, std::uint64_t address, std::uint64_t len,
                         std::uint64_t size) {
    return Trace{{{channel + "valid", 1},
                  {channel + "burst", type},
                  {channel + "addr", address},
                  {channel + "len", len},
                  {channel + "size", size}}};
  };
  breaches.insert({{"a_beat_fits_the_bus", burst(1, 0, 0, 4)},
                   {"the_burst_type_is_not_reserved", burst(3, 0, 0, 3)},
                   {"a_burst_stays_within_4_kib", burst(1, 0x1ff8, 1, 3)},
                   {"a_fixed_burst_has_at_most_16_beats", burst(0, 0, 16, 3)},
                   {"a_wrapping_burst_has_2_4_8_or_16_beats", burst(2, 0, 2, 3)},
                   {"a_wrapping_burst_is_aligned", burst(2, 4, 3, 3)}});
  add_handshake_breaches(
      breaches, {}, burst(1, 0, 0, 3)[0],
      {{channel + "addr", 8}, {channel + "len", 1}, {channel + "size", 2}, {channel + "burst", 0}});
}

TEST(BusCheckers, EveryRuleOfAxiStreamCanFail) {
  Breaches breaches{
      {"only_the_last_beat_is_short", {{{"tvalid", 1}, {"tkeep", 0x7f}}}},
      {"bytes_start_at_zero_with_no_gap", {{{"tvalid", 1}, {"tkeep", 0x0d}, {"tlast", 1}}}},
      {"bytes_start_at_zero_with_no_gap", {{{"tvalid", 1}, {"tlast", 1}}}}};
  add_handshake_breaches(breaches, {}, {{"tvalid", 1}, {"tkeep", 0xff}, {"tlast", 1}},
                         {{"tdata", 1}, {"tkeep", 1}, {"tlast", 0}, {"tuser", 1}});
  expect_every_rule_to_fail({"ib_assert_axi_stream", {{"BYTES", 8}}},
                            {{{"tkeep", 0x10}},
                             {{"tvalid", 1}, {"tkeep", 0xff}, {"tdata", 5}},
                             {{"tvalid", 1}, {"tkeep", 0xff}, {"tdata", 5}, {"tready", 1}},
                             {{"tvalid", 1}, {"tkeep", 0x01}, {"tlast", 1}, {"tready", 1}},
                             {}},
                            breaches);
}

TEST(BusCheckers, EveryRuleOfTheSlotStreamCanFail) {
  const auto beat = [](std::uint64_t keep, std::uint64_t last) {
    return Trace::value_type{{"tvalid", 1}, {"tready", 1}, {"tkeep", keep}, {"tlast", last}};
  };
  Breaches breaches{{"a_slot_has_0_2_6_or_8_bytes", {beat(0x0fff, 1)}},
                    {"a_packet_has_no_gap", {beat(0x00ff, 1)}},
                    {"a_packet_has_no_gap", {beat(0xffff, 0), beat(0x0300, 1)}},
                    {"tlast_says_that_no_packet_is_open", {beat(0xffff, 1)}},
                    {"tlast_says_that_no_packet_is_open", {beat(0x3fff, 0)}}};
  add_handshake_breaches(breaches, {}, {{"tvalid", 1}, {"tkeep", 0xffff}},
                         {{"tdata", 1}, {"tkeep", 0xff00}, {"tlast", 1}});
  expect_every_rule_to_fail({"ib_assert_slot_stream", {{"BYTES", 16}}},
                            {beat(0xff00, 0), {}, beat(0xff03, 0), beat(0x003f, 1), beat(0, 1)},
                            breaches);
}

TEST(BusCheckers, EveryRuleOfAxiLiteCanFail) {
  const Trace::value_type aw{{"awvalid", 1}, {"awready", 1}};
  const Trace::value_type w{{"wvalid", 1}, {"wready", 1}};
  const Trace::value_type b{{"bvalid", 1}, {"bready", 1}};
  const Trace::value_type ar{{"arvalid", 1}, {"arready", 1}};
  const Trace::value_type r{{"rvalid", 1}, {"rready", 1}};
  Breaches breaches{{"a_response_follows_address_and_data", {aw, b}},
                    {"a_response_follows_address_and_data", {w, b}},
                    {"a_response_follows_address_and_data", {aw, w, b, b}},
                    {"no_write_is_exclusive", {aw, w, {{"bvalid", 1}, {"bresp", 1}}}},
                    {"read_data_follows_an_address", {ar, r, r}},
                    {"no_read_is_exclusive", {ar, {{"rvalid", 1}, {"rresp", 1}}}}};
  add_handshake_breaches(breaches, {}, {{"awvalid", 1}}, {{"awaddr", 4}});
  add_handshake_breaches(breaches, {}, {{"wvalid", 1}}, {{"wdata", 1}, {"wstrb", 1}});
  add_handshake_breaches(breaches, {aw, w}, {{"bvalid", 1}}, {{"bresp", 2}});
  add_handshake_breaches(breaches, {}, {{"arvalid", 1}}, {{"araddr", 4}});
  add_handshake_breaches(breaches, {ar}, {{"rvalid", 1}}, {{"rdata", 1}, {"rresp", 2}});
  expect_every_rule_to_fail({"ib_assert_axi_lite"}, {w, ar, aw, ar, r, aw, b, w, b, r}, breaches);
}

TEST(BusCheckers, EveryRuleOfAxiReadsCanFail) {
  const auto ar = [](std::uint64_t id, std::uint64_t len) {
    return Trace::value_type{{"arvalid", 1}, {"arready", 1}, {"arburst", 1},   {"arsize", 3},
                             {"arid", id},   {"arlen", len}, {"araddr", 0xff4}};
  };
  const auto r = [](std::uint64_t id, std::uint64_t last) {
    return Trace::value_type{{"rvalid", 1}, {"rready", 1}, {"rid", id}, {"rlast", last}};
  };
  Breaches breaches{{"read_data_follows_an_address_with_its_id", {ar(0, 0), r(1, 1)}},
                    {"read_data_follows_an_address_with_its_id", {ar(0, 0), {{"rst", 1}}, r(0, 1)}},
                    {"rlast_marks_the_last_beat", {ar(0, 1), r(0, 1)}},
                    {"rlast_marks_the_last_beat", {ar(0, 1), r(0, 0), r(0, 0)}},
                    {"no_read_is_exclusive", {ar(0, 1), {{"rvalid", 1}, {"rresp", 1}}}}};
  add_address_breaches(breaches, "ar");
  add_handshake_breaches(breaches, {}, {{"arvalid", 1}}, {{"arid", 1}});
  add_handshake_breaches(breaches, {ar(0, 1), ar(1, 1)}, {{"rvalid", 1}},
                         {{"rid", 1}, {"rdata", 1}, {"rresp", 2}});
  expect_every_rule_to_fail({"ib_assert_axi_read", {{"BYTES", 8}}},
                            {ar(0, 1), ar(0, 0), ar(1, 0), r(0, 0), r(1, 1), r(0, 1), r(0, 1)},
                            breaches);
}

TEST(BusCheckers, EveryRuleOfAxiWritesCanFail) {
  const auto aw = [](std::uint64_t len) {
    return Trace::value_type{{"awvalid", 1}, {"awready", 1}, {"awburst", 1}, {"awlen", len}};
  };
  const auto w = [](std::uint64_t last) {
    return Trace::value_type{{"wvalid", 1}, {"wready", 1}, {"wlast", last}};
  };
  const Trace::value_type b{{"bvalid", 1}, {"bready", 1}};
  Breaches breaches{{"data_has_the_length_of_its_address", {aw(1), w(1)}},
                    {"data_has_the_length_of_its_address", {w(0), w(1), aw(0)}},
                    {"wlast_marks_the_last_beat", {aw(1), w(0), w(0)}},
                    {"a_response_follows_address_and_data", {aw(1), w(0), b}},
                    {"a_response_follows_address_and_data", {w(1), b}},
                    {"a_response_follows_address_and_data", {aw(0), w(1), b, b}},
                    {"no_write_is_exclusive", {aw(0), w(1), {{"bvalid", 1}, {"bresp", 1}}}}};
  add_address_breaches(breaches, "aw");
  add_handshake_breaches(breaches, {}, {{"wvalid", 1}}, {{"wdata", 1}, {"wstrb", 1}, {"wlast", 1}});
  add_handshake_breaches(breaches, {aw(0), w(1)}, {{"bvalid", 1}}, {{"bresp", 2}});
  expect_every_rule_to_fail({"ib_assert_axi_write", {{"BYTES", 8}}},
                            {w(0), w(1), w(1), aw(1), aw(0), aw(1), b, w(0), b, w(1), b}, breaches);
}

const tb::Design kFaultyWindow{.top = "ib_packet_window",
                               .faults = {{"ib_packet_window", "!tx_tkeep_o[7]", "tx_tkeep_o[7]"}}};
const Trace kSendsAWord{{{"access", 1}, {"write", 1}, {"address", 8}, {"data", 0xff}},
                        {{"tx_tready", 1}}};

TEST(Assertions, AFailureNamesItsRuleInstanceModuleAndCycleAndTheSimulationGoesOn) {
  tb::Simulator rtl(kFaultyWindow);
  run(rtl, {{{"rst", 1}}, {{"rst", 1}}});
  run(rtl, kSendsAWord);
  rtl.plant(0);
  EXPECT_THAT([&] { run(rtl, kSendsAWord); },
              testing::Throws<tb::AssertionFailure>(testing::AllOf(
                  testing::Field(&tb::Mismatch::module, "ib_packet_window"),
                  testing::Field(&tb::Mismatch::cycle, 3),
                  testing::Property(
                      &tb::Mismatch::what,
                      testing::ContainsRegex(
                          "^ib_packet_window fails assertion tlast_says_that_no_packet_is_open in "
                          "ib_packet_window.u_tx_rules .* at cycle 3$")))));
  rtl.plant(-1);
  EXPECT_NO_THROW(run(rtl, kSendsAWord));
}

TEST(Assertions, SleepUntilTheFirstReset) {
  for (std::uint64_t seed = 1; seed <= 16; ++seed) {
    tb::Simulator rtl(kFaultyWindow, seed);
    rtl.plant(0);
    EXPECT_NO_THROW(run(rtl, kSendsAWord));
    EXPECT_NO_THROW(run(rtl, kSendsAWord));
  }
}

TEST(Assertions, GoOutWithAnExportButAreNoBlocksAndStayOutOfSynthesis) {
  EXPECT_THAT(tb::block_names(), testing::Each(testing::Not(HasSubstr("assert"))));
  const os::ScratchFolder folder;
  EXPECT_THAT(tb::export_design({"ib_packet_window"}, folder.path()),
              testing::Contains("ib_assert_slot_stream.sv"));
  const auto expect_no_trace = [&](const std::string& options) {
    tb::run_yosys("read_slang " + options +
                      " --top ib_packet_window -F files.f; select -assert-none t:$check w:*rules*",
                  folder.path());
  };
  EXPECT_NO_THROW(expect_no_trace(""));
  EXPECT_THROW(expect_no_trace("--no-synthesis-define"), std::runtime_error);
}

TEST(Assertions, StandOnlyAtTheFootOfAModuleWhereSynthesisDoesNotLook) {
  static const std::regex assertion(R"(\bassert \(|\bib_assert_\w+ )");
  for (const auto& [name, path] : tb::rtl_files()) {
    const std::string text = os::read_file(path);
    const std::size_t foot = text.find(tb::kAssertionsStart);
    EXPECT_FALSE(std::regex_search(text.substr(0, foot), assertion)) << name;
    if (foot == std::string::npos) continue;
    EXPECT_EQ(text.substr(text.find("`endif", foot)),
              tb::is_assertion_module(name) ? "`endif\n" : "`endif\nendmodule\n")
        << name;
  }
}

TEST(Fingerprint, TellsApartTextsThatDifferOnlyInWhereTheyAreCut) {
  const std::set<std::string> keys{tb::fingerprint({{"ab", "c"}}), tb::fingerprint({{"a", "bc"}}),
                                   tb::fingerprint({{"a", "b"}, {"c", ""}}),
                                   tb::fingerprint({{"a", "b1 0\nc"}})};
  EXPECT_EQ(keys.size(), 4);
  EXPECT_EQ(tb::fingerprint({}), "99aa06d3014798d86001c324468d497f");  // xxHash's, of no bytes
}

}  // namespace
}  // namespace lemni
