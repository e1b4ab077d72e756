// What only an adapter with a clock can get wrong: doorbells that wait, and going to sleep.
#include <gmock/gmock.h>

#include "lemni/link/packet.hpp"
#include "tb/bench/rdma/rtl_adapter.hpp"
#include "tests/transport/rtl_rig.hpp"

namespace lemni::rdma {
namespace {

using host::QpType;

struct ReceiveKind {
  const char* name;
  QpType type;
  bool shared;

  friend void PrintTo(const ReceiveKind& kind, std::ostream* out) { *out << kind.name; }
};

class Doorbells : public testing::TestWithParam<ReceiveKind> {};

TEST_P(Doorbells, APacketFindsAReceiveThatWasPostedBeforeItCame) {
  const auto [name, type, shared] = GetParam();
  RtlRig rig(make_rtl_network());
  host::Driver& driver = rig.driver(1);
  const RtlRig::Side& own = rig.sides[1];
  const bool is_xrc = type == QpType::xrc_receive;
  const host::Srqn srq =
      driver.create_srq({.pd = own.pd,
                         .xrc_domain = is_xrc ? std::optional(own.pd) : std::nullopt,
                         .xrc_cq = own.cq});
  const host::Qpn qp = driver.create_qp(
      {type, own.pd, own.cq, own.cq, shared && !is_xrc ? std::optional(srq) : std::nullopt});
  driver.connect_qp(qp, {.path = {.dlid = lid_of(0)}});
  rig.network().wire = [](int /*side*/, const Bytes& /*packet*/) {};

  const link::Service service = is_xrc               ? link::Service::xrc
                                : type == QpType::rc ? link::Service::rc
                                : type == QpType::uc ? link::Service::uc
                                                     : link::Service::ud;
  link::Headers h{.lrh = {.dlid = lid_of(1), .slid = lid_of(0)},
                  .bth = {.opcode = make_opcode(service, link::Operation::send_only),
                          .p_key = 0xffff,
                          .dest_qp = qp}};
  h.xrceth.xrc_srq = srq;
  const host::Sge sge = rig.sge(1, 0, 64);
  for (int earlier_bells = 0; earlier_bells < 24; ++earlier_bells, h.bth.psn = h.bth.psn + 1) {
    for (int bell = 0; bell < earlier_bells; ++bell) driver.arm_cq(own.cq, true);
    const host::ReceiveRequest request{.sges = {&sge, 1}};
    ASSERT_TRUE(shared ? driver.post_shared(srq, request) : driver.post_receive(qp, request));
    rig.network().deliver(1, link::build(h, Bytes(8)));
    rig.settle();
    ASSERT_TRUE(driver.poll(own.cq).has_value()) << "behind " << earlier_bells << " doorbells";
  }
}

INSTANTIATE_TEST_SUITE_P(, Doorbells,
                         testing::Values(ReceiveKind{"Ud", QpType::ud, false},
                                         ReceiveKind{"Uc", QpType::uc, false},
                                         ReceiveKind{"Rc", QpType::rc, false},
                                         ReceiveKind{"SharedUd", QpType::ud, true},
                                         ReceiveKind{"SharedRc", QpType::rc, true},
                                         ReceiveKind{"Xrc", QpType::xrc_receive, true}),
                         [](const auto& test) { return test.param.name; });

TEST(Idle, AnAdapterStaysAwakeWhileItDropsStaleRequestsWithLongLists) {
  constexpr std::uint32_t kSges = 29, kRequests = 32;
  RtlRig rig(make_rtl_network());
  const auto qps = rig.connect({.send_sges = kSges}, {.timeout = 0});
  int packets = 0;
  rig.network().wire = [&](int side, const Bytes& packet) {
    if (side == 1 || ++packets != 2) rig.network().deliver(1 - side, packet);
  };
  const std::vector list(kSges, rig.sge(0, 0, 1));
  rig.post(0, qps, std::vector(kRequests, rig.request(0, host::SendOpcode::write, list)));
  rig.await_completions(0, kRequests);
  EXPECT_GT(packets, kRequests);
}

TEST(Idle, AnAdapterThatWaitsForItsPeerIsIdleAndSaysThatATimerRuns) {
  RtlRig rig(make_rtl_network());
  const auto qps = rig.connect({}, {.max_reads = 1});
  std::vector<Bytes> held;
  rig.network().wire = [&](int /*side*/, Bytes packet) { held.push_back(std::move(packet)); };
  EXPECT_FALSE(rig.adapter(0).timers_run());
  rig.post(0, qps, std::vector(4, rig.request(0, host::SendOpcode::read, {})));
  EXPECT_FALSE(rig.adapter(0).quiet());
  rig.settle();
  EXPECT_TRUE(rig.adapter(0).timers_run());
  rig.network().wire = nullptr;
  rig.network().deliver(1, held.at(0));
  rig.await_completions(0, 4);
  rig.settle();
  EXPECT_FALSE(rig.adapter(0).timers_run());
}

}  // namespace
}  // namespace lemni::rdma
