#include "tb/tools/regress/draw.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "lemni/common/random.hpp"

namespace lemni::regress {
namespace {

using rdma::Medium;

/// The keys that are parameters of the RTL. Each build takes a compilation, so there are few.
struct Build {
  std::uint32_t queue_pairs = 256;
  int tick_cycles = 128;
  bool dynamic = false;  ///< With DC or RD.
};

class Draw {
 public:
  Draw(Medium medium, std::uint64_t seed)
      : medium_(medium), random_(Random(seed).next() + static_cast<int>(medium)) {
    set("version", 1);
    set("medium", fmt::format("\"{}\"", rdma::kMediumNames[static_cast<int>(medium)]));
    set("seed", seed);
    draw_adapters();
    draw_connections();
    draw_operations();
    draw_messages();
    draw_faults();
    if (medium == Medium::ethernet) draw_ethernet();
    draw_timeout();
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  template <class Value>
  Value set(std::string_view key, Value value) {
    text_ += fmt::format("{} = {}\n", key, value);
    return value;
  }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return std::data(values)[random_.below(values.size())];
  }
  /// Each order of magnitude is about as likely as the next, and both limits come up often.
  std::uint32_t up_to(std::uint32_t most, std::uint32_t least = 1) {
    const std::uint64_t span = most - least;
    const int bits = random_.between(0, static_cast<int>(std::bit_width(span)) + 1);
    return least + std::min(span, random_.below(std::uint64_t{1} << bits));
  }
  /// Usually 0.
  double share(std::string_view key, double likelihood, double most) {
    if (!random_.chance(likelihood)) return 0;
    return set(key, random_.between(1, static_cast<int>(most * 1000)) / 1000.0);
  }
  [[nodiscard]] bool is_rtl() const { return medium_ != Medium::model; }

  Build some_build() {
    if (medium_ == Medium::cable || medium_ == Medium::ethernet) {
      return {.dynamic = random_.chance(0.35)};
    }
    if (is_rtl()) return one_of<Build>({{}, {}, {.dynamic = true}, {16, 901}, {2048, 256, true}});
    return {16U << random_.below(11), random_.between(128, 4096), random_.chance(0.5)};
  }

  void draw_adapters() {
    build_ = some_build();
    set("queue_pairs", build_.queue_pairs);
    set("tick_cycles", build_.tick_cycles);
    if ((medium_ == Medium::wire || !is_rtl()) && random_.chance(build_.dynamic ? 0.6 : 0.1)) {
      sides_ = set("adapters", up_to(is_rtl() ? 5 : std::min(64U, build_.queue_pairs / 2), 3));
    }
    if (random_.chance(0.6)) latency_ = set("memory_latency", up_to(1000));
    stalls_ = share("memory_stalls", 0.5, one_of({0.3, 0.9}));
  }

  /// Halves the count until the adapters have room for it.
  void draw_count(std::string_view key, std::uint32_t& count, std::uint32_t most) {
    for (count = up_to(most); count > 0 && work_.contexts(sides_) > build_.queue_pairs;) count /= 2;
    if (count > 0) set(key, count);
  }

  void draw_connections() {
    const std::uint32_t many = is_rtl() ? 40 : 1024, dynamic = is_rtl() ? 12 : 64;
    if (build_.dynamic) {
      const int services = random_.between(1, 3);
      if (services != 2) {
        work_.pool = set("pool", std::bit_floor(up_to(std::min(32U, build_.queue_pairs / 4))));
        draw_count("dc", work_.dc, dynamic);
      }
      if (services != 1) draw_count("rd", work_.rd, dynamic);
    }
    do {
      if (random_.chance(0.3)) draw_count("ud", work_.ud, many);
      if (random_.chance(0.3)) draw_count("uc", work_.uc, many);
      if (random_.chance(0.3)) draw_count("xrc", work_.xrc, many);
      if (random_.chance(0.25)) draw_count("loopback", work_.loopback, many);
      if (random_.chance(0.5)) draw_count("rc", work_.rc, 4 * many);
    } while (work_.contexts() == 2);
  }

  /// At least one is an operation that a connection has.
  void draw_operations() {
    if (random_.chance(0.5)) return;
    // Each service has those of the one before it: UD, UC, RD, and all others.
    constexpr std::string_view kNames[] = {
        "send", "send_immediate", "write",     "write_immediate",
        "read", "compare_swap",   "fetch_add", "send_invalidate"};
    const bool has_all = work_.rc + work_.xrc + work_.loopback + work_.dc > 0;
    const std::size_t sure = random_.below(has_all ? 8 : work_.rd > 0 ? 7 : work_.uc > 0 ? 4 : 2);
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < std::size(kNames); ++i) {
      if (i == sure || random_.chance(0.25)) names.push_back(kNames[i]);
    }
    set("operations", fmt::format("[\"{}\"]", fmt::join(names, "\", \"")));
  }

  void draw_messages() {
    if (random_.chance(0.7)) work_.outstanding = set("outstanding", up_to(1024));
    // Buffers take memory whether or not a message comes.
    const std::uint32_t room = (1U << 22) / sides_ / (2 + work_.outstanding + work_.uc + work_.ud);
    const std::uint32_t longest = one_of({300U, 9000U, is_rtl() ? 100'000U : 1U << 20});
    work_.max_bytes =
        set("max_bytes",
            std::min(room, random_.chance(0.2) ? up_to(longest, 0)
                                               : static_cast<std::uint32_t>(random_.between(
                                                     0, static_cast<int>(longest)))));
    // If all UC messages were long, a lossy wire would let none through.
    if (random_.chance(0.3) && (work_.uc == 0 || work_.max_bytes < 3000))
      work_.min_bytes = set("min_bytes", work_.max_bytes - up_to(work_.max_bytes, 0));
    if (random_.chance(0.5)) work_.mtu = set("mtu", 256U << random_.below(5));
    if (random_.chance(0.7)) work_.sges = set("sges", up_to(29));
    if (random_.chance(0.3)) set("both_ways", random_.chance(0.2));
    if (random_.chance(0.4)) set("late_receives", one_of({0.0, 0.1, 0.5, 1.0}));
    const double affordable = is_rtl() ? std::min(200.0, 60'000 / message_cycles())
                                       : 20'000 / message_packets() / (8 + sides_);
    const int most = std::max(8, static_cast<int>(affordable));
    work_.messages = set("messages", random_.between(most / 2, most));
  }

  /// Faults stay so rare that a request all but never fails eight times in a row.
  void draw_faults() {
    if (medium_ == Medium::cable) {
      if (random_.chance(0.5)) set("ber", one_of({1e-5, 1e-4, 3e-4, 4e-4}));
    } else if (random_.chance(0.55)) {
      lossy_ = true;
      share("loss", 0.7, 0.03);
      share("repeat", 0.6, work_.rc + work_.xrc + work_.dc + work_.rd == 0 ? 0.5 : 0.1);
      share("reorder", 0.6, 0.02);
    }
  }

  void draw_ethernet() {
    set("ip", one_of({4, 6}));
    if (random_.chance(0.5)) set("vlan", up_to(4094, 0));
    set("pfc", random_.chance(0.7));
    share("marks", 0.5, one_of({0.05, 1.0}));
    set("dcqcn", random_.chance(0.5));
    share("damage", 0.3, 0.02);
  }

  [[nodiscard]] double message_bytes() const { return (work_.min_bytes + work_.max_bytes) / 2.0; }
  [[nodiscard]] double message_packets() const {
    return 1 + message_bytes() / (work_.mtu == 0 ? 256 : work_.mtu);
  }
  /// A high estimate of the time that a message keeps an RTL adapter busy.
  [[nodiscard]] double message_cycles() const {
    const double packets = message_packets();
    return (message_bytes() / 32 + 8 * packets + 4 * work_.sges) / (1 - stalls_) +
           latency_ * (1 + packets / 8);
  }

  /// It outlasts the queues, since too short a one rightly ends in an error. A longer one would
  /// take long to simulate where packets are lost.
  void draw_timeout() {
    constexpr double kModelPacketsPerTick = 40;
    const auto queued = static_cast<double>(
        std::min<std::uint64_t>(std::uint64_t{work_.outstanding} * (sides_ - 1), work_.messages));
    const double ticks = (1 + queued) * (is_rtl() ? message_cycles() / build_.tick_cycles
                                                  : message_packets() / kModelPacketsPerTick);
    const auto least = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(ticks / 2 + 8)));
    set("timeout", std::min(20, least + random_.between(0, is_rtl() || lossy_ ? 1 : 12)));
  }

  Medium medium_;
  Random random_;
  std::string text_;
  Build build_;
  rdma::WorkloadSpec work_{.rc = 0, .uc = 0, .ud = 0, .xrc = 0, .loopback = 0};
  std::uint32_t sides_ = 2, latency_ = 1;
  double stalls_ = 0;
  bool lossy_ = false;
};

}  // namespace

std::string draw_scenario(Medium medium, std::uint64_t seed) { return Draw(medium, seed).text(); }

}  // namespace lemni::regress
