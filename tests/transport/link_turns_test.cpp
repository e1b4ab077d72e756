#include "lemni/transport/link_turns.hpp"

#include <gtest/gtest.h>

namespace lemni::transport {
namespace {

TEST(LinkTurns, ABlockedQueuePairIsAskedAgainOnlyWhenAnotherSlOpens) {
  constexpr std::uint32_t kWaiting = 4000;
  LinkTurns turns;
  for (std::uint32_t qp = 0; qp < kWaiting; ++qp) turns.join(qp);
  // All want SL 0, which has room for one packet at a time. SL 1 is always open.
  std::uint32_t asked = 0;
  for (std::uint32_t packet = 0; packet < 3 * kWaiting; ++packet) {
    ASSERT_EQ(turns.next(0b11), packet % kWaiting);
    turns.send_to_back(packet % kWaiting);
    for (; const auto qp = turns.next(0b10); ++asked) turns.note_blocked(*qp, 0b10);
  }
  EXPECT_LT(asked, 4 * kWaiting);
}

TEST(LinkTurns, OneThatJoinsAgainKeepsItsPlaceAndMayWantAnySl) {
  LinkTurns turns;
  for (const std::uint32_t qp : {7, 3}) {
    turns.join(qp);
    turns.note_blocked(qp, 0b10);
  }
  EXPECT_EQ(turns.next(0b10), std::nullopt);
  turns.join(3);
  EXPECT_EQ(turns.next(0b10), 3);
  turns.join(7);
  EXPECT_EQ(turns.next(0b10), 7);
  turns.leave(7);
  EXPECT_EQ(turns.next(0b10), 3);
}

}  // namespace
}  // namespace lemni::transport
