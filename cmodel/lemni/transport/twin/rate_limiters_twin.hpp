#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/transport/formats_codec.hpp"
#include "lemni/transport/pace.hpp"

namespace lemni::transport {

/// Twin of ib_rate_limiters. Settings and tables must not change while news is under way: the RTL
/// would then use some old values and some new ones.
class RateLimitersTwin {
 public:
  static constexpr int kLatency = 8;
  enum Table : std::uint8_t { delay = 1, indices = 2, timer = 4 };

  struct Inputs {
    bool rst = false;
    CongestionSettings settings;
    std::uint8_t write = 0, write_index = 0;
    std::uint32_t write_data = 0;
    bool valid = false;
    std::uint16_t qp = 0;
    News news;
    bool may_call = true;
  } in;
  struct Outcome {
    bool valid = false, held = false, slowed = false;
    std::uint16_t qp = 0, level = 0;
    std::uint8_t calls = 0;
    std::uint32_t debt = 0;
  } out;
  bool ready = true;

  explicit RateLimitersTwin(int queue_pairs) : paces_(queue_pairs), free_at_(queue_pairs) {}

  void settle() {
    ready = cycle_ >= free_at_[in.qp];
    settings_bytes_ = pack(in.settings);
    news_bytes_ = pack(in.news);
  }

  void clock() {
    out = outcomes_.shift(in.valid && ready ? take() : Outcome{});
    if ((in.write & delay) != 0) setup_.delays[in.write_index] = in.write_data;
    SlCongestion& sl = setup_.sls[in.write_index % 16];
    if ((in.write & timer) != 0) sl.timer = in.write_data;
    if ((in.write & indices) != 0) {
      sl.increase = in.write_data;
      sl.threshold = in.write_data >> 8;
      sl.min = in.write_data >> 16;
    }
    ++cycle_;
    if (!in.rst) return;
    outcomes_.clear();
    out = {};
    cycle_ += kLatency;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("settings_i", settings_bytes_);
    pins.input("write_i", in.write);
    pins.input("write_index_i", in.write_index);
    pins.input("write_data_i", in.write_data);
    pins.input("valid_i", in.valid);
    pins.input("qp_i", in.qp);
    pins.input("news_i", news_bytes_);
    pins.input("may_call_i", in.may_call);
    pins.output("ready_o", ready);
    pins.output("valid_o", out.valid);
    pins.output("qp_o", out.qp, {.when = &out.valid});
    pins.output("calls_o", out.calls, {.when = &out.valid});
    pins.output("held_o", out.held, {.when = &out.valid});
    pins.output("slowed_o", out.slowed, {.when = &out.valid});
    pins.output("debt_o", out.debt, {.when = &out.slowed});
    pins.output("level_o", out.level, {.when = &out.slowed});
  }

 private:
  Outcome take() {
    Pace& pace = paces_[in.qp];
    setup_.settings = in.settings;
    const PaceCalls calls = pace.take(in.news, setup_, in.may_call);
    free_at_[in.qp] = cycle_ + kLatency;
    return {.valid = true,
            .held = pace.held,
            .slowed = pace.slowed(),
            .qp = in.qp,
            .level = pace.reaction == Reaction::table ? std::uint16_t{pace.ccti} : pace.rate,
            .calls = pack(calls)[0],
            .debt = pace.debt};
  }

  template <class Format>
  struct Packed : Bits<kFormatBits<Format>> {
    Packed& operator=(const std::array<std::uint8_t, kFormatBytes<Format>>& bytes) {
      std::memcpy(this->words.data(), bytes.data(), bytes.size());
      return *this;
    }
  };

  CongestionSetup setup_;
  std::vector<Pace> paces_;
  std::vector<std::uint64_t> free_at_;
  DelayLine<Outcome> outcomes_{kLatency};
  std::uint64_t cycle_ = 0;
  Packed<CongestionSettings> settings_bytes_;
  Packed<News> news_bytes_;
};

}  // namespace lemni::transport
