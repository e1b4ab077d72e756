#include <gtest/gtest.h>

#include <deque>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/link/twin/vl_buffer_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::link {
namespace {

constexpr int kSlots = 4;
constexpr int kWords = 8;

// Every slot carries a serial number, and a packet is the list of its slots' numbers.
class VlBuffer : public testing::Test {
 protected:
  using Serials = std::vector<std::uint64_t>;

  VlBuffer() { bench.reset(); }

  // One character for each slot: '-' goes on, 'g' ends a good packet, 'b' a bad one, '.' is empty.
  void put(std::string_view slots) {
    twin.in.word = {.valid = true};
    twin.in.bad = 0;
    std::array<Serials, kSlots> ending;
    for (int slot = 0; slot < kSlots; ++slot) {
      if (slots[slot] == '.') continue;
      twin.in.word.keep |= 1 << slot;
      open.push_back(twin.in.word.data[slot] = ++serial);
      if (slots[slot] == '-') continue;
      twin.in.word.last |= 1 << slot;
      twin.in.word.six |= (serial & 1) << slot;
      twin.in.bad |= (slots[slot] == 'b') << slot;
      ending[slot] = std::exchange(open, {});
    }
    cycle();
    ASSERT_EQ(twin.out.stored | twin.out.overrun, twin.in.word.last & ~twin.in.bad);
    for (int slot = 0; slot < kSlots; ++slot) {
      if (has(twin.out.stored, slot)) expected.push_back(ending[slot]);
      overruns += has(twin.out.overrun, slot);
    }
    twin.in.word.valid = false;
  }

  void cycle() {
    const SlotWord& word = twin.out.word;
    for (int slot = 0; twin.in.ready && slot < kSlots; ++slot) {
      if (has(word.keep, slot)) leaving.push_back(word.data[slot]);
      if (!has(word.last, slot)) continue;
      ASSERT_FALSE(expected.empty());
      ASSERT_EQ(std::exchange(leaving, {}), expected.front());
      ASSERT_EQ(has(word.six, slot), word.data[slot] % 2 == 1);
      expected.pop_front();
      ++delivered;
    }
    bench.cycle();
  }

  void drain() {
    twin.in.ready = true;
    for (int i = 0; i < kWords + 3; ++i) cycle();
    EXPECT_TRUE(expected.empty() && leaving.empty());
    EXPECT_EQ(twin.out.free, kWords);
  }

  VlBufferTwin twin{kWords};
  tb::Lockstep bench{{"ib_vl_buffer", {{"BYTES", 8 * kSlots}, {"WORDS", kWords}}}, twin};
  std::uint64_t serial = 0;
  Serials open, leaving;
  std::deque<Serials> expected;
  int delivered = 0;
  int overruns = 0;
};

TEST_F(VlBuffer, ShowsNothingUntilTwoCyclesAfterAPacketEnds) {
  for (const char* word : {"..--", "----", "-g.."}) {
    put(word);
    EXPECT_FALSE(twin.out.word.valid);
  }
  cycle();
  EXPECT_TRUE(twin.out.word.valid);
}

TEST_F(VlBuffer, KeepsTheNeighboursOfABadPacket) {
  for (const char* word : {"gb-g", "-g--", "----", "-b-g"}) put(word);
  drain();
  EXPECT_EQ(delivered, 4);
}

TEST_F(VlBuffer, DropsWholeAPacketThatOverflowsOnExactlyItsLastWord) {
  for (int i = 0; i < kWords; ++i) put("----");
  put("g...");
  put("--g.");
  drain();
  EXPECT_EQ(overruns, 1);
  EXPECT_EQ(delivered, 1);
}

TEST_F(VlBuffer, ABadPacketThatFillsItCostsTheNextPacketNothing) {
  put("-g--");
  for (int i = 0; i < 3 * kWords; ++i) put("----");
  put("b--g");
  drain();
  EXPECT_EQ(overruns, 0);
  EXPECT_EQ(delivered, 2);
}

TEST_F(VlBuffer, DeliversExactlyWhatItReportsAsStoredWhileOverflowing) {
  Random random(1);
  bool in_packet = false;
  for (int i = 0; i < 30000; ++i) {
    const double end_chance = i / 500 % 2 == 0 ? 0.4 : 0.08;
    twin.in.ready = random.chance(i / 70 % 2 == 0 ? 0.95 : 0.3);
    if (random.chance(0.1)) cycle();
    std::string word;
    for (int slot = 0; slot < kSlots; ++slot) {
      const char end = random.chance(0.3) ? 'b' : 'g';
      word += !in_packet && random.chance(0.4) ? '.' : random.chance(end_chance) ? end : '-';
      in_packet = word.back() == '-';
    }
    put(word);
    ASSERT_FALSE(HasFailure());
  }
  put("g...");
  drain();
  EXPECT_GT(delivered, 5000);
  EXPECT_GT(overruns, 1000);
}

}  // namespace
}  // namespace lemni::link
