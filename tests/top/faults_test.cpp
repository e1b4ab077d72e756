#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tb/bench/link/link_run.hpp"
#include "tb/bench/link/port_pair.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/flow/design/sv_text.hpp"

namespace lemni::cosim {
namespace {

const std::vector<tb::Fault>& faults() {
  static const std::vector<tb::Fault> all{
#include "tests/top/faults/common.inc"
#include "tests/top/faults/lanes.inc"
#include "tests/top/faults/linkrx.inc"
#include "tests/top/faults/linktx.inc"
#include "tests/top/faults/mgmt.inc"
#include "tests/top/faults/packets.inc"
#include "tests/top/faults/rs.inc"
#include "tests/top/faults/rs_pcs.inc"
#include "tests/top/faults/training.inc"
#include "tests/top/faults/wiring.inc"
  };
  return all;
}

RunOptions faulty_run() { return {.ber = 7e-4, .packets = 600, .faults = faults()}; }

std::set<std::string> compared_blocks() {
  const top::PortShape shape{phy::PhyShape::for_mode({})};
  top::PortTwin twin(shape);
  Pins pins;
  twin.pins(pins);
  const tb::Simulator rtl(port_design(shape));
  std::set<std::string> modules;
  for (const Pin& pin : pins.all()) modules.insert(rtl.module_of(pin.block));
  return modules;
}

/// The module itself if it is compared, and otherwise the nearest compared ones that hold it.
std::set<std::string> blocks_to_blame(const std::string& module) {
  static const std::set<std::string> compared = compared_blocks();
  static const auto held_by = [] {
    std::map<std::string, std::set<std::string>> held;
    for (const auto& [name, path] : tb::rtl_files()) {
      held[name] = tb::referenced_names(os::read_file(path));
    }
    return held;
  }();
  if (compared.contains(module)) return {module};
  std::set<std::string> nearest;
  for (const auto& [outer, held] : held_by) {
    if (outer != module && held.contains(module)) nearest.merge(blocks_to_blame(outer));
  }
  return nearest;
}

// A fault in the wiring of a block shows in one of the blocks that it holds, and the message
// names both: "ib_link_tx (in ib_link, in ib_port) differs from its twin". An assertion may see a
// fault sooner.
TEST(PlantedFaults, EachFailsAnAssertionOrIsBlamedOnTheNearestComparedBlock) {
  RunOptions options = faulty_run();
  for (int index = 0; const tb::Fault& fault : faults()) {
    options.planted = index++;
    const std::string blame = fmt::format("(^|in )({})[ ,)]| fails assertion ",
                                          fmt::join(blocks_to_blame(fault.module), "|"));
    EXPECT_THAT(run_link(options).failures(), testing::ElementsAre(testing::ContainsRegex(blame)))
        << fault.original;
  }
}

TEST(PlantedFaults, ChangeNothingWhileTheySleep) {
  EXPECT_THAT(run_link(faulty_run()).failures(), testing::IsEmpty());
}

TEST(PlantedFaults, CoverEveryBlockThatHasATwin) {
  std::set<std::string> without = compared_blocks();
  for (const tb::Fault& fault : faults()) without.erase(fault.module);
  EXPECT_THAT(without, testing::IsEmpty());
}

}  // namespace
}  // namespace lemni::cosim
