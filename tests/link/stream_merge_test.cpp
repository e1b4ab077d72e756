#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>

#include "lemni/common/random.hpp"
#include "tb/bench/harness/simulator.hpp"
#include "tb/bench/link/packet_stream.hpp"

namespace lemni::link {
namespace {

using cosim::PacketBytes;

class StreamMerge : public testing::Test {
 protected:
  static constexpr int kBytes = 64, kStreams = 5;

  StreamMerge() {
    rtl_.signal("rst_i").set(1);
    edge();
    rtl_.signal("rst_i").set(0);
  }

  /// A packet's first byte names its stream.
  void offer(int stream, std::size_t words) {
    PacketBytes packet(4 * words + 2);
    std::ranges::generate(packet, [this] { return random_.next(); });
    packet[0] = stream;
    expected_[stream].push_back(packet);
    sources_[stream].push(packet);
  }

  /// Runs until all has come out, in order for each stream. Returns the cycles.
  int drain(double pauses) {
    int cycles = 0;
    for (; !std::ranges::all_of(expected_, &std::deque<PacketBytes>::empty); ++cycles) {
      if (cycles == 100'000) throw std::runtime_error("the merge hangs");
      drive(pauses);
      rtl_.eval();
      for (int stream = 0; stream < kStreams; ++stream) {
        if ((valid_.get() & ready_.get()) >> stream & 1) sources_[stream].pop();
      }
      offered_ = valid_.get() & ~ready_.get();
      if (rtl_.signal("tvalid_o").get() != 0 && rtl_.signal("tready_i").get() != 0) take();
      edge();
    }
    return cycles;
  }

  Random random_{1};
  std::vector<int> turns_;

 private:
  void edge() {
    for (const int level : {1, 0}) {
      rtl_.signal("clk_i").set(level);
      rtl_.eval();
    }
  }

  void drive(double pauses) {
    rtl_.signal("tready_i").set(!random_.chance(pauses));
    for (int stream = 0; stream < kStreams; ++stream) {
      const Beat& beat = sources_[stream].beat();
      valid_.set(stream, 1, beat.valid && ((offered_ >> stream & 1) || !random_.chance(pauses)));
      std::memcpy(rtl_.signal("packed_tdata_i").bytes + stream * kBytes, beat.data.data(), kBytes);
      std::memcpy(rtl_.signal("packed_tkeep_i").bytes + stream * 8, beat.keep.data(), 8);
      rtl_.signal("packed_tlast_i").set(stream, 1, beat.last);
    }
  }

  void take() {
    Beat beat{.valid = true, .last = rtl_.signal("tlast_o").get() != 0};
    std::memcpy(beat.data.data(), rtl_.signal("tdata_o").bytes, kBytes);
    std::memcpy(beat.keep.data(), rtl_.signal("tkeep_o").bytes, 8);
    sink_.take(beat);
    if (const auto packet = sink_.pop()) {
      std::deque<PacketBytes>& expected = expected_.at(packet->front());
      if (expected.empty() || *packet != expected.front()) throw std::runtime_error("wrong packet");
      expected.pop_front();
      turns_.push_back(packet->front());
    }
  }

  tb::Simulator rtl_{{"ib_stream_merge"}};
  tb::Signal valid_ = rtl_.signal("packed_tvalid_i"), ready_ = rtl_.signal("packed_tready_o");
  std::vector<cosim::PacketSource> sources_{kStreams, {kBytes, cosim::Packing::dense}};
  std::array<std::deque<PacketBytes>, kStreams> expected_;
  cosim::PacketSink sink_{kBytes};
  std::uint64_t offered_ = 0;
};

TEST_F(StreamMerge, EveryPacketComesOutWholeAndInItsStreamsOrder) {
  for (const double pauses : {0.0, 0.3, 0.8}) {
    for (int count = 0; count < 1500; ++count) {
      offer(random_.between(0, kStreams - 1), random_.between(5, 60));
    }
    drain(pauses);
  }
  EXPECT_EQ(turns_.size(), 4500);
}

TEST_F(StreamMerge, AStreamWhosePacketsNeverEndAWordStillGivesWay) {
  offer(0, 6);
  for (int count = 0; count < 100; ++count) offer(0, 15);
  offer(kStreams - 1, 6);
  drain(0);
  EXPECT_LE(std::ranges::find(turns_, kStreams - 1) - turns_.begin(), 3);
}

TEST_F(StreamMerge, OneStreamLeavesAtABeatACycle) {
  constexpr int kPackets = 200, kBeatsEach = 9;
  for (int count = 0; count < kPackets; ++count) offer(1, 138);
  EXPECT_LE(drain(0), kPackets * kBeatsEach + 5);
}

}  // namespace
}  // namespace lemni::link
