// A faulty design may put anything on a twin's inputs. These tell most under the sanitizers.
#include <gtest/gtest.h>

#include <optional>

#include "lemni/common/error.hpp"
#include "tb/tools/vectors/script.hpp"

namespace lemni::blocks {
namespace {

constexpr const char* kExtremes[] = {
    "", "BYTES=8 SLOTS=1 SYMBOLS=2 GROUPS=1 BLOCKS=1 WIDTH=20 DEPTH=4 VLS=1 MTU=256 ANY_SLOT=1",
    "BYTES=128 SLOTS=16 SYMBOLS=32 GROUPS=4 WIDTH=320 VLS=15 PORTS=9 CHECK_ONLY=1 ADDRESS_BITS=32",
    "BYTES=8 N=3 K=1 SYMBOLS=2 LANES=1 SERDES_BITS=20 SPEEDS=7 WIDTHS=1 FECS=1 RELAY=1 LIDS=8",
    "BYTES=128 N=1023 K=991 SYMBOLS=96 LANES=12 SERDES_BITS=320 SPEEDS=255 WIDTHS=31 FECS=63"};

/// Those of the settings that the block has.
Parameters parameters_for(const std::string& name, const char* settings) {
  Parameters parameters = parse_settings(split_list(settings));
  parameters["CYCLES_PER_MS"] = 1;
  const Block usual(name);
  std::erase_if(parameters,
                [&](const auto& each) { return !usual.parameters().contains(each.first); });
  return parameters;
}

/// Some extremes do not go together, and are refused.
void with_extreme_parameters(const std::function<void(vectors::Script&)>& run) {
  int built = 0;
  for (const char* settings : kExtremes) {
    for (const std::string& name : block_names()) {
      SCOPED_TRACE(name + " " + settings);
      std::optional<Block> block;
      try {
        block.emplace(name, parameters_for(name, settings));
      } catch (const InputError&) {
        continue;
      }
      ++built;
      vectors::Script script(*block, 3, 300);
      EXPECT_NO_THROW(run(script));
    }
  }
  EXPECT_GT(built, 4 * block_names().size());
}

TEST(Blocks, AnyValueOnAnyInputIsSafe) { with_extreme_parameters(vectors::run_word_stimulus); }

TEST(Blocks, EveryStimulusEndsWhateverTheParameters) {
  with_extreme_parameters([](vectors::Script& script) {
    script.on_step = [steps = 0](int /*clock*/) mutable {
      if (++steps > 1'000'000) throw std::runtime_error("it does not end");
    };
    script.run();
  });
}

TEST(Blocks, AnyValueIsSafeInTheMidstOfGoodTraffic) {
  struct Enough {};
  for (const std::string& name : block_names()) {
    SCOPED_TRACE(name);
    Block block(name, parameters_for(name, ""));
    vectors::Script script(block, 4, 300);
    Random random(5);
    int steps_left = 3000;
    bool begun = false;
    script.on_section = [&](const std::string& section) { begun = begun || section == "random"; };
    script.on_step = [&](int /*clock*/) {
      if (!begun) return;
      if (--steps_left == 0) throw Enough();
      const int index = random.below(block.ports().size());
      const Port& port = block.ports()[index];
      if (port.direction != Direction::input || port.name.ends_with("rst_i")) return;
      std::vector<std::uint8_t> value(port.bytes());
      for (std::uint8_t& byte : value) byte = random.next();
      block.set(index, value);
    };
    try {
      script.run();
    } catch (const Enough&) {
      continue;
    }
    EXPECT_TRUE(begun);
  }
}

}  // namespace
}  // namespace lemni::blocks
