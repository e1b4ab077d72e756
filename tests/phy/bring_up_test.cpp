// Whole ports, with a subnet manager that is as quick as one can be. RTL and twin may agree on a
// link that never comes up, so these tests ask the twins alone, on many cables.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "lemni/top/port_twin.hpp"
#include "tb/bench/link/cable.hpp"
#include "tb/bench/link/register_master.hpp"

namespace lemni::phy {
namespace {

using link::PortState;

constexpr int kMostDelayBits = 2000;
/// The flow-control watchdog's period, over all lanes.
constexpr double kWatchdogBits = 6.4e6;

/// Two ports on a cable that the seed wires: each lane's delay and polarity, and the lanes' order.
class ManagedPorts {
 public:
  ManagedPorts(const Mode& mode, std::uint64_t seed)
      : shape_{PhyShape::for_mode(mode)}, cable_(plug(ends_[0], 100), plug(ends_[1], -100), seed) {
    Random random(~seed);
    const int symbol_bits = is_pam4(mode.speed) ? 2 : 1;
    for (const int end : {0, 1}) {
      cable_.from(end).set_reversed(random.chance(0.5));
      for (int lane = 0; lane < shape_.phy.lanes; ++lane) {
        cable_.from(end).set_delay(lane, symbol_bits * random.below(kMostDelayBits / symbol_bits));
        cable_.from(end).set_inverted(lane, random.chance(0.5));
      }
    }
    for (End& end : ends_) end.port.in.rst = true;
    for (int edge = 0; edge < 2 * cable_.reset_cycles() + 2; ++edge) step();
    for (End& end : ends_) end.port.in.rst = false;
  }

  /// Whether both ports became Active, and neither went Down on the way.
  bool come_up(double most_seconds) {
    const auto active = [](const End& end) { return end.port.state() == PortState::active; };
    while (!std::ranges::all_of(ends_, active) && cable_.seconds() < most_seconds) step();
    return std::ranges::all_of(ends_, active) && !fell_;
  }
  [[nodiscard]] double seconds_apart() const { return std::abs(ends_[0].up_at - ends_[1].up_at); }

 private:
  struct End {
    explicit End(const top::PortShape& shape) : port(shape) {}

    top::PortTwin port;
    cosim::RegisterMaster registers;
    double up_at = 0;
  };

  cosim::Plug plug(End& end, double ppm) const {
    return {shape_.phy,
            &end.port.serdes(),
            &end.port.rx_words(),
            [&end] { end.port.clock_tx(); },
            [&end, all = low_mask(shape_.phy.lanes)] { end.port.clock_rx(all); },
            ppm};
  }

  void step() {
    End& end = ends_[cable_.next_core_edge()];
    const PortState state = end.port.state();
    const bool up = !end.port.in.rst && state != PortState::down;
    fell_ |= !up && end.up_at > 0;
    if (up && end.up_at == 0) end.up_at = cable_.seconds();
    if (up && state != PortState::active && end.registers.idle()) {
      end.registers.write(mgmt::reg("port_command").address, static_cast<int>(state) + 1);
    }
    end.port.in.bus = end.registers.cycle(end.port.bus());
    end.port.clock();
  }

  top::PortShape shape_;
  std::array<End, 2> ends_{End(shape_), End(shape_)};
  cosim::Cable cable_;
  bool fell_ = false;
};

void expect_up_at_the_first_try(const Mode& mode, int first_seed, int seeds) {
  for (int seed = first_seed; seed < first_seed + seeds; ++seed) {
    SCOPED_TRACE(to_string(mode) + ", seed " + std::to_string(seed));
    ManagedPorts ports(mode, seed);
    ASSERT_TRUE(ports.come_up(mode.fec == Fec::fire ? 1.1e-3 : 2e-4));
    // The port that is first must hear flow control from the other before its watchdog fires.
    EXPECT_LT(ports.seconds_apart() * data_rate(mode), kWatchdogBits / 2);
  }
}

TEST(BringUp, BothEndsOfAFireLinkComeUpTogetherHoweverLongEachSearches) {
  expect_up_at_the_first_try({Speed::fdr, Width::x4, Fec::fire}, 1, 8);
}

TEST(BringUp, EveryOtherModeComesUpAtTheFirstTry) {
  for (int seed = 1; const Mode& mode : modes_of(Abilities::all())) {
    if (mode.fec != Fec::fire) expect_up_at_the_first_try(mode, seed++, 1);
  }
}

class LongBringUp : public testing::TestWithParam<Mode> {};

TEST_P(LongBringUp, TheModeComesUpAtTheFirstTryOnManyCables) {
  expect_up_at_the_first_try(GetParam(), 100, GetParam().fec == Fec::fire ? 10 : 40);
}

INSTANTIATE_TEST_SUITE_P(Long, LongBringUp, testing::ValuesIn(modes_of(Abilities::all())),
                         [](const auto& info) {
                           std::string name = to_string(info.param);
                           std::erase_if(name, [](char letter) { return !std::isalnum(letter); });
                           return name;
                         });

}  // namespace
}  // namespace lemni::phy
