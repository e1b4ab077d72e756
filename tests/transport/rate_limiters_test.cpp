// ib_rate_limiters in lockstep with its twin, under random settings and news.
#include <gmock/gmock.h>

#include "lemni/common/random.hpp"
#include "lemni/transport/twin/rate_limiters_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::transport {
namespace {

class LimiterStorm {
 public:
  static constexpr int kQps = 8;

  explicit LimiterStorm(std::vector<tb::Fault> faults = {})
      : bench(
            {.top = "ib_rate_limiters", .parameters = {{"QPS", kQps}}, .faults = std::move(faults)},
            twin_) {}

  void run(int rounds) {
    bench.reset();
    for (int qp = 0; qp < kQps; ++qp) tell(qp, {NewsKind::clear});
    for (int round = 0; round < rounds; ++round) {
      change_setup(round == 0);
      const double becns = 0.2 * random_.uniform() * random_.uniform();
      for (int count = 0; count < 1500; ++count) {
        twin_.in.may_call = random_.chance(0.9);
        tell(random_.below(kQps), any_news(becns));
      }
    }
  }

  std::array<int, 4> calls{};
  int held = 0, slowed = 0;

 private:
  /// Mostly small, so that timers end and limits are met; sometimes anything.
  std::uint16_t any(int usual) {
    return random_.chance(0.1) ? random_.next() : random_.below(usual + 1);
  }

  News any_news(double becns) {
    if (random_.chance(0.002)) return {NewsKind::reset};
    if (random_.chance(0.55)) return {NewsKind::tick};
    if (random_.chance(0.7))
      return {NewsKind::sent, static_cast<std::uint16_t>(random_.below(8224))};
    return {NewsKind::heard, 0, random_.chance(0.5), random_.chance(4 * becns),
            static_cast<std::uint8_t>(random_.below(16))};
  }

  void change_setup(bool all) {
    for (int wait = 0; wait < RateLimitersTwin::kLatency; ++wait) cycle();
    twin_.in.settings = {
        .reaction = Reaction(random_.chance(0.9) ? 1 + random_.below(2) : random_.below(4)),
        .notifies = random_.chance(0.8),
        .cnp_interval = any(6),
        .line_rate = random_.chance(0.05) ? std::uint16_t{0} : any(20'000),
        .ccti_limit = static_cast<std::uint8_t>(any(40)),
        .initial_alpha = any(0xffff),
        .gain_shift = static_cast<std::uint8_t>(random_.below(16)),
        .alpha_time = any(5),
        .increase_time = any(5),
        .increase_kb = any(12),
        .fast_steps = static_cast<std::uint8_t>(any(4) % 16),
        .additive_step = any(100),
        .hyper_step = any(2000),
        .min_rate = any(2000)};
    for (int index = 0; index < (all ? kDelayEntries : 16); ++index) {
      write(RateLimitersTwin::delay, index, random_.below(4) << 14 | any(12) % (1 << 14));
      write(RateLimitersTwin::timer, index, any(4));
      write(RateLimitersTwin::indices, index,
            any(2) % 256 << 16 | any(9) % 256 << 8 | any(5) % 256);
    }
  }

  void write(RateLimitersTwin::Table table, int index, std::uint32_t value) {
    twin_.in.write = table;
    twin_.in.write_index = index;
    twin_.in.write_data = value;
    cycle();
    twin_.in.write = 0;
  }

  void tell(std::uint16_t qp, const News& news) {
    twin_.in.valid = true;
    twin_.in.qp = qp;
    twin_.in.news = news;
    for (bool taken = false; !taken; cycle()) {
      twin_.settle();
      taken = twin_.ready;
    }
    twin_.in.valid = false;
  }

  void cycle() {
    bench.cycle();
    for (int call = 0; call < 4; ++call) calls[call] += twin_.out.calls >> call & 1;
    held += twin_.out.held;
    slowed += twin_.out.slowed;
  }

  Random random_{1};
  RateLimitersTwin twin_{kQps};

 public:
  tb::Lockstep bench;
};

TEST(RateLimiters, MatchTheirTwin) {
  LimiterStorm storm;
  storm.run(150);
  EXPECT_THAT(storm.calls, testing::Each(testing::Gt(100)));
  EXPECT_GT(storm.held, 10'000);
  EXPECT_GT(storm.slowed - storm.held, 10'000);
}

TEST(LongRateLimiters, ShowEachPlantedFault) {
  const std::vector<tb::Fault> faults{
      {"ib_rate_limiters", "scaled_q.product[31:17]", "scaled_q.product[30:16]"},
      {"ib_rate_limiters", "timer_done && bytes_done", "timer_done"},
      {"ib_rate_limiters", "timed_q.becn || timed_q.alpha_due", "timed_q.becn"},
      {"ib_rate_limiters", "scaled_q.pace.ccti > scaled_q.indices.least",
       "scaled_q.pace.ccti != 0"},
      {"ib_rate_limiters", "judged_q.pace.held && !judged_q.may_call", "1'b0"},
      {"ib_rate_limiters", "judged_q.valid && judged_q.qp == qp_i", "1'b0"}};
  for (std::size_t index = 0; index < faults.size(); ++index) {
    LimiterStorm storm(faults);
    storm.bench.rtl().plant(static_cast<int>(index));
    EXPECT_THROW(storm.run(150), tb::Mismatch) << faults[index].original;
  }
}

}  // namespace
}  // namespace lemni::transport
