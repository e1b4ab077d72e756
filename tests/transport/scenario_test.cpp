#include "tb/bench/rdma/scenario.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "lemni/common/error.hpp"
#include "lemni/link/opcodes.hpp"
#include "lemni/transport/operations.hpp"
#include "tests/support/environment.hpp"
#include "tests/transport/scenarios.hpp"

namespace lemni::rdma {
namespace {

using testing::HasSubstr;

std::string example_path(const std::string& name) {
  return os::source_root() / "tb/scenarios" / (name + ".toml");
}

/// A different wire, memory and length of list for each seed.
Scenario varied(Medium medium, std::uint64_t seed, std::uint64_t messages) {
  const WireFaults wires[] = {{}, {.loss = 0.1}, {0, 0.15, 0.15}, {0.05, 0.05, 0.05}};
  const MemoryTiming memories[] = {{}, {20, 0.2}, {200, 0.02}};
  constexpr std::uint32_t kSges[] = {5, 1, 29, 5, 13};
  return {medium,
          {.seed = seed,
           .messages = messages,
           .max_bytes = 3000,
           .sges = kSges[seed % 5],
           .timeout = 6},
          {.memory = memories[seed % 3]},
          wires[seed % 4]};
}

TEST(Scenario, TheModelDeliversEveryReliableMessageOnceOnAnyWire) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) passes(varied(Medium::model, seed, 4000));
  for (const char* name : {"lossy-wire", "many-queue-pairs"}) {
    Scenario scenario = load_scenario(example_path(name));
    scenario.medium = Medium::model;
    passes(scenario);
  }
  passes({Medium::model, {.messages = 200, .max_bytes = 300'000, .outstanding = 4, .timeout = 8}});
}

TEST(Scenario, TheRtlEqualsTheModelOnEveryOpcodeAndAnyWire) {
  std::map<std::string, std::uint64_t> coverage;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    for (const auto& [what, count] : passes(varied(Medium::wire, seed, 600)).work.coverage) {
      coverage[what] += count;
    }
  }
  for (int opcode = 0; opcode < 256; ++opcode) {
    const link::Service service = transport::service_of(opcode);
    if (link::is_defined(opcode) && service != link::Service::rd && service != link::Service::dc &&
        service != link::Service::cnp) {
      coverage.try_emplace(link::opcode_name(opcode));
    }
  }
  for (const auto& [what, count] : coverage) EXPECT_GT(count, 0) << what;
}

TEST(Scenario, AFileWithAMistakeIsRefusedByLine) {
  const os::ScratchFolder folder;
  const std::pair<std::string, std::string> mistakes[] = {
      {"version = 2", "version"},
      {"mesages = 5", "not a key"},
      {"rc = 0", "no connection"},
      {"mtu = 1500", "power of two"},
      {"min_bytes = 6000", "min_bytes"},
      {"operations = ['raed']", "not one of send"},
      {"loss = 0.1", "needs medium"},
      {"queue_pairs = 16\nrc = 15", "need 17"},
      {"max_bytes = 1_000_000\noutstanding = 100", "64 MB"}};
  for (const auto& [text, cause] : mistakes) {
    os::write_file(folder / "bad.toml", "\n" + text);
    EXPECT_THAT([&] { load_scenario(folder / "bad.toml"); },
                testing::ThrowsMessage<InputError>(
                    testing::AllOf(HasSubstr("bad.toml:2"), HasSubstr(cause))));
  }
}

TEST(ScenarioCommand, ReportsRecordsAndFailsWhenTheWireIsTooBad) {
  const os::ScratchFolder folder;
  const std::string file = folder / "run.toml", pcap = folder / "run.pcap";
  os::write_file(file, "medium = 'model'\nrc = 1\nloss = 0.05");
  const os::Outcome good =
      test::run_lemni({"cosim", file, "--messages", "77", "--json", "--pcap", pcap});
  ASSERT_EQ(good.status, 0) << good.output;
  const auto report = nlohmann::json::parse(good.output);
  EXPECT_EQ(report["completed"], 77);
  const auto checked = nlohmann::json::parse(test::run_lemni({"check", "--json", pcap}).output);
  EXPECT_EQ(checked["packets"], report["packets"]);
  EXPECT_EQ(test::run_lemni({"cosim", file, "--speed", "sdr"}).status, 2);

  os::write_file(file, "medium = 'model'\nrc = 1\nloss = 0.5");
  const os::Outcome bad = test::run_lemni({"cosim", file});
  EXPECT_EQ(bad.status, 1);
  EXPECT_THAT(bad.output, HasSubstr("retry exceeded"));
}

TEST(LongScenario, TheRtlEqualsTheModelOnManySeeds) {
  for (std::uint64_t seed = 4; seed < 28; ++seed) passes(varied(Medium::wire, seed, 2000));
  passes({Medium::wire,
          {.messages = 60, .max_bytes = 200'000, .outstanding = 4, .timeout = 8},
          {},
          {0.01}});
}

TEST(LongScenario, With16QueuePairs) {
  Scenario scenario = varied(Medium::wire, 7, 3000);
  scenario.work.rc = 8;
  scenario.adapters.capacity = {.queue_pairs = 16};
  ASSERT_EQ(scenario.work.contexts(), 16);
  passes(scenario);
}

TEST(LongScenario, With4096QueuePairs) { passes(load_scenario(example_path("many-queue-pairs"))); }

TEST(LongScenario, OnALossyWire) { passes(load_scenario(example_path("lossy-wire"))); }

TEST(LongScenario, OnACableCleanAndNoisy) {
  EXPECT_EQ(passes(load_scenario(example_path("mixed"))).work.coverage.at("sequence_nak"), 0);
  EXPECT_GT(passes(load_scenario(example_path("noisy-cable"))).work.coverage.at("sequence_nak"), 0);
}

}  // namespace
}  // namespace lemni::rdma
