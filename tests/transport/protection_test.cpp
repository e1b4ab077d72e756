#include "tb/bench/rdma/workload_memory.hpp"
#include "tests/transport/verbs_rig.hpp"

namespace lemni::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using Protection = VerbsRig;

TEST_P(Protection, EachRemoteViolationGivesItsNakAndStatusAndTouchesNothing) {
  using enum SendOpcode;
  const std::uint64_t first = b.buffer + 1000;
  const auto region = [&](unsigned access, host::Pd pd) {
    return b.driver.register_region({pd, access, first, 1000});
  };
  const host::Key stale = region(host::kAllAccess, b.pd);
  b.driver.deregister_region(stale);
  const host::Key good = region(host::kAllAccess, b.pd);
  const auto without = [&](unsigned right) { return region(host::kAllAccess & ~right, b.pd); };
  const struct {
    SendOpcode opcode;
    std::uint64_t address;
    std::uint32_t length;
    host::Key key;
    bool invalid = false;
    unsigned qp_access = host::kAllAccess;
  } cases[] = {
      {write, first, 8, stale},
      {write, first, 8, good + (1 << 30)},
      {write, first, 8, region(host::kAllAccess, b.driver.allocate_pd())},
      {write, first - 1, 8, good},
      {write, first + 401, 600, good},  // only its last packet is outside
      {write, ~std::uint64_t{3}, 8, good},
      {write, first + (1ull << 48), 8, good},
      {write, first, 8, without(host::kRemoteWrite)},
      {read, first, 8, without(host::kRemoteRead)},
      {read, first, 1001, good},
      {fetch_add, first, 8, without(host::kRemoteAtomic)},
      {compare_swap, first + 1000, 8, good},
      {fetch_add, first + 4, 8, good, true},
      {write, first, 8, good, true, host::kRemoteRead},
      {read, first, 8, good, true, host::kRemoteWrite},
  };
  const Bytes before_a = a.read(), before_b = b.read();
  for (const auto& bad : cases) {
    SCOPED_TRACE(&bad - cases);
    const Pair qps = connect(QpType::rc, {.access = bad.qp_access});
    receive(b, qps[1], 7);
    post(qps,
         {.id = 1,
          .opcode = bad.opcode,
          .remote_address = bad.address,
          .remote_key = bad.key,
          .swap_add = 1},
         bad.length);
    EXPECT_EQ(await(a).status,
              bad.invalid ? Status::remote_invalid_request : Status::remote_access_error);
    EXPECT_THAT(said(b), ElementsAre(bad.invalid ? "Acknowledge 0 61 0" : "Acknowledge 0 62 0"));
    const EventType event = bad.qp_access == host::kAllAccess ? EventType::qp_access_error
                                                              : EventType::qp_invalid_request;
    EXPECT_THAT(events(b), ElementsAre(host::Event{event, qps[1]}));
    EXPECT_EQ(await(b).status, Status::flushed);
  }
  EXPECT_EQ(a.read(), before_a);
  EXPECT_EQ(b.read(), before_b);

  const Pair qps = connect();
  post(qps, {.id = 1, .opcode = write, .remote_address = first + 400, .remote_key = good}, 600);
  post(qps, {.id = 2, .opcode = read, .remote_key = stale}, 0);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::success}, Outcome{2, Status::success}));
  EXPECT_EQ(b.read(1400, 600), a.read(0, 600));
}

TEST_P(Protection, ABadSendListFailsAfterTheWorkBeforeItAndSendsNothing) {
  const host::Key read_only = a.driver.register_region({a.pd, 0, a.buffer, 100});
  const host::Key foreign = a.driver.register_region({a.driver.allocate_pd(), 1, a.buffer, 100});
  const std::tuple<SendOpcode, host::Sge, Status> cases[] = {
      {SendOpcode::send, {a.buffer, 8, foreign}, Status::local_protection_error},
      {SendOpcode::write, {a.buffer, 101, read_only}, Status::local_protection_error},
      {SendOpcode::read, {a.buffer, 8, read_only}, Status::local_protection_error},
      {SendOpcode::fetch_add, a.sge(0, 4), Status::local_length_error}};
  for (const auto& [opcode, sge, status] : cases) {
    const Pair qps = connect();
    post(qps, {1, SendOpcode::write}, 0);
    post(qps, {2, opcode, {&sge, 1}}, 0);
    post(qps, {3}, 0);
    EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::success}, Outcome{2, status},
                                         Outcome{3, Status::flushed}));
    EXPECT_THAT(said(a), ElementsAre("RDMA WRITE Only 0 0"));
  }
}

TEST_P(Protection, ABadOrShortReceiveFailsBothEnds) {
  const Bytes before = b.read();
  const std::tuple<host::Sge, Status, Status> cases[] = {
      {b.sge(0, 99), Status::local_length_error, Status::remote_invalid_request},
      {{b.buffer, 100, b.driver.register_region({b.pd, 0, b.buffer, 100})},
       Status::local_protection_error,
       Status::remote_operation_error}};
  for (const auto& [sge, there, here] : cases) {
    const Pair qps = connect();
    ASSERT_TRUE(b.driver.post_receive(qps[1], {1, {&sge, 1}}));
    post(qps, {2}, 100);
    EXPECT_EQ(await(b).status, there);
    EXPECT_EQ(await(a).status, here);
  }
  EXPECT_EQ(b.read(), before);
}

TEST_P(Protection, ASendWithInvalidateEndsAKey) {
  const host::Key key = b.driver.register_region({b.pd, host::kAllAccess, b.buffer, 8, {}, true});
  const Pair qps = connect();
  receive(b, qps[1], 1);
  const host::SendRequest write{
      .id = 2, .opcode = SendOpcode::write, .remote_address = b.buffer, .remote_key = key};
  post(qps, write, 8);
  post(qps, {.id = 3, .opcode = SendOpcode::send_invalidate, .immediate = key}, 0);
  post(qps, write, 8);
  EXPECT_EQ(await(b).invalidated, key);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{2, Status::success}, Outcome{3, Status::success},
                                       Outcome{2, Status::remote_access_error}));
}

TEST_P(Protection, PKeysMatchIfOneIsAFullMemberAndQKeysIfTheyAreEqual) {
  const std::tuple<std::uint16_t, std::uint16_t, bool> cases[] = {
      {0x8005, 0x8005, true},  {0x0005, 0x8005, true},  {0x8005, 0x0005, true},
      {0x0005, 0x0005, false}, {0x8005, 0x8006, false}, {0x8000, 0x8000, false}};
  const Pair qps = connect(QpType::ud, {.pkey_index = 1});
  for (const int id : {1, 2, 3, 4}) receive(b, qps[1], id);
  for (const auto& [ours, theirs, arrives] : cases) {
    a.driver.set_pkey(1, ours);
    b.driver.set_pkey(1, theirs);
    post(qps, {}, 8);
    EXPECT_EQ(outcomes(b).size(), arrives ? 1 : 0) << ours << " " << theirs;
  }
  for (End& end : ends) end.driver.set_pkey(1, 0xffff);
  post(qps, {.remote_qkey = kQkey + 1}, 8);
  EXPECT_THAT(outcomes(b), IsEmpty());
  EXPECT_EQ(b.driver.violations().pkey, 3);
  EXPECT_EQ(b.driver.violations().qkey, 1);
}

TEST_P(Protection, AQueuePairInRtrLosesAPartitionWithItsPortAndKeepsItsPsn) {
  const Pair qps{create(0), create(1)};
  a.driver.connect_qp(qps[0], towards(1, qps[1], {.timeout = 4}));
  for (const QpState state : {QpState::init, QpState::rtr}) {
    b.driver.modify_qp(qps[1], towards(0, qps[0], {state}));
  }
  post(qps, {1, SendOpcode::write}, 8);
  EXPECT_EQ(await(a).status, Status::success);
  b.driver.set_pkey(0, 0);
  post(qps, {2, SendOpcode::write}, 8);
  EXPECT_THAT(outcomes(a), IsEmpty());
  b.driver.set_pkey(0, 0x7fff);
  EXPECT_EQ(await(a).status, Status::success);
}

TEST_P(Protection, AnXrcSenderReachesOnlyTheSharedQueuesOfItsDomain) {
  const host::Pd ours = b.driver.allocate_pd(), theirs = b.driver.allocate_pd();
  const host::Srqn queues[] = {b.driver.create_srq({b.pd, 4, 1, ours, b.cq}),
                               b.driver.create_srq({b.pd, 4, 1, theirs, b.cq}),
                               b.driver.create_srq({b.pd}), 0xfff100};
  for (const host::Srqn srq : queues) {
    const Pair qps = join({create(0, {QpType::xrc_send}), create(1, {QpType::xrc_receive, ours})});
    post(qps, {.opcode = SendOpcode::read, .remote_srq = srq}, 8);
    EXPECT_EQ(await(a).status,
              srq == queues[0] ? Status::success : Status::remote_invalid_rd_request);
  }
}

/// Requests that are right but for one thing, at a region between guard bytes.
class BadRequests : public VerbsRig {
 protected:
  /// A bad RC request ends its connection, so each costs a new one.
  void withstand(int requests, double rc_share) {
    cut_wire();
    const host::Qpn uc = connect(QpType::uc)[1], rc = create(1);
    receive(b, uc, 1);
    const Bytes before = b.read();
    for (int i = 0; i < requests; ++i) {
      if (i % 256 == 0) network->run(15'000);
      if (!random_.chance(rc_share)) {
        send_bad(uc, link::Service::uc);
        continue;
      }
      b.driver.connect_qp(rc, towards(0, 2));
      send_bad(rc, link::Service::rc);
      for (int us = 0; b.sent.empty() && us < 1000; ++us) network->run(1000);
      ASSERT_EQ(b.sent.size(), 1);
      ASSERT_THAT(link::parse(b.sent[0]).headers.aeth.syndrome, testing::AnyOf(0x61, 0x62));
      b.sent.clear();
      b.driver.modify_qp(rc, {});
    }
    network->run(100'000);
    EXPECT_THAT(outcomes(b), IsEmpty());
    EXPECT_EQ(b.read(), before);
    EXPECT_THAT(open_.read(open_.address(), kBytes), testing::Each(rdma::kGuard));
    EXPECT_THAT(closed_.read(closed_.address(), kBytes), testing::Each(rdma::kGuard));
    EXPECT_TRUE(open_.margins_are_intact() && closed_.margins_are_intact());

    deliver(1,
            headers_to(1, uc, Operation::write_only, 0, {.reth = {open_.address(), open_.key(), 1}},
                       link::Service::uc),
            1);
    settle();
    EXPECT_EQ(open_.read(open_.address(), 2), (Bytes{0x77, rdma::kGuard}));
  }

 private:
  static constexpr std::uint32_t kBytes = 5000;

  void send_bad(host::Qpn qp, link::Service service) {
    using enum Operation;
    constexpr Operation kOperations[] = {write_only,  write_only_immediate, write_only,
                                         write_first, read_request,         fetch_add,
                                         compare_swap};
    Operation operation = kOperations[random_.below(service == link::Service::rc ? 7 : 4)];
    const bool atomic = operation >= compare_swap;
    std::uint32_t length =
        atomic ? 8 : random_.between(1, 24) + (operation == write_first ? 256 : 0);
    std::size_t payload = operation >= read_request ? 0 : std::min(length, 256u);
    std::uint64_t address = open_.address() + 8 * random_.below((kBytes - length) / 8);
    host::Key key = open_.key();
    // clang-format off
    switch (random_.below(9)) {
      case 0: address = open_.address() - random_.between(1, 64); break;
      case 1: address = open_.address() + kBytes - length + random_.between(1, 64); break;
      case 2: address ^= std::uint64_t{1} << random_.between(13, 63); break;
      case 3: address = -random_.below(length); break;
      case 4: key ^= 1u << random_.below(32); break;
      case 5: address += closed_.address() - open_.address(); key = closed_.key(); break;
      case 6: payload += random_.between(1, 8); break;
      case 7: address += atomic ? random_.between(1, 7) : 0; length |= 1u << random_.between(13, 31); break;
      default: operation = random_.chance(0.5) ? write_last : send_last; break;
    }
    // clang-format on
    const link::Headers h{.reth = {address, key, length},
                          .atomic_eth = {address, key, 1, 0xa5a5a5a5a5a5a5a5}};
    deliver(1, headers_to(1, qp, operation, 0, h, service), payload);
  }

  Random random_{5};
  rdma::ScatteredRegion open_{*network, 1, b.pd, host::kAllAccess, kBytes, random_};
  rdma::ScatteredRegion closed_{*network, 1, b.pd, host::kLocalWrite, kBytes, random_};
};
using LongBadRequests = BadRequests;

TEST_P(BadRequests, LeaveEveryByteAsItWas) {
  GetParam() == Built::model ? withstand(1'000'000, 0.1) : withstand(5000, 0.02);
}
TEST_P(LongBadRequests, AMillionLeaveEveryByteAsItWas) {
  withstand(1'000'000, GetParam() == Built::model ? 1 : 0.002);
}

LEMNI_ON_MODEL_AND_RTL(Protection);
LEMNI_ON_MODEL_AND_RTL(BadRequests);
LEMNI_ON_MODEL_AND_RTL(LongBadRequests);

}  // namespace
}  // namespace lemni::test
