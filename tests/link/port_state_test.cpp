#include <gtest/gtest.h>

#include <set>

#include "lemni/common/random.hpp"
#include "lemni/link/twin/port_state_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::link {
namespace {

using enum PortState;

class PortStates : public testing::Test {
 protected:
  PortStates() { bench.reset(); }

  // Applies one cycle of events with the link up, and lets them take effect.
  PortState after(PortStateTwin::Inputs events) {
    for (const PortStateTwin::Inputs& inputs : {events, {}}) {
      twin.in = inputs;
      twin.in.link_up = true;
      bench.cycle();
    }
    return twin.out.state;
  }

  void arm() {
    ASSERT_EQ(after({}), initialize);
    ASSERT_EQ(after({.command = armed}), armed);
  }

  PortStateTwin twin;
  tb::Lockstep bench{{"ib_port_state"}, twin};
};

TEST_F(PortStates, ArmedCannotBeSkipped) {
  after({.peer_normal = true});
  EXPECT_EQ(after({.command = active}), initialize);
  EXPECT_EQ(after({.command = armed}), armed);
}

TEST_F(PortStates, ActiveWaitsUntilThePeerIsArmed) {
  arm();
  EXPECT_EQ(after({.command = active}), armed);
  EXPECT_EQ(after({.peer_normal = true}), active);
}

TEST_F(PortStates, ADataPacketMakesAnArmedPortActive) {
  arm();
  EXPECT_EQ(after({.peer_normal = true}), armed);
  EXPECT_EQ(after({.data_packet = true}), active);
}

TEST_F(PortStates, AnActivePortStartsOverWithItsPeer) {
  arm();
  EXPECT_EQ(after({.command = active, .peer_normal = true}), active);
  EXPECT_EQ(after({.peer_init = true}), initialize);
}

TEST_F(PortStates, OnlyTheLegalTransitionsHappen) {
  Random random(1);
  std::set<std::pair<PortState, PortState>> seen;
  for (int i = 0; i < 20000; ++i) {
    twin.in = {random.chance(0.01),
               random.chance(0.98),
               random.chance(0.3) ? static_cast<PortState>(random.below(8)) : no_change,
               random.chance(0.05),
               random.chance(0.3),
               random.chance(0.1)};
    const PortState before = twin.out.state;
    bench.cycle();
    if (twin.out.state != before) seen.emplace(before, twin.out.state);
  }
  const decltype(seen) legal{{down, initialize}, {initialize, armed}, {armed, active},
                             {initialize, down}, {armed, down},       {active, down}};
  EXPECT_EQ(seen, legal);
}

}  // namespace
}  // namespace lemni::link
