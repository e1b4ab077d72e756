#include <gmock/gmock.h>

#include <cstdint>

#include "lemni/common/random.hpp"
#include "lemni/common/twin/async_fifo_twin.hpp"
#include "lemni/common/twin/fifo_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni {
namespace {

using tb::Lockstep;

TEST(Fifo, KeepsEveryWordInOrderWhileFillingAndDraining) {
  FifoTwin<std::uint64_t> twin(8);
  Lockstep bench({"ib_fifo", {{"DEPTH", 8}}}, twin);
  bench.reset();
  Random random(1);
  std::uint64_t next_out = 0;
  for (int cycle = 0; cycle < 4000; ++cycle) {
    const bool filling = cycle / 100 % 2 == 0;
    twin.in.valid = random.chance(filling ? 0.8 : 0.3);
    twin.in.ready = random.chance(filling ? 0.3 : 0.8);
    if (twin.out.valid && twin.in.ready) {
      ASSERT_EQ(twin.out.data, next_out++);
    }
    const bool taken = twin.in.valid && twin.out.ready;
    bench.cycle();
    if (taken) ++twin.in.data;
  }
  EXPECT_GT(next_out, 1000);
}

TEST(AsyncFifo, KeepsEveryWordInOrderAtAnyRatioOfClocks) {
  AsyncFifoTwin<std::uint32_t> twin(8);
  Lockstep bench({"ib_async_fifo", {{"WIDTH", 32}, {"DEPTH", 8}}}, twin);
  const auto write = [&] { bench.edge(bench.clock("write_clk_i"), [&] { twin.clock_write(); }); };
  const auto read = [&] { bench.edge(bench.clock("read_clk_i"), [&] { twin.clock_read(); }); };
  twin.in.write_rst = twin.in.read_rst = true;
  for (int i = 0; i < 3; ++i) {
    write();
    read();
  }
  twin.in.write_rst = twin.in.read_rst = false;
  Random random(2);
  std::uint32_t next_out = 0;
  for (int edge = 0; edge < 8000; ++edge) {
    twin.in.write_valid = random.chance(0.8);
    twin.in.read_ready = random.chance(0.8);
    if (random.chance(edge / 200 % 2 == 0 ? 0.75 : 0.25)) {
      const bool taken = twin.in.write_valid && twin.out.write_ready;
      write();
      if (taken) ++twin.in.write_data;
    } else {
      if (twin.out.read_valid && twin.in.read_ready) {
        ASSERT_EQ(twin.out.read_data, next_out++);
      }
      read();
    }
    bench.check();
  }
  EXPECT_GT(next_out, 1000);
}

TEST(Harness, NamesTheBlockAndPortOfAPlantedFault) {
  FifoTwin<std::uint64_t> twin(32);
  Lockstep bench({.top = "ib_fifo", .faults = {{"ib_fifo", "read_q + 1'b1", "read_q + 2'd2"}}},
                 twin);
  bench.reset();
  twin.in.valid = twin.in.ready = true;
  const auto run = [&] {
    for (int cycle = 0; cycle < 10; ++cycle) bench.cycle();
  };
  run();
  bench.rtl().plant(0);
  EXPECT_THAT(run, testing::ThrowsMessage<tb::Mismatch>(testing::AllOf(
                       testing::HasSubstr("ib_fifo differs from its twin at cycle 11"),
                       testing::HasSubstr("level_o: RTL 0x0, model 0x1"))));
}

}  // namespace
}  // namespace lemni
