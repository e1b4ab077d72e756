#include <gtest/gtest.h>

#include <deque>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/link/slots.hpp"
#include "tests/support/clocked_rtl.hpp"

namespace lemni::link {
namespace {

constexpr int kSlots = 4;
constexpr int kWords = 8;

// Every slot carries a serial number, and a packet is the list of its slots' numbers.
class VlBuffer : public testing::Test {
 protected:
  using Serials = std::vector<std::uint64_t>;

  VlBuffer() { rtl.reset(); }

  // One character for each slot: '-' goes on, 'g' ends a good packet, 'b' a bad one, '.' is empty.
  void put(std::string_view slots) {
    SlotWord word;
    SlotMask bad = 0;
    std::array<Serials, kSlots> ending;
    for (int slot = 0; slot < kSlots; ++slot) {
      if (slots[slot] == '.') continue;
      word.keep |= 1 << slot;
      open.push_back(word.data[slot] = ++serial);
      if (slots[slot] == '-') continue;
      word.last |= 1 << slot;
      word.six |= (serial & 1) << slot;
      bad |= (slots[slot] == 'b') << slot;
      ending[slot] = std::exchange(open, {});
    }
    rtl.set("valid_i", 1);
    rtl.set("data_i", word.data);
    rtl.set("keep_i", word.keep);
    rtl.set("last_i", word.last);
    rtl.set("six_i", word.six);
    rtl.set("bad_i", bad);
    cycle();
    const SlotMask stored = rtl.get("stored_o"), overrun = rtl.get("overrun_o");
    ASSERT_EQ(stored ^ overrun, word.last & ~bad);
    for (int slot = 0; slot < kSlots; ++slot) {
      if (has(stored, slot)) expected.push_back(ending[slot]);
      overruns += has(overrun, slot);
    }
    rtl.set("valid_i", 0);
  }

  void cycle() {
    for (int slot = 0; ready && slot < kSlots; ++slot) {
      const std::uint64_t data = rtl.signal("data_o").get(64 * slot, 64);
      if (has(rtl.get("keep_o"), slot)) leaving.push_back(data);
      if (!has(rtl.get("last_o"), slot)) continue;
      ASSERT_FALSE(expected.empty());
      ASSERT_EQ(std::exchange(leaving, {}), expected.front());
      ASSERT_EQ(has(rtl.get("six_o"), slot), data % 2 == 1);
      expected.pop_front();
      ++delivered;
    }
    rtl.set("ready_i", ready);
    rtl.tick();
  }

  void drain() {
    ready = true;
    for (int i = 0; i < kWords + 3; ++i) cycle();
    EXPECT_TRUE(expected.empty() && leaving.empty());
    EXPECT_EQ(rtl.get("free_o"), kWords);
  }

  test::ClockedRtl rtl{{"ib_vl_buffer", {{"BYTES", 8 * kSlots}, {"WORDS", kWords}}}};
  bool ready = false;
  std::uint64_t serial = 0;
  Serials open, leaving;
  std::deque<Serials> expected;
  int delivered = 0;
  int overruns = 0;
};

TEST_F(VlBuffer, ShowsNothingUntilTwoCyclesAfterAPacketEnds) {
  for (const char* word : {"..--", "----", "-g.."}) {
    put(word);
    EXPECT_FALSE(rtl.get("valid_o"));
  }
  cycle();
  EXPECT_TRUE(rtl.get("valid_o"));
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
    ready = random.chance(i / 70 % 2 == 0 ? 0.95 : 0.3);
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
