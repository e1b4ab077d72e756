#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "lemni/common/error.hpp"
#include "lemni/top/port_twin.hpp"
#include "tb/bench/harness/simulator.hpp"
#include "tb/tools/vectors/script.hpp"
#include "tb/tools/vectors/vector_set.hpp"
#include "tests/support/environment.hpp"

namespace lemni::vectors {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// One of a set's files, read as $readmemh reads it.
class HexRows {
 public:
  explicit HexRows(const std::filesystem::path& path) : file_(path) {}

  bool next() {
    while (std::getline(file_, row_) && row_.starts_with("//")) continue;
    std::erase(row_, '_');
    return file_.good();
  }
  [[nodiscard]] int bits() const { return 4 * static_cast<int>(row_.size()); }
  [[nodiscard]] int digit(int lsb) const {
    const char text = row_[row_.size() - 1 - lsb / 4];
    return text <= '9' ? text - '0' : text - 'a' + 10;
  }

 private:
  std::ifstream file_;
  std::string row_;
};

struct Wired {
  std::string name;
  int lsb;
  bool is_clock;
  tb::Signal signal;
};

std::vector<Wired> wire(const nlohmann::json& row, const tb::Simulator& rtl) {
  std::vector<Wired> ports;
  for (const auto& port : row["ports"]) {
    ports.push_back({port["name"], port["lsb"], port["clock"], rtl.signal(port["name"])});
    EXPECT_EQ(port["bits"], ports.back().signal.bits) << port["name"];
  }
  return ports;
}

/// Runs a set on Lemni's RTL, knowing only what its manifest says.
void expect_rtl_agrees(const Request& request) {
  const os::ScratchFolder folder;
  write_vectors(request, folder.path());
  const auto manifest = nlohmann::json::parse(os::read_file(folder / "manifest.json"));
  // The RTL gets only the parameters that were asked for, so its defaults must be the model's.
  tb::Design design{request.block, request.parameters};
  if (manifest["parameters"].contains("SERDES_BITS")) design.parameters["CYCLES_PER_MS"] = 1;
  tb::Simulator rtl(design);
  const std::vector<Wired> inputs = wire(manifest["stimulus"], rtl);
  const std::vector<Wired> outputs = wire(manifest["expected"], rtl);
  ASSERT_EQ(inputs.size() + outputs.size(), rtl.ports("", "").size());

  HexRows stimulus(folder / "stimulus.hex"), expected(folder / "expected.hex");
  HexRows mask(folder / "mask.hex");
  const auto drive = [&](bool clocks) {
    for (const Wired& port : inputs) {
      if (clocks && !port.is_clock) continue;
      for (int bit = 0; bit < port.signal.bits; bit += 4) {
        port.signal.set(bit, std::min(4, port.signal.bits - bit),
                        port.is_clock == clocks ? stimulus.digit(port.lsb + bit) : 0);
      }
    }
    rtl.eval();
  };
  std::uint64_t row = 0, digits_compared = 0;
  for (; stimulus.next() && expected.next() && mask.next(); ++row) {
    ASSERT_EQ(stimulus.bits(), manifest["stimulus"]["bits"]);
    drive(false);
    for (const Wired& port : outputs) {
      for (int bit = 0; bit < port.signal.bits; bit += 4) {
        const int counted = mask.digit(port.lsb + bit);
        if (counted == 0) continue;
        const int theirs = port.signal.get(bit, std::min(4, port.signal.bits - bit));
        ++digits_compared;
        if ((theirs & counted) == expected.digit(port.lsb + bit)) continue;
        FAIL() << port.name << " bit " << bit << ", row " << row << " of " << manifest["sections"];
      }
    }
    drive(true);
  }
  EXPECT_EQ(row, manifest["rows"]);
  EXPECT_GT(digits_compared, row / 2);
}

TEST(Vectors, LemnisOwnRtlPassesThem) {
  expect_rtl_agrees({"ib_async_fifo", {{"WIDTH", 32}, {"DEPTH", 8}}});
  expect_rtl_agrees({"ib_8b10b_decoder", {{"SYMBOLS", 3}}});
  expect_rtl_agrees({"ib_crc_insert", {{"BYTES", 32}}});
}

TEST(LongVectorsWithOtherParameters, LemnisOwnRtlPassesThem) {
  for (const auto& [block, settings] :
       {std::pair{"ib_icrc", "BYTES=32 ANY_SLOT=1"},
        {"ib_vcrc", "BYTES=8 CHECK_ONLY=1"},
        {"ib_rs_decoder", "N=31 K=27 SYMBOLS=5"},
        {"ib_switch", "PORTS=2 BYTES=8 VLS=1 MTU=256 QUEUE_WORDS=64 LIDS=8"},
        {"ib_port", "BYTES=8 VLS=1 MTU=256 LANES=1 SERDES_BITS=40 SPEEDS=1 WIDTHS=1 FECS=1"}}) {
    SCOPED_TRACE(block);
    expect_rtl_agrees({block, parse_settings(split_list(settings))});
  }
}

class LongVectors : public testing::TestWithParam<std::string> {};
TEST_P(LongVectors, LemnisOwnRtlPassesThem) { expect_rtl_agrees({GetParam()}); }
INSTANTIATE_TEST_SUITE_P(, LongVectors, testing::ValuesIn(blocks::block_names()),
                         [](const auto& info) { return info.param; });

TEST(Vectors, EveryBlockHasCornerCasesBeforeRandomOnesAndMovesItsOutputs) {
  for (const std::string& name : blocks::block_names()) {
    Parameters parameters = blocks::Block(name).parameters();
    if (parameters.contains("SERDES_BITS")) parameters["CYCLES_PER_MS"] = 1;
    blocks::Block block(name, parameters);
    Script script(block, 1, 300);
    std::vector<std::string> sections;
    std::map<int, std::set<std::uint64_t>> seen;
    script.on_section = [&](const std::string& section) { sections.push_back(section); };
    script.on_step = [&](int /*clock*/) {
      for (int port = 0; port < std::ssize(block.ports()); ++port) {
        if (block.ports()[port].direction != blocks::Direction::output) continue;
        if (seen[port].size() < 2) seen[port].insert(block.get(port));
      }
    };
    script.run();
    EXPECT_GT(sections.size(), 2) << name;
    EXPECT_EQ(sections.back(), "random") << name;
    const auto moved = std::ranges::count(seen, 2, [](auto& port) { return port.second.size(); });
    EXPECT_GT(2 * moved, seen.size()) << name;
  }
}

TEST(Vectors, APortInLoopbackReceivesWhatItSends) {
  blocks::Block block("ib_port", {{"CYCLES_PER_MS", 1}});
  Script script(block, 1, 300);
  std::uint64_t sent = 0, received = 0;
  script.on_step = [&](int clock) {
    const auto& twin = block.twin<top::PortTwin>();
    sent += clock == 0 && twin.in.tx.valid && twin.tx_ready() ? 1 : 0;
    for (int vl = 0; clock == 0 && vl <= 4; ++vl) {
      received += twin.rx().valid(vl) && link::has(twin.in.rx_ready, vl) ? 1 : 0;
    }
  };
  script.run();
  EXPECT_GT(sent, 500);
  EXPECT_GE(received, sent);
}

TEST(Vectors, TheSeedAloneDecidesTheFiles) {
  const auto stimulus = [](std::uint64_t seed) {
    const os::ScratchFolder folder;
    write_vectors({.block = "ib_rs_decoder", .seed = seed, .random_cycles = 50}, folder.path());
    return os::read_file(folder / "stimulus.hex");
  };
  EXPECT_TRUE(stimulus(5) == stimulus(5));
  EXPECT_FALSE(stimulus(5) == stimulus(6));
}

TEST(Vectors, AFileInTheWayIsKeptUnlessItMayBeReplaced) {
  const os::ScratchFolder folder;
  os::write_file(folder / "bench.v", "mine");
  EXPECT_THAT([&] { write_vectors({"ib_fifo"}, folder.path()); },
              ThrowsMessage<InputError>(HasSubstr("bench.v is in the way")));
  EXPECT_EQ(os::read_file(folder / "bench.v"), "mine");
  write_vectors({.block = "ib_fifo", .replace = true}, folder.path());
  EXPECT_THAT(os::read_file(folder / "bench.v"), HasSubstr("module bench"));
}

TEST(Vectors, TheCommandNamesAWrongBlockOrParameter) {
  const os::ScratchFolder folder;
  for (const auto& [block, setting, message] :
       {std::tuple{"ib_nothing", "N=1", "no model of 'ib_nothing'"},
        {"ib_fifo", "N=1", "it has WIDTH DEPTH"},
        {"ib_parser", "BYTES=48", "BYTES must be one of 8, 32, 64, 128"},
        {"ib_rs_encoder", "K=515", "even"},
        {"ib_port", "FECS=2", "no mode"}}) {
    const os::Outcome outcome =
        test::run_lemni({"vectors", block, "--set", setting, "--out", folder / "set"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.output, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(folder / "set"));
  }
}

class IcarusVectors : public testing::Test {
 protected:
  void SetUp() override {
    write_vectors({"ib_rs_encoder", {{"N", 544}, {"SYMBOLS", 4}}, 1, 300}, folder.path());
  }
  os::Outcome simulate(const std::string& module) {
    const auto design = os::source_root() / "docs/examples/vectors/kp4_encoder.v";
    const os::Outcome compiled =
        os::run({"iverilog", "-g2005", "-DDUT=" + module, "bench.v", design}, folder.path());
    EXPECT_EQ(compiled.status, 0) << compiled.output;
    return os::run({"vvp", "a.out"}, folder.path());
  }
  os::ScratchFolder folder;
};

TEST_F(IcarusVectors, AnotherEncoderPasses) {
  const os::Outcome outcome = simulate("kp4_encoder");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("PASS"));
}

TEST_F(IcarusVectors, AWrongGeneratorFailsAtTheFirstParityThatIsNotZero) {
  const os::Outcome outcome = simulate("kp4_encoder #(.FIRST_ROOT(2))");
  EXPECT_NE(outcome.status, 0);
  // Reset, two words of zeros, 128 beats of message, and the latency.
  EXPECT_THAT(outcome.output, HasSubstr(fmt::format("row {}: symbols_o", 4 + 2 * 136 + 128 + 2)));
}

TEST_F(IcarusVectors, AFileCutShortFails) {
  const std::string whole = os::read_file(folder / "mask.hex");
  os::write_file(folder / "mask.hex", whole.substr(0, whole.find("// row 4")));
  const os::Outcome outcome = simulate("kp4_encoder");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("row 4 is missing"));
}

}  // namespace
}  // namespace lemni::vectors
