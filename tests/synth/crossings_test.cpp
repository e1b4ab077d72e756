#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tb/flow/design/yosys.hpp"
#include "tb/flow/export/export.hpp"
#include "tb/flow/synth/constraint_check.hpp"
#include "tb/flow/synth/synth.hpp"

namespace lemni::synth {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A design in which `a_q` and `b_q` are on clk_i, and `body` drives `out_o`.
class Sample {
 public:
  explicit Sample(const std::string& body) : netlist(elaborate(body)), domains(netlist) {}

  [[nodiscard]] std::vector<std::string> faults_in(const std::string& file,
                                                   const std::string& text) const {
    return check_constraints({{file, text}}, netlist, domains, true);
  }

 private:
  std::filesystem::path elaborate(const std::string& body) {
    tb::export_design({"ib_async_fifo"}, folder_.path());
    os::write_file(folder_ / "sample.sv",
                   "module sample(input logic clk_i, tx_clk_i, in_i, output logic out_o);\n"
                   "logic a_q, b_q;\n"
                   "always_ff @(posedge clk_i) {b_q, a_q} <= {a_q, in_i};\n" +
                       body + "\nendmodule\n");
    tb::run_yosys(
        "read_slang --top sample -F files.f sample.sv; proc; opt_clean; write_json n.json",
        folder_.path());
    return folder_ / "n.json";
  }

  os::ScratchFolder folder_;

 public:
  Netlist netlist;
  Domains domains;
};

constexpr const char* kSafe = "ib_sync u_sync (.clk_i(tx_clk_i), .data_i(a_q), .data_o(out_o));";

TEST(Crossings, EachWayOfChangingClockOutsideTheCellsIsFound) {
  const std::vector<std::array<std::string, 2>> cases{
      {"always_ff @(posedge tx_clk_i) out_o <= a_q;", "out_o on tx_clk_i takes a_q from clk_i"},
      {"always_ff @(posedge tx_clk_i) if (b_q) out_o <= !out_o;", "takes b_q from clk_i"},
      {"logic metastable_q; always_ff @(posedge tx_clk_i) {out_o, metastable_q} <= {metastable_q, "
       "a_q};",
       "metastable_q on tx_clk_i takes a_q"},
      {"ib_sync u (.clk_i(tx_clk_i), .data_i(a_q ^ b_q), .data_o(out_o));", "output of logic"},
      {"logic [1:0] m_q[2]; always_ff @(posedge clk_i) m_q[a_q] <= {2{b_q}};\n"
       "always_ff @(posedge tx_clk_i) out_o <= ^m_q[out_o];",
       "takes m_q from clk_i"},
      {"logic t_q; always_ff @(posedge tx_clk_i) t_q <= !t_q; assign out_o = t_q & a_q;",
       "out_o depends on registers of several clocks"},
      {"logic t_q; always_ff @(posedge tx_clk_i) t_q <= in_i; ib_sync u (.clk_i, .data_i(t_q), "
       ".data_o(out_o));\n"
       "(* keep *) logic kept; assign kept = b_q;",
       "in_i feeds registers of several clocks"}};
  for (const auto& [body, fault] : cases) {
    EXPECT_THAT(Sample(body).domains.faults(), ElementsAre(HasSubstr(fault))) << body;
  }
  const Sample safe(kSafe);
  EXPECT_THAT(safe.domains.faults(), IsEmpty());
  EXPECT_THAT(safe.domains.synchronizers(), ElementsAre("u_sync.metastable_q"));
}

TEST(Constraints, EachWrongNameAndEachOmissionIsFound) {
  const Sample sample(kSafe);
  const std::map<std::string, std::string> complete{
      {"a.xdc",
       "create_clock -period 4 [get_ports clk_i]\n"
       "create_clock -period 6 [get_ports {tx_clk_i}]\n"
       "set_max_delay -to [get_cells -hierarchical *metastable_q_reg*] 4\n"
       "set_property PACKAGE_PIN A1 [get_ports {*clk_i in_i}]\n"
       "set_property PACKAGE_PIN A2 [get_ports out_o]\n"},
      {"a.lpf",
       "FREQUENCY NET \"clk_i\" 250 MHZ;\nFREQUENCY PORT \"tx_clk_i\" 160 MHZ;\n"
       "MAXDELAY TO CELL \"*metastable_q*\" 4 NS;\n"
       "LOCATE COMP \"*_i\" SITE \"A1\";\nLOCATE COMP \"out_o\" SITE \"A2\";\n"}};
  const std::vector<std::array<std::string, 3>> typos{
      {"tx_clk_i", ":2 names tx_clk_j", "gives tx_clk_i a rate"},
      {"metastable_q", ":3 names *metastable_j", "bounds the crossing at u_sync.metastable_q"},
      {"out_o", ":5 names out_j", "gives out_o a pin"}};
  for (const auto& [file, text] : complete) {
    EXPECT_THAT(sample.faults_in(file, text), IsEmpty());
    for (const auto& [name, unknown, omitted] : typos) {
      std::string wrong = text;
      wrong[text.find(name) + name.size() - 1] = 'j';
      EXPECT_THAT(sample.faults_in(file, wrong),
                  ElementsAre(HasSubstr(unknown), HasSubstr(omitted)));
    }
  }
  EXPECT_THAT(sample.faults_in("a.xdc", complete.at("a.xdc") + "set_false_path -to [get_clocks x]"),
              ElementsAre(HasSubstr("cannot be checked")));
}

TEST(Constraints, AnExportHasThoseOfItsOwnClocksAtItsOwnRates) {
  const os::ScratchFolder folder;
  tb::export_design({"ib_fifo"}, folder.path());
  EXPECT_THAT(os::read_file(folder / "clocks.xdc"), testing::Not(HasSubstr("tx_clk_i")));
  EXPECT_FALSE(std::filesystem::exists(folder / "crossings.xdc"));
  tb::export_design({"ib_phy",
                     {{"BYTES", 8},
                      {"LANES", 1},
                      {"SERDES_BITS", 40},
                      {"SPEEDS", 3},
                      {"WIDTHS", 1},
                      {"FECS", 1},
                      {"CYCLES_PER_MS", 156250}}},
                    folder.path());
  EXPECT_THAT(os::read_file(folder / "clocks.sdc"),
              HasSubstr("core_mhz 156.25\nset word_mhz 125\n"));
  EXPECT_THAT(os::read_file(folder / "crossings.xdc"), HasSubstr("fastest_mhz 156.25\n"));
}

TEST(Crossings, ThePortHasOneQueueAndThreeSynchronizersForEachWordClockAndNothingElse) {
  const Report report = synthesize({.design = {"ib_port"}, .target = "rtl"});
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_EQ(report.figure("clock_domains"), 6);
  EXPECT_EQ(report.figure("crossing_queues"), 5);
  EXPECT_EQ(report.figure("synchronizers"), 15);
}

TEST(Crossings, TheVersaBoardIsSafeAndFullyConstrained) {
  const Report report = synthesize({.design = {"ib_versa"}, .target = "rtl"});
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_EQ(report.figure("clock_domains"), 5);
}

TEST(LongCrossings, TheAlveoCardIsSafeAndFullyConstrained) {
  const Report report = synthesize({.design = {"ib_alveo_u50"}, .target = "rtl"});
  EXPECT_THAT(report.failures, IsEmpty());
  EXPECT_EQ(report.figure("clock_domains"), 7);
}

TEST(LongCrossings, EveryBlockIsSafeAndFullyConstrained) {
  for (const std::string& top : tb::block_names()) {
    EXPECT_THAT(synthesize({.design = {top}, .target = "rtl"}).failures, IsEmpty()) << top;
  }
}

}  // namespace
}  // namespace lemni::synth
