#include <gmock/gmock.h>

#include <set>

#include "tb/bench/link/link_run.hpp"
#include "tb/bench/link/port_pair.hpp"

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

// A fault in the wiring of a block shows in one of the blocks that it holds, and the message
// names both: "ib_framer (in ib_link_tx, in ib_link, in ib_port) differs from its twin".
TEST(PlantedFaults, EachMakesTheHarnessFailAndNameItsBlock) {
  RunOptions options = faulty_run();
  for (int index = 0; const tb::Fault& fault : faults()) {
    options.planted = index++;
    EXPECT_THAT(run_link(options).failures(),
                testing::ElementsAre(testing::ContainsRegex("(^|in )" + fault.module + "[ ,)]")))
        << fault.original;
  }
}

TEST(PlantedFaults, ChangeNothingWhileTheySleep) {
  EXPECT_THAT(run_link(faulty_run()).failures(), testing::IsEmpty());
}

TEST(PlantedFaults, CoverEveryBlockThatHasATwin) {
  const top::PortShape shape{phy::PhyShape::for_mode({})};
  top::PortTwin twin(shape);
  Pins pins;
  twin.pins(pins);
  const tb::Simulator rtl(port_design(shape));
  std::set<std::string> without;
  for (const Pin& pin : pins.all()) without.insert(rtl.module_of(pin.block));
  for (const tb::Fault& fault : faults()) without.erase(fault.module);
  EXPECT_THAT(without, testing::IsEmpty());
}

}  // namespace
}  // namespace lemni::cosim
