#include "tb/bench/rdma/workload.hpp"

#include <gmock/gmock.h>

#include <utility>

#include "lemni/common/random.hpp"
#include "tb/bench/rdma/faulty_wire.hpp"
#include "tests/check/traces.hpp"

namespace lemni::test {
namespace {

using check::Topic;
using testing::HasSubstr;
using testing::IsEmpty;

struct TappedRun {
  rdma::WorkloadResult result;
  Trace trace;
};

/// The tap is at side 0: it sees what side 0 sends, and what reaches it.
TappedRun run_tapped(rdma::WorkloadSpec spec, double loss) {
  TappedRun run;
  const auto network = rdma::make_model_network();
  Random random(spec.seed);
  network->wire = [&](int side, rdma::Bytes packet) {
    const bool lost = random.chance(loss);
    if (side == 0 || !lost) run.trace.push_back({packet, static_cast<unsigned>(side)});
    if (!lost) network->deliver(1 - side, std::move(packet));
  };
  spec.lossy = loss > 0;
  run.result = rdma::run_workload(*network, spec);
  return run;
}

TEST(Workload, ItsOracleNoticesOneWrongPacketOfEachKind) {
  using enum link::Operation;
  const auto flip_payload = [](link::Headers&, rdma::Bytes& payload) { payload.back() ^= 1; };
  const std::pair<link::Operation, std::function<void(link::Headers&, rdma::Bytes&)>> faults[] = {
      {send_last, flip_payload},
      {write_middle, flip_payload},
      {read_response_first, flip_payload},
      {write_first, [](link::Headers& h, rdma::Bytes&) { ++h.reth.va; }},
      {send_only_immediate, [](link::Headers& h, rdma::Bytes&) { h.imm_dt.data ^= 1; }},
      {fetch_add, [](link::Headers& h, rdma::Bytes&) { h.atomic_eth.swap_add *= 2; }},
      {atomic_acknowledge, [](link::Headers& h, rdma::Bytes&) { ++h.atomic_ack_eth.original; }}};
  for (const auto& fault : faults) {
    const auto network = rdma::make_model_network();
    bool planted = false;
    network->wire = [&](int side, rdma::Bytes bytes) {
      link::Packet packet = link::parse(bytes);
      if (packet.headers.bth.opcode == static_cast<int>(fault.first) &&
          !std::exchange(planted, true)) {
        rdma::Bytes payload(packet.payload.begin(), packet.payload.end());
        fault.second(packet.headers, payload);
        bytes = link::build(packet.headers, payload);
      }
      network->deliver(1 - side, std::move(bytes));
    };
    EXPECT_NE(rdma::run_workload(*network, {.late_receives = 0}).failure, "")
        << static_cast<int>(fault.first);
  }
  const auto dead = rdma::make_model_network();
  dead->wire = [](int, const rdma::Bytes&) {};
  EXPECT_THAT(rdma::run_workload(*dead, {.timeout = 0}).failure, HasSubstr("have not come"));
}

TEST(Workload, ItsOracleKnowsADatagramHoweverLongItWasQueued) {
  const auto network = rdma::make_model_network();
  const rdma::FaultyWire twice(*network, {.repeat = 1}, 1);
  const rdma::WorkloadResult result = rdma::run_workload(*network, {.messages = 4000,
                                                                    .rc = 0,
                                                                    .uc = 0,
                                                                    .xrc = 0,
                                                                    .loopback = 0,
                                                                    .min_bytes = 8,
                                                                    .max_bytes = 50,
                                                                    .lossy = true});
  EXPECT_EQ(result.failure, "");
  EXPECT_GT(result.coverage.at("unreliable arrivals"), 256);
}

TEST(Workload, ItNeverNeedsMoreRegionsThanAnAdapterHas) {
  const rdma::WorkloadResult result = rdma::run_workload(
      *rdma::make_model_network(), {.messages = 4000,
                                    .rc = 200,
                                    .operations = {host::SendOpcode::send_invalidate},
                                    .max_bytes = 10,
                                    .outstanding = 1024});
  EXPECT_EQ(result.failure, "");
  EXPECT_EQ(result.messages, 4000);
}

TEST(Workload, TheProtocolCheckerFindsNoBrokenRuleInItFromAnyStartOrSide) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const double loss = seed % 3 * 0.05;
    const TappedRun run = run_tapped({.seed = seed, .messages = 1500, .max_bytes = 2000}, loss);
    ASSERT_EQ(run.result.failure, "");
    const check::Summary whole = check_trace(run.trace).summary;
    EXPECT_GT(whole.paired, whole.unpaired / 2);  // those that start near the wrap look alike
    EXPECT_GT(whole.count(Topic::rnr_nak), 0);
    EXPECT_EQ(whole.count(Topic::sequence_nak) > 0, loss > 0);
    for (std::size_t from = 0; from < run.trace.size(); from += 97) {
      for (const int only : {-1, 0, 1}) {
        const Checked checked = check_trace(run.trace, from, only);
        ASSERT_THAT(checked.broken, IsEmpty()) << checked.text << seed << " " << from;
      }
    }
  }
}

}  // namespace
}  // namespace lemni::test
