// Each packet block's own lockstep comparison can fail, and names the block at fault.
#include <gtest/gtest.h>

#include "lemni/link/twin/builder_twin.hpp"
#include "lemni/link/twin/crc_check_twin.hpp"
#include "lemni/link/twin/crc_insert_twin.hpp"
#include "lemni/link/twin/parser_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/slot_stream.hpp"

namespace lemni::link {
namespace {

const std::vector<tb::Fault> kFaults = {
#include "tests/top/faults/packets.inc"
    {"ib_parser", "seen_q >= overhead", "seen_q < overhead"},
    {"ib_builder", "-payload_bytes_q[1:0]", "~payload_bytes_q[1:0]"},
};

template <class Twin>
void expect_named(const std::vector<std::string>& modules) {
  tb::Design design{modules.front(), {{"BYTES", 8}}};
  for (const tb::Fault& fault : kFaults) {
    if (std::count(modules.begin(), modules.end(), fault.module) != 0)
      design.faults.push_back(fault);
  }
  ASSERT_EQ(design.faults.size(), modules.size());
  for (std::size_t index = 0; index < design.faults.size(); ++index) {
    Twin twin(8);
    if constexpr (requires { twin.in.headers; }) twin.in.headers[0] = to_bits({}, {Header::lrh});
    tb::Lockstep bench(design, twin);
    bench.rtl().plant(static_cast<int>(index));
    bench.reset();
    Random random(1);
    std::string named = "nothing";
    try {
      for (const SlotWord& word : test::to_stream(test::assorted_packets(random), 1, {}, random)) {
        twin.in.word = word;
        bench.cycle();
      }
    } catch (const tb::Mismatch& mismatch) {
      named = mismatch.module;
    }
    EXPECT_EQ(named, design.faults[index].module);
  }
}

TEST(LongPacketFaults, EachIsTracedToItsBlock) {
  expect_named<CrcInsertTwin>({"ib_crc_insert", "ib_icrc", "ib_vcrc"});
  expect_named<CrcCheckTwin>({"ib_crc_check"});
  expect_named<ParserTwin>({"ib_parser"});
  expect_named<BuilderTwin>({"ib_builder"});
}

}  // namespace
}  // namespace lemni::link
