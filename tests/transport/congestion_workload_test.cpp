// Random work on a wire that marks and loses packets: nothing may be lost, and no held queue pair
// may be forgotten. On RTL the event checker holds every packet to the model too.
#include <gmock/gmock.h>

#include "lemni/check/event_checker.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/transport/congestion_registers.hpp"
#include "tb/bench/rdma/network.hpp"
#include "tb/bench/rdma/workload.hpp"

namespace lemni::test {
namespace {

using transport::Reaction;

void run_marked(rdma::Network& network, Reaction reaction, rdma::WorkloadSpec spec, double loss) {
  transport::CongestionSetup setup{{.reaction = reaction,
                                    .notifies = true,
                                    .cnp_interval = static_cast<std::uint16_t>(spec.seed % 3),
                                    .ccti_limit = 15,
                                    .alpha_time = 2,
                                    .increase_time = 2,
                                    .increase_kb = 8,
                                    .additive_step = 500,
                                    .min_rate = 400}};
  setup.sls.fill({.timer = 2, .increase = 5});
  for (int index = 0; index < 16; ++index) setup.delays[index] = 2 * index;
  for (const int side : {0, 1}) write_congestion(network.adapter(side), setup);

  Random random(spec.seed);
  std::array<std::uint32_t, 2> cnps{};
  network.wire = [&](int side, rdma::Bytes bytes) {
    link::Headers headers = link::parse(bytes).headers;
    cnps[side] += headers.bth.opcode == link::kCnpOpcode ? 1 : 0;
    headers.bth.fecn = random.chance(0.3);
    headers.bth.becn |= random.chance(0.05);
    link::encode_headers(headers, bytes);
    if (!random.chance(loss)) network.deliver(1 - side, std::move(bytes));
  };
  spec.lossy = loss > 0;
  spec.settle_ns = 100'000;
  EXPECT_EQ(rdma::run_workload(network, spec).failure, "");
  for (const int side : {0, 1}) {
    EXPECT_GT(cnps[side], spec.messages / 20);
    EXPECT_EQ(network.adapter(side).read(address_of(transport::CongestionRegister::cnps)),
              cnps[side]);
  }
  network.wire = nullptr;
}

rdma::RtlOptions congestion_options(std::uint64_t seed) {
  return {.capacity = {.congestion = true},
          .memory = {.latency = 30, .stalls = 0.05},
          .tick_cycles = 901,
          .seed = seed};
}

TEST(MarkedWorkload, IsCarriedWholeUnderEitherReaction) {
  for (const Reaction reaction : {Reaction::table, Reaction::dcqcn}) {
    run_marked(*rdma::make_rtl_network(congestion_options(1)), reaction, {.messages = 300}, 0);
  }
}

TEST(LongMarkedWorkload, IsCarriedWholeOnALossyWireAndOnManyQueuePairs) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    const rdma::WorkloadSpec spec{.seed = seed,
                                  .messages = 1500,
                                  .rc = seed % 4 == 0 ? 200U : 6U,
                                  .outstanding = seed % 4 == 0 ? 256U : 32U};
    run_marked(*rdma::make_rtl_network(congestion_options(seed)),
               seed % 8 < 4 ? Reaction::table : Reaction::dcqcn, spec, seed % 2 == 0 ? 0 : 0.01);
  }
}

TEST(LongMarkedWorkload, TheCheckerNamesEachPlantedFault) {
  rdma::RtlOptions options = congestion_options(1);
  options.faults = {
      {"ib_header_writer", "!is_cnp", "1'b1"},
      {"ib_congestion", "late_i.packet.fecn && !is_cnp", "late_i.packet.fecn || is_cnp"}};
  for (int fault = 0; fault < std::ssize(options.faults); ++fault) {
    const auto network = rdma::make_rtl_network(options);
    for (const int side : {0, 1}) network->adapter(side).rtl().plant(fault);
    EXPECT_THROW(run_marked(*network, Reaction::table, {.seed = 3, .messages = 300}, 0),
                 check::Divergence)
        << options.faults[fault].original;
  }
}

}  // namespace
}  // namespace lemni::test
