#include <gmock/gmock.h>

#include <bit>
#include <deque>

#include "lemni/link/twin/unpack_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/far_end.hpp"

namespace lemni::link {
namespace {

using cosim::PacketSink;
using cosim::PacketSource;
using cosim::Packing;

// Returns the share of cycles that moved an output beat.
double unpack(int bytes, Packing packing, double pace) {
  UnpackTwin twin(bytes);
  tb::Lockstep bench({"ib_unpack", {{"BYTES", bytes}}}, twin);
  bench.reset();
  Random random(bytes);
  PacketSource source(bytes, packing);
  std::deque<PacketBytes> expected;
  for (int i = 0; i < 1500; ++i) {
    expected.push_back(make_packet(headers_for(0), random.between(5, i % 2 ? 12 : 80), random));
    source.push(expected.back());
  }
  PacketBytes frame;
  int beats = 0;
  while (!expected.empty() && bench.cycles_compared() < 100000 && !testing::Test::HasFailure()) {
    if (!twin.in.packed.valid && random.chance(pace)) twin.in.packed = source.beat();
    twin.in.ready = random.chance(pace);
    twin.settle();
    if (const Beat& beat = twin.out.beat; beat.valid && twin.in.ready) {
      int size = 0;
      for (const std::uint8_t keep : beat.keep) size += std::popcount(keep);
      EXPECT_TRUE(beat.last || size == bytes);
      const auto* data = reinterpret_cast<const std::uint8_t*>(beat.data.data());
      frame.insert(frame.end(), data, data + size);
      if (beat.last) {
        EXPECT_EQ(std::exchange(frame, {}), expected.front());
        expected.pop_front();
      }
      ++beats;
    }
    const bool taken = twin.in.packed.valid && twin.out.packed_ready;
    bench.cycle();
    if (taken) {
      source.pop();
      twin.in.packed.valid = false;
    }
  }
  EXPECT_TRUE(expected.empty());
  return static_cast<double>(beats) / static_cast<double>(bench.cycles_compared());
}

TEST(Unpack, GivesEachPacketAFrameFromByteZero) { unpack(64, Packing::dense, 0.7); }

TEST(Unpack, PassesAPlainStreamAtFullRate) { EXPECT_GT(unpack(64, Packing::plain, 1), 0.999); }

TEST(LongUnpack, WorksAtEveryDatapath) {
  for (const int bytes : {8, 32, 128}) unpack(bytes, Packing::dense, 0.7);
}

TEST(PacketStream, SinkRefusesBeatsThatBreakTheRules) {
  const auto take = [](PerSlot<std::uint8_t> keep, bool last) {
    PacketSink(32).take({.valid = true, .keep = keep, .last = last});
  };
  EXPECT_NO_THROW(take({0, 0xff, 0x03, 0}, true));
  EXPECT_THROW(take({0xff, 0, 0xff, 0x03}, true), std::runtime_error);
  EXPECT_THROW(take({0xff, 0x0f, 0, 0}, true), std::runtime_error);
  EXPECT_THROW(take({0xff, 0x03, 0, 0xff}, true), std::runtime_error);
}

}  // namespace
}  // namespace lemni::link
