// One ib_link in lockstep, with a user who sends packets and collects what arrives.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "lemni/link/twin/link_twin.hpp"
#include "tb/bench/harness/lockstep.hpp"
#include "tests/link/far_end.hpp"
#include "tests/link/receive_sums.hpp"

namespace lemni::link {

struct LinkBench {
  explicit LinkBench(const RxShape& shape)
      : shape(shape),
        twin(shape),
        bench({.top = "ib_link",
               .parameters = {{"BYTES", shape.bytes}, {"VLS", shape.vls}},
               .optimize = is_long_run()},
              twin),
        source(shape.bytes, cosim::Packing::dense),
        sinks(shape.vls + 1, cosim::PacketSink(shape.bytes)) {
    twin.in.settings.lid = kOwnLid;
    for (int sl = 0; sl < 16; ++sl) twin.in.settings.sl_to_vl[sl] = sl % shape.vls;
    twin.in.rx_ready = all_streams();
    twin.in.link_up = twin.in.phy_tx_request = true;
    bench.reset();
  }

  static bool is_long_run() {
    const auto* test = testing::UnitTest::GetInstance()->current_test_info();
    return std::string_view(test->test_suite_name()).starts_with("Long");
  }

  [[nodiscard]] std::uint16_t all_streams() const { return low_mask(shape.vls + 1); }
  [[nodiscard]] int stream_of(int vl) const { return vl == 15 ? shape.vls : vl; }
  [[nodiscard]] int full_credit() const {
    return std::min<int>(2048, shape.words / words_per_block(shape.bytes));
  }

  /// Also plays the subnet manager, who always asks for the next state.
  void cycle(auto&& deliver) {
    twin.in.command = twin.state() == PortState::armed ? PortState::active : PortState::armed;
    twin.in.tx = source.beat();
    if (twin.tx().ready) source.pop();
    take_beats(twin.rx().streams, twin.in.rx_ready, sinks, deliver);
    bench.cycle();
    sums.add(twin.rx().events);
    discards += twin.tx().events.discards;
    watchdogs += twin.rx().watchdog;
  }

  RxShape shape;
  LinkTwin twin;
  tb::Lockstep bench;
  cosim::PacketSource source;
  std::vector<cosim::PacketSink> sinks;
  ReceiveSums sums;
  std::uint64_t discards = 0;
  std::uint64_t watchdogs = 0;
};

/// The datapaths, each with another number of VLs.
inline constexpr RxShape kEveryDatapath[] = {
    {.bytes = 8, .vls = 15}, {.bytes = 32, .vls = 1}, {.bytes = 64}, {.bytes = 128, .vls = 2}};

inline std::string shape_name(const testing::TestParamInfo<RxShape>& info) {
  return std::to_string(info.param.bytes) + "Bytes";
}

}  // namespace lemni::link
