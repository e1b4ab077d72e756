#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <string>

#include "lemni/common/random.hpp"
#include "lemni/phy/twin/lanes.hpp"
#include "tb/bench/channel/channel.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {
namespace {

constexpr int kLanes = 2;
constexpr int kBits = 20;

const tb::Design kDesign{
    .top = "ib_lanes",
    .parameters = {{"LANES", kLanes}, {"SERDES_BITS", kBits}, {"PAM4", 1}},
    .faults = {{"ib_pam4_encoder", "low & ~gray_low", "low & gray_low"},
               {"ib_pam4_decoder", "levels_i & earlier", "levels_i | earlier"},
               {"ib_prbs31_generator", "~word", "word"},
               {"ib_prbs31_checker", "3'(CLEAN_WORDS - 1)", "3'(CLEAN_WORDS - 2)"}}};

/// The lanes of the PHY's twin, with the ports of ib_lanes.
struct LanesPorts : Lanes {
  LanesPorts() : Lanes(kLanes, kBits, true) {}

  LaneWords tx_lanes{}, tx_words{}, rx_words{};

  void clock() {
    send(tx_lanes);
    receive();
  }
  void pins(Pins& pins) {
    Lanes::pins(pins);
    pins.input("rst_i", in.rst);
    pins.input("pam4_i", in.pam4);
    pins.input("tx_reverse_i", in.tx_reverse);
    pins.input("tx_valid_i", in.tx_valid);
    pins.input("tx_lanes_i", tx_lanes, {.element_bits = kBits});
    pins.input("rx_invert_i", in.rx_invert);
    pins.input("rx_reverse_i", in.rx_reverse);
    pins.input("rx_slip_i", in.rx_slip);
    pins.input("prbs_i", in.prbs);
    pins.input("prbs_lane_i", in.prbs_lane);
    pins.input("rx_words_i", rx_words, {.element_bits = kBits});
    pins.output("tx_request_o", out.request);
    pins.output("rx_valid_o", out.valid);
    pins.output("rx_lanes_o", out.lanes, {.element_bits = kBits, .elements = &out.valid});
    pins.output("prbs_locked_o", checker.out.locked);
    pins.output("prbs_errors_o", checker.out.errors);
    pins.output("tx_words_o", tx_words, {.element_bits = kBits});
  }
};

/// ib_lanes with its transmitter looped back through a channel. Streams are kept as text.
class LoopedLanes : public testing::Test {
 protected:
  LoopedLanes() {
    twin.in.rst = true;
    run(30);
    twin.in.rst = false;
    for (auto* streams : {&sent, &line, &received}) streams->fill("");
  }

  void run(int cycles) {
    for (int i = 0; i < cycles; ++i) {
      if (random.chance(0.7)) word_edges();
      const bool request = twin.out.request && sending && !twin.in.rst;
      for (int lane = 0; lane < kLanes; ++lane) {
        twin.tx_lanes[lane] = random.bits<kMaxSerdesBits>(kBits);
        if (twin.in.tx_valid) append(sent[lane], twin.tx_lanes[lane]);
        if (twin.out.valid >> lane & 1) append(received[lane], twin.out.lanes[lane]);
      }
      bench.cycle();
      twin.in.tx_valid = request;
      prbs_errors += twin.checker.out.errors;
    }
  }

  void word_edges() {
    bench.edge(bench.clock("tx_clk_i"), [&] { twin.clock_tx(twin.tx_words); });
    channel.carry(twin.tx_words, low_mask(kLanes), twin.rx_words);
    for (int lane = 0; lane < kLanes; ++lane) {
      append(line[lane], twin.tx_words[lane]);
      bench.edge(bench.clock("rx_clk_i", 1 << lane),
                 [&] { twin.clock_rx(1 << lane, twin.rx_words); });
    }
  }

  static void append(std::string& stream, const LaneWord& word) {
    for (int bit = 0; bit < kBits; ++bit) stream += word.get(bit) ? '1' : '0';
  }

  /// Where most of what a lane sent turns up, unbroken, in a stream.
  std::size_t find_sent(int lane, const std::string& stream) const {
    return stream.find(sent[lane].substr(sent[lane].size() / 2, sent[lane].size() / 3));
  }

  LanesPorts twin;
  tb::Lockstep bench{kDesign, twin};
  channel::Channel channel{kLanes, kBits, 1};
  Random random{1};
  bool sending = true;
  std::array<std::string, kLanes> sent, line, received;
  std::uint64_t prbs_errors = 0;
};

constexpr std::size_t kNowhere = std::string::npos;

TEST_F(LoopedLanes, WordsCrossBothWaysWithNoGapAndStartAgainAfterRunningDry) {
  run(100);
  sending = false;
  run(60);
  EXPECT_TRUE(line[0].ends_with(std::string(10 * kBits, '0')));
  sending = true;
  run(600);
  for (int lane = 0; lane < kLanes; ++lane) EXPECT_EQ(find_sent(lane, received[lane]) % kBits, 0);
}

TEST_F(LoopedLanes, EachSlipDropsExactlyOneBitOfItsLane) {
  constexpr int kSlips = 3 * kBits + 7;
  run(50);
  twin.in.rx_slip = 0b10;
  run(kSlips);
  twin.in.rx_slip = 0;
  run(600);
  ASSERT_NE(find_sent(1, received[1]), kNowhere);
  EXPECT_EQ(find_sent(0, received[0]) - find_sent(1, received[1]), kSlips);
}

TEST_F(LoopedLanes, ReversalAndPolarityAreUndoneAtEitherEndAlsoInPam4) {
  channel.set_reversed(true);
  channel.set_inverted(0, true);
  twin.in.rx_invert = 0b10;
  for (const bool pam4 : {false, true}) {
    twin.in.pam4 = twin.in.tx_reverse = pam4;
    twin.in.rx_reverse = !pam4;
    sent.fill("");
    run(400);
    for (int lane = 0; lane < kLanes; ++lane) EXPECT_NE(find_sent(lane, received[lane]), kNowhere);
  }
}

TEST_F(LoopedLanes, Pam4LevelsAreGrayCodedAndThenPrecoded) {
  twin.in.pam4 = true;
  run(400);
  const std::array pairs{"00", "01", "11", "10"};
  std::string undone;
  for (std::size_t at = 0, before = 0; at < line[0].size(); at += 2) {
    const std::size_t level = std::stoul(line[0].substr(at, 2), nullptr, 2);
    undone += pairs[(level + before) % 4];
    before = level;
  }
  EXPECT_NE(find_sent(0, undone), kNowhere);
  EXPECT_EQ(find_sent(0, line[0]), kNowhere);
}

TEST(Pam4, PrecodingTurnsABurstOfAlternatingErrorsIntoTwo) {
  const LaneWord bits = Random(2).bits<kMaxSerdesBits>();
  LaneWord levels = to_levels(bits, kMaxSerdesBits, 0);
  for (int symbol = 30; symbol < 90; ++symbol) {
    const unsigned level = last_level(levels, 2 * symbol + 2) + (symbol % 2 ? 1 : 3);
    levels.set(2 * symbol, 2, (level & 1) << 1 | (level >> 1 & 1));
  }
  LaneWord wrong = from_levels(levels, kMaxSerdesBits, 0);
  wrong ^= bits;
  int count = 0;
  for (const std::uint64_t word : wrong.words) count += std::popcount(word);
  EXPECT_EQ(count, 2);
}

TEST_F(LoopedLanes, Prbs31IsTheInvertedSequenceOfItsPolynomial) {
  twin.in.prbs = true;
  run(300);
  const std::string& bits = line[1];
  for (std::size_t i = bits.size() / 2; i < bits.size(); ++i) {
    ASSERT_EQ(bits[i] == '1', bits[i - 28] == bits[i - 31]) << i;
  }
  EXPECT_NEAR(std::count(bits.end() - 2000, bits.end(), '1'), 1000, 300);
}

TEST_F(LoopedLanes, ThePrbsCheckerCountsEachWrongBitOfItsLaneOnce) {
  twin.in.prbs = true;
  twin.in.prbs_lane = 1;
  channel.set_delay(1, 13);
  run(100);
  ASSERT_TRUE(twin.checker.out.locked);
  channel.set_errors(1, {.ber = 0.02});
  run(1000);
  channel.set_errors({});
  run(30);
  const std::uint64_t flipped = channel.bit_errors();
  channel.set_errors(0, {.ber = 0.02});
  run(100);
  EXPECT_GT(flipped, 100);
  EXPECT_EQ(prbs_errors, flipped);
}

TEST_F(LoopedLanes, ThePrbsCheckerHoldsNoLockOnADeadOrAbsentLane) {
  twin.in.prbs = true;
  for (const auto state : {channel::LaneState::silent, channel::LaneState::noise}) {
    for (const LaneMask invert : {0, 1}) {
      channel.set_lane(0, channel::LaneState::live);
      twin.in.rx_invert = 0;
      run(100);
      EXPECT_TRUE(twin.checker.out.locked);
      channel.set_lane(0, state);
      twin.in.rx_invert = invert;
      run(100);
      EXPECT_FALSE(twin.checker.out.locked);
    }
  }
  twin.in.prbs_lane = kLanes + 1;
  run(100);
  EXPECT_FALSE(twin.checker.out.locked);
}

class LanesFault : public LoopedLanes, public testing::WithParamInterface<int> {};

TEST_P(LanesFault, IsBlamedOnItsBlock) {
  twin.in.prbs = twin.in.pam4 = true;
  bench.rtl().plant(GetParam());
  EXPECT_THAT([&] { run(200); }, testing::Throws<tb::Mismatch>(testing::Field(
                                     &tb::Mismatch::module, kDesign.faults[GetParam()].module)));
}

INSTANTIATE_TEST_SUITE_P(Planted, LanesFault, testing::Range<int>(0, kDesign.faults.size()));

}  // namespace
}  // namespace lemni::phy
