#include <gmock/gmock.h>

#include "tb/bench/harness/mismatch.hpp"
#include "tests/support/clocked_rtl.hpp"

namespace lemni::phy {
namespace {

/// A neighbour that holds an input high for good, and the assertion that must stop it.
struct Breach {
  tb::Design design;
  const char* input;
  const char* assertion;
};

TEST(PhyAssertions, StopANeighbourThatBreaksAContract) {
  for (const Breach& breach : std::initializer_list<Breach>{
           {{"ib_rs_pacer"}, "beat_sent_i", "only_beats_asked_for_are_sent"},
           {{"ib_rs_packer"}, "valid_i", "words_come_at_the_pace_asked"},
           {{"ib_block_lane_tx"}, "valid_i", "every_beat_finds_room"},
           {{"ib_8b10b_framer", {{"BYTES", 8}}}, "valid_i", "only_requests_are_answered"},
           {{"ib_lanes_tx", {{"LANES", 1}}}, "valid_i", "every_word_finds_room"},
           {{"ib_beat_buffer"}, "write_i", "never_overflows"},
           {{"ib_beat_buffer"}, "read_i", "reads_only_what_it_holds"},
           {{"ib_rs_solver", {{"T", 2}}}, "start_i", "starts_only_when_done"},
           {{"ib_fire_burst_finder"}, "start_i", "starts_only_when_it_has_turned"},
       }) {
    test::ClockedRtl rtl(breach.design);
    rtl.reset();
    rtl.set(breach.input, 1);
    const auto run = [&] {
      for (int cycle = 0; cycle < 100; ++cycle) rtl.tick();
    };
    EXPECT_THAT(run,
                testing::ThrowsMessage<tb::AssertionFailure>(testing::HasSubstr(breach.assertion)));
  }
}

}  // namespace
}  // namespace lemni::phy
