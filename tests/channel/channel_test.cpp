#include "tb/bench/channel/channel.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "lemni/common/error.hpp"

namespace lemni::channel {
namespace {

constexpr std::size_t kBits = 1 << 22;
using Stream = std::vector<std::uint64_t>;

Stream random_stream() {
  Random random(99);
  Stream stream(kBits / 64);
  for (std::uint64_t& word : stream) word = random.next();
  return stream;
}

Stream corrupted(const ErrorModel& model, std::uint64_t seed, Stream stream = Stream(kBits / 64)) {
  const Stream sent = stream;
  std::size_t flipped = ErrorSource(model, seed).corrupt(stream, kBits);
  for (std::size_t i = 0; i < sent.size(); ++i) flipped -= std::popcount(sent[i] ^ stream[i]);
  EXPECT_EQ(flipped, 0) << "the count differs from the bits flipped";
  return stream;
}

bool bit(const Stream& stream, std::size_t i) { return get_bits(stream.data(), i, 1); }
int pair(const Stream& stream, std::size_t i) {
  return 2 * bit(stream, 2 * i) + bit(stream, 2 * i + 1);
}

// Four standard deviations. Bursts widen the variance by `clumping`.
void expect_share(double hits, double trials, double chance, double clumping = 1) {
  EXPECT_NEAR(hits, trials * chance, 4 * std::sqrt(clumping * trials * chance * (1 - chance)));
}

void expect_rates(const std::vector<bool>& wrong, double rate, double propagation) {
  double errors = 0;
  double continued = 0;
  for (std::size_t i = 1; i < wrong.size(); ++i) {
    errors += wrong[i - 1];
    continued += wrong[i - 1] && wrong[i];
  }
  expect_share(errors, wrong.size(), rate, (1 + propagation) / (1 - propagation));
  expect_share(continued, errors, propagation);
}

std::vector<bool> wrong_bits(const ErrorModel& model) {
  const Stream errors = corrupted(model, 1);
  std::vector<bool> wrong(kBits);
  for (std::size_t i = 0; i < kBits; ++i) wrong[i] = bit(errors, i);
  return wrong;
}

TEST(Errors, RandomErrorsAreIndependentAndAtTheRateAsked) {
  for (const double ber : {1e-4, 1e-2, 0.5}) expect_rates(wrong_bits({.ber = ber}), ber, ber);
}

TEST(Errors, RandomErrorsInAWordAreBinomial) {
  constexpr double kBer = 0.02;
  std::array<int, 65> histogram{};
  for (const std::uint64_t word : corrupted({.ber = kBer}, 2)) ++histogram[std::popcount(word)];
  double chance = std::pow(1 - kBer, 64);
  for (int errors = 0; errors < 7; ++errors) {
    expect_share(histogram[errors], kBits / 64.0, chance);
    chance *= (64.0 - errors) / (errors + 1) * kBer / (1 - kBer);
  }
}

TEST(Errors, RareErrorsKeepTheirRateAcrossCalls) {
  ErrorSource source({.ber = 1e-10}, 3);
  Stream stream(kBits / 64);
  constexpr int kCalls = 4'000'000;
  std::size_t errors = 0;
  for (int call = 0; call < kCalls; ++call) errors += source.corrupt(stream, kBits);
  expect_share(errors, double{kCalls} * kBits, 1e-10);
}

TEST(Errors, BurstsGoOnWithTheChanceAskedAndKeepTheRate) {
  for (const double propagation : {0.1, 0.5, 0.9}) {
    expect_rates(wrong_bits({ErrorKind::burst, 1e-2, propagation}), 1e-2, propagation);
  }
}

TEST(Errors, Pam4ErrorsMoveOneLevelAndAlternateInABurst) {
  const Stream sent = random_stream();
  for (const double propagation : {0.0, 0.3, 0.75}) {
    const Stream received = corrupted({ErrorKind::pam4, 1e-2, propagation}, 4, sent);
    std::vector<bool> wrong(kBits / 2);
    int last_step = 0;
    double at_outer_levels = 0;
    double errors = 0;
    for (std::size_t i = 0; i < wrong.size(); ++i) {
      const int step = pair(received, i) - pair(sent, i);
      ASSERT_LE(std::abs(step), 1);
      ASSERT_LE(step * last_step, 0);
      wrong[i] = step != 0;
      errors += wrong[i];
      at_outer_levels += wrong[i] && pair(sent, i) % 3 == 0;
      last_step = step;
    }
    expect_rates(wrong, 2e-2, propagation);
    expect_share(at_outer_levels, errors, 1.0 / 3);
  }
}

TEST(Errors, Pam4ErrorsCostOneBitUnderTheGrayCode) {
  const Stream sent = random_stream();
  const Stream received = corrupted({ErrorKind::pam4, 1e-2, 0, Pam4Bits::gray}, 5, sent);
  std::array<double, 4> flips{};
  for (std::size_t i = 0; i < kBits / 2; ++i) ++flips[pair(sent, i) ^ pair(received, i)];
  EXPECT_EQ(flips[0b11], 0);
  expect_share(flips[0b01] + flips[0b10], kBits, 1e-2);
  expect_share(flips[0b10], flips[0b01] + flips[0b10], 1.0 / 3);
}

TEST(Errors, TheSeedAloneDecidesHoweverTheStreamIsCut) {
  for (const ErrorKind kind : {ErrorKind::random, ErrorKind::burst, ErrorKind::pam4}) {
    const ErrorModel model{kind, 1e-2, 0.6};
    Stream pieces = random_stream();
    ErrorSource source(model, 6);
    for (std::uint64_t& word : pieces) source.corrupt({&word, 1}, 64);
    EXPECT_TRUE(pieces == corrupted(model, 6, random_stream()));
    EXPECT_FALSE(pieces == corrupted(model, 7, random_stream()));
  }
}

TEST(Errors, ImpossibleModelsAreRefused) {
  for (const double ber : {-1e-9, 0.51, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_THROW(ErrorSource({.ber = ber}, 1), InputError);
  }
  EXPECT_THROW(ErrorSource({ErrorKind::burst, 1e-3, 1.0}, 1), InputError);
  EXPECT_THROW(ErrorSource({ErrorKind::pam4, 1e-3, 0.8}, 1), InputError);
  EXPECT_THROW(ErrorSource({ErrorKind::pam4, 0.3, 0.0}, 1), InputError);
}

using Words = std::array<Bits<320>, 4>;

Words random_words(Random& random, int bits) {
  Words words;
  for (auto& word : words) word = random.bits<320>(bits);
  return words;
}

TEST(Channel, EachLaneArrivesDelayedInvertedAndReversedAsSet) {
  constexpr std::array kDelays = {0, 37, 1000, Channel::kMaxDelayBits};
  for (const int bits : {20, 160, 320}) {
    Channel channel(4, bits, 1);
    for (int lane = 0; lane < 4; ++lane) channel.set_delay(lane, kDelays[lane]);
    channel.set_inverted(1, true);
    channel.set_reversed(true);
    Random random(2);
    std::vector<Words> history;
    for (int time = 0; time < 300'000; time += bits) {
      history.push_back(random_words(random, bits));
      Words received;
      Words expected;
      channel.carry(history.back(), 0xf, received);
      for (int lane = 0; lane < 4; ++lane) {
        for (int i = 0; i < bits; ++i) {
          const int sent_at = time + i - kDelays[lane];
          if (sent_at < 0) continue;
          expected[3 - lane].set(i, 1,
                                 history[sent_at / bits][lane].get(sent_at % bits) ^ (lane == 1));
        }
      }
      ASSERT_TRUE(received == expected) << "at bit " << time;
    }
    EXPECT_EQ(channel.bit_errors(), 0);
  }
}

TEST(Channel, LostLanesCarryNothingAndErrorsAreCounted) {
  Channel channel(4, 160, 3);
  channel.set_errors({.ber = 1e-2});
  channel.set_lane(1, LaneState::silent);
  channel.set_lane(2, LaneState::noise);
  Random random(4);
  std::array<std::uint64_t, 4> wrong{};
  for (int word = 0; word < 1000; ++word) {
    const Words sent = random_words(random, 160);
    Words received;
    channel.carry(sent, 0b0111, received);
    ASSERT_TRUE(received[1] == Bits<320>{} && received[3] == Bits<320>{});
    for (int lane = 0; lane < 4; ++lane) {
      received[lane] ^= sent[lane];
      for (const std::uint64_t flips : received[lane].words) wrong[lane] += std::popcount(flips);
    }
  }
  EXPECT_EQ(channel.bits_carried(), 160'000);
  EXPECT_EQ(channel.bit_errors(), wrong[0]);
  expect_share(wrong[0], 160'000, 1e-2);
  expect_share(wrong[2], 160'000, 0.5);

  channel.set_errors({});
  channel.set_lane(1, LaneState::live);
  channel.set_lane(2, LaneState::live);
  const Words sent = random_words(random, 160);
  Words received;
  channel.carry(sent, 0xf, received);
  EXPECT_TRUE(received == sent);
}

TEST(Channel, LanesHaveErrorsOfTheirOwn) {
  Channel channel(4, 160, 5);
  channel.set_errors({.ber = 0.2});
  Words received;
  channel.carry(Words{}, 0xf, received);
  for (int lane = 1; lane < 4; ++lane) EXPECT_FALSE(received[lane] == received[lane - 1]);
}

TEST(Channel, ImpossibleSettingsAreRefused) {
  EXPECT_THROW(Channel(13, 160, 1), InputError);
  EXPECT_THROW(Channel(4, 640, 1), InputError);
  Channel channel(4, 160, 1);
  EXPECT_THROW(channel.set_delay(0, -1), InputError);
  EXPECT_THROW(channel.set_lane(4, LaneState::silent), InputError);
}

}  // namespace
}  // namespace lemni::channel
