// What an error of host memory does, on the model and on the RTL.
#include "lemni/check/event_checker.hpp"
#include "tb/bench/rdma/ethernet_end.hpp"
#include "tests/transport/rtl_rig.hpp"
#include "tests/transport/verbs_rig.hpp"

namespace lemni::test {
namespace {

using testing::_;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Ne;
using Refusing = host::SparseMemory::Refusing;

host::SparseMemory& sparse(host::Memory& memory) {
  return dynamic_cast<host::SparseMemory&>(memory);
}

class MemoryErrors : public VerbsRig {
 protected:
  /// A message of kBytes at kBad has three packets, and memory refuses one line of the second.
  static constexpr std::uint32_t kBytes = 700, kBad = 4096, kBadLine = kBad + 320, kLater = 8192;
  static constexpr host::QpAttributes kQuickRetries{.timeout = 3};

  explicit MemoryErrors(const transport::Capacity& capacity = {})
      : VerbsRig(make_network(GetParam(),
                              {.capacity = capacity, .memory = {20, 0.1}, .exact = false})) {}

  static void spoil(End& end, Refusing what = Refusing::everything) {
    sparse(end.memory).refuse(end.buffer + kBadLine, 64, what);
  }
  /// Memory refuses all that `make` allocates, once the returned function is called.
  static auto rings_of(End& end, const auto& make) {
    const std::uint64_t first = end.memory.allocate(1);
    make();
    return [&end, first, bytes = end.memory.allocate(1) - first](Refusing what) {
      sparse(end.memory).refuse(first, bytes, what);
    };
  }
  /// Work requests 1, 2 and 3, of which the second meets the bad line.
  void post_three(Pair qps, SendOpcode opcode) {
    for (std::uint64_t id = 0; const std::uint32_t offset : {0U, kBad, kLater}) {
      post(qps, {.id = ++id, .opcode = opcode}, kBytes, offset);
    }
  }
  std::vector<Outcome> final_outcomes(End& end) {
    network->run(400'000);
    return outcomes(end);
  }
  static auto second_fails(Status status) {
    return ElementsAre(Outcome{1, Status::success}, Outcome{2, status},
                       Outcome{3, Status::flushed});
  }
  std::uint32_t faults(int side) {
    return network->end(side).adapter().read(address_of(transport::Register::faults));
  }
};
LEMNI_ON_MODEL_AND_RTL(MemoryErrors);

TEST_P(MemoryErrors, APayloadThatCannotBeReadFailsItsRequestAndNeverLeaves) {
  const Bytes before = b.read(kBad + 256, kBytes - 256);
  spoil(a);
  post_three(connect(QpType::rc, kQuickRetries), SendOpcode::write);
  EXPECT_THAT(final_outcomes(a), second_fails(Status::local_protection_error));
  EXPECT_EQ(b.read(0, kBytes), a.read(0, kBytes));
  EXPECT_EQ(b.read(kBad + 256, kBytes - 256), before);
  EXPECT_THAT(said(a), Each(Ne("RDMA WRITE Middle 4")));
  EXPECT_EQ(std::pair(faults(0), faults(1)), std::pair(2U, 0U));
  network->end(0).adapter().write(address_of(transport::Register::faults), 0);
  EXPECT_EQ(faults(0), 0);
}

TEST_P(MemoryErrors, ARequesterWithNoTimeoutStillLearnsOfIt) {
  const Pair qps = connect(QpType::rc, {.timeout = 0});
  spoil(a);
  post(qps, {.id = 1, .opcode = SendOpcode::write}, kBytes);
  post(qps, {.id = 2, .opcode = SendOpcode::write}, 8, kBadLine);
  EXPECT_THAT(final_outcomes(a), ElementsAre(_, testing::Pair(2, Ne(Status::success))));
}

TEST_P(MemoryErrors, AnUnreliableSendThatCannotBeReadFailsAndNeverArrives) {
  spoil(a);
  for (const QpType type : {QpType::uc, QpType::ud}) {
    const Pair qps = connect(type);
    for (const int id : {7, 8, 9}) receive(b, qps[1], id);
    post(qps, {.id = 1}, 200);
    post(qps, {.id = 2, .signaled = false}, 200, kBadLine - 100);
    post(qps, {.id = 3}, 200);
    EXPECT_THAT(final_outcomes(a), second_fails(Status::local_protection_error));
    EXPECT_THAT(outcomes(b), ElementsAre(Outcome{7, Status::success}));
  }
}

TEST_P(MemoryErrors, NoWrongByteGoesThroughLoopback) {
  const Pair qps{create(0), create(0)};
  for (const int side : {0, 1}) a.driver.connect_qp(qps[side], towards(0, qps[1 - side]));
  const Bytes before = a.read(0, 200);
  spoil(a);
  post(qps, {.id = 1, .opcode = SendOpcode::write, .remote_address = a.buffer, .remote_key = a.key},
       200, kBadLine - 100);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::local_protection_error}));
  EXPECT_EQ(a.read(0, 200), before);
}

TEST_P(MemoryErrors, AWriteThatDoesNotLandGetsANakAndNoAck) {
  const Pair qps = connect(QpType::rc, kQuickRetries);
  spoil(b);
  post_three(qps, SendOpcode::write);
  EXPECT_THAT(final_outcomes(a), second_fails(Status::remote_operation_error));
  EXPECT_THAT(said(b), Contains("Acknowledge 4 63 1"));
  EXPECT_EQ(b.driver.query_qp(qps[1]).state, QpState::error);
  EXPECT_THAT(events(b), ElementsAre(testing::Field(&host::Event::number, qps[1])));
}

TEST_P(MemoryErrors, ASendThatDoesNotLandFailsAtBothEnds) {
  const Pair qps = connect(QpType::rc, kQuickRetries);
  for (const int id : {1, 2, 3}) receive(b, qps[1], id, kBytes, (id - 1) * kBad + 256);
  spoil(b);
  for (const std::uint64_t id : {1, 2, 3}) post(qps, {.id = id}, 200);
  EXPECT_THAT(final_outcomes(a), second_fails(Status::remote_operation_error));
  EXPECT_THAT(outcomes(b), second_fails(Status::local_protection_error));
}

TEST_P(MemoryErrors, AReadThatTheResponderCannotServeGetsANak) {
  const Bytes before = a.read(kBad + 256, kBytes - 256);
  spoil(b);
  post_three(connect(QpType::rc, kQuickRetries), SendOpcode::read);
  EXPECT_THAT(final_outcomes(a), second_fails(Status::remote_operation_error));
  EXPECT_EQ(a.read(kBad + 256, kBytes - 256), before);
}

TEST_P(MemoryErrors, C9_115_ARepeatedReadThatCannotBeServedGetsNoNak) {
  cut_wire();
  const host::Qpn qp = connect()[1];
  const link::Headers read =
      headers_to(1, qp, Operation::read_request, 0, {.reth = {b.buffer + kBad, b.key, kBytes}});
  deliver(1, read);
  EXPECT_EQ(said(b).size(), 3);
  spoil(b);
  deliver(1, read);
  EXPECT_THAT(said(b), Each(testing::AnyOf("RDMA READ Response First 0 0 1",
                                           "RDMA READ Response Last 2 0 1")));
  EXPECT_THAT(events(b), IsEmpty());
  EXPECT_EQ(b.driver.query_qp(qp).state, QpState::rts);
}

TEST_P(MemoryErrors, AReadThatDoesNotLandFailsEvenIfItIsNotSignalled) {
  const Pair qps = connect(QpType::rc, kQuickRetries);
  spoil(a, Refusing::writes);
  post(qps, {.id = 1, .opcode = SendOpcode::read}, kBytes);
  post(qps, {.id = 2, .opcode = SendOpcode::read, .signaled = false}, kBytes, kBad);
  post(qps, {.id = 3, .opcode = SendOpcode::read}, kBytes, kLater);
  EXPECT_THAT(final_outcomes(a), second_fails(Status::local_protection_error));
}

TEST_P(MemoryErrors, AnAtomicFailsIfEitherItsReadOrItsWriteDoes) {
  const Bytes before = b.read();
  for (const Refusing what : {Refusing::reads, Refusing::writes}) {
    spoil(b, what);
    post(connect(), {.id = 1, .opcode = SendOpcode::fetch_add, .swap_add = 1}, 8, kBadLine);
    EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::remote_operation_error}));
    sparse(b.memory).refuse_nothing();
    EXPECT_EQ(b.read(), before);
  }
}

TEST_P(MemoryErrors, ASendRequestThatCannotBeFetchedFails) {
  Pair qps{0, create(1)};
  const auto refuse = rings_of(a, [&] { qps[0] = create(0); });
  post(join(qps), {.id = 1, .opcode = SendOpcode::write}, 8);
  refuse(Refusing::everything);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::local_qp_operation_error}));
  EXPECT_THAT(said(a), IsEmpty());
}

TEST_P(MemoryErrors, AReceiveThatCannotBeFetchedFailsAndIsNotPassedOver) {
  Pair qps{create(0), 0};
  const auto refuse = rings_of(b, [&] { qps[1] = create(1); });
  receive(b, join(qps)[1], 7);
  refuse(Refusing::everything);
  post(qps, {.id = 1}, 8);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::remote_operation_error}));
  EXPECT_THAT(outcomes(b), ElementsAre(Outcome{7, Status::local_qp_operation_error}));
}

TEST_P(MemoryErrors, ACompletionThatCannotBeWrittenIsFatalToItsQueue) {
  rings_of(a, [&] { a.cq = a.driver.create_cq(16); })(Refusing::writes);
  const Pair qps = connect();
  post_three(qps, SendOpcode::write);
  EXPECT_THAT(events(a), ElementsAre(host::Event{EventType::cq_overrun, a.cq},
                                     host::Event{EventType::qp_fatal, qps[0]}));
}

TEST_P(MemoryErrors, ANoticeThatCannotBeWrittenShowsInTheFaultsRegister) {
  const Pair qps = connect();
  a.driver.arm_cq(a.cq);
  // The driver's own ring comes first in memory, and the rig's completion queue takes a page.
  const std::uint64_t first = host::SparseMemory().allocate(1);
  sparse(a.memory).refuse(first, a.buffer - host::kPageBytes - first, Refusing::writes);
  post(qps, {.id = 1, .opcode = SendOpcode::write}, 8);
  EXPECT_THAT(outcomes(a), ElementsAre(Outcome{1, Status::success}));
  EXPECT_EQ(faults(0), 3);
}

TEST_P(MemoryErrors, SuccessAlwaysMeansThatTheBytesMovedAndOtherQueuePairsGoOn) {
  constexpr std::uint32_t kCell = 1024, kPairs = 4, kEach = 4;
  Random random(1);
  for (int round = 0; round < 30; ++round) {
    SCOPED_TRACE(round);
    std::array<Pair, kPairs> pairs{};
    for (Pair& qps : pairs) qps = connect(QpType::rc, kQuickRetries);
    Bytes fresh(kBufferBytes);
    for (std::uint8_t& byte : fresh) byte = random.next();
    a.memory.write(a.buffer, fresh);
    std::array<bool, kPairs> meets_error{};
    for (int spoiled = 0; spoiled < 2; ++spoiled) {
      const std::uint64_t cell = random.below(kPairs * kEach);
      End& end = ends[random.below(2)];
      sparse(end.memory).refuse(end.buffer + cell * kCell + 64 * random.below(kBytes / 64), 1);
      meets_error[cell % kPairs] = true;
    }
    for (std::uint64_t cell = 0; cell < kPairs * kEach; ++cell) {
      const SendOpcode opcode = random.chance(0.5) ? SendOpcode::write : SendOpcode::read;
      post(pairs[cell % kPairs], {.id = cell, .opcode = opcode}, kBytes, cell * kCell);
    }
    std::vector<host::Completion> completions(kPairs * kEach);
    for (host::Completion& completion : completions) completion = await(a);
    EXPECT_THAT(outcomes(a), IsEmpty());
    for (End& end : ends) sparse(end.memory).refuse_nothing();
    std::array<bool, kPairs> failed{};
    for (const host::Completion& done : completions) {
      bool& pair_failed = failed[done.id % kPairs];
      pair_failed = pair_failed || done.status != Status::success;
      if (done.status != Status::success) continue;
      EXPECT_FALSE(pair_failed);
      EXPECT_EQ(a.read(done.id * kCell, kBytes), b.read(done.id * kCell, kBytes));
    }
    EXPECT_EQ(failed, meets_error);
    for (const Pair& qps : pairs) {
      for (const int side : {0, 1}) ends[side].driver.destroy_qp(qps[side]);
    }
  }
}

class DynamicMemoryErrors : public MemoryErrors {
 protected:
  DynamicMemoryErrors() : MemoryErrors({.dynamic = true}) {}

  Pair connect_dc() {
    const host::Srqn srq = b.driver.create_srq({b.pd});
    const Pair qps{create(0, {QpType::dc_initiator}),
                   create(1, {.type = QpType::dc_target, .srq = srq})};
    a.driver.connect_qp(qps[0], towards(1, 0, kQuickRetries));
    b.driver.connect_qp(qps[1], towards(0, 0, {.timeout = 7}));
    return qps;
  }
};
LEMNI_ON_MODEL_AND_RTL(DynamicMemoryErrors);

TEST_P(DynamicMemoryErrors, ADcWriteFailsAtWhicheverEndMemoryRefusesIt) {
  for (End& end : ends) {
    spoil(end);
    post(connect_dc(), {.id = 1, .opcode = SendOpcode::write}, kBytes, kBad);
    const Status status =
        &end == &a ? Status::local_protection_error : Status::remote_operation_error;
    EXPECT_THAT(final_outcomes(a), ElementsAre(Outcome{1, status}));
    sparse(end.memory).refuse_nothing();
  }
}

TEST_P(DynamicMemoryErrors, AnRdQueuePairThatFailsLeavesItsEndToEndContextToTheOthers) {
  const std::array domains{a.driver.allocate_pd(), b.driver.allocate_pd()};
  const auto make_end = [&](int side) {
    return ends[side].driver.create_qp({.type = QpType::end_to_end, .pd = domains[side]});
  };
  const auto make_qp = [&](int side) {
    const host::Qpn qp = create(side, {.type = QpType::rd, .rd_domain = domains[side]});
    ends[side].driver.connect_qp(qp, towards(1 - side, 0, kQuickRetries));
    return qp;
  };
  const host::Qpn shared = join({make_end(0), make_end(1)})[0], receiver = make_qp(1);
  const std::array senders{make_qp(0), make_qp(0)};
  spoil(a);
  for (std::uint64_t id = 0; const std::uint32_t offset : {kBad, kLater}) {
    post({senders[id], receiver}, {.id = id, .opcode = SendOpcode::write, .end_to_end = shared},
         kBytes, offset);
    ++id;
  }
  EXPECT_THAT(final_outcomes(a),
              ElementsAre(Outcome{0, Status::local_protection_error}, Outcome{1, Status::success}));
}

/// Writes from a page that memory refuses, and waits for the completion.
Status write_from_a_refused_page(rdma::RtlRig& rig) {
  const auto qps = rig.connect();
  sparse(rig.network().memory(0)).refuse(rig.sides[0].pages[0], host::kPageBytes);
  const host::Sge sge = rig.sge(0, 0, 2000);
  rig.post(0, qps, rig.request(0, SendOpcode::write, {&sge, 1}));
  rig.settle();
  return rig.driver(0).poll(rig.sides[0].cq).value().status;
}

TEST(RoceMemoryErrors, APayloadThatCannotBeReadMakesNoFrame) {
  rdma::RtlRig rig(rdma::make_ethernet_network({.exact = false}));
  int frames = 0;
  rig.network().frame_tap = [&](int /*side*/, const Bytes& /*frame*/) { ++frames; };
  EXPECT_EQ(write_from_a_refused_page(rig), Status::local_protection_error);
  EXPECT_EQ(frames, 0);
}

TEST(ExactChecker, TakesAnErrorOfMemoryForADivergence) {
  rdma::RtlRig rig(rdma::make_rtl_network());
  EXPECT_THROW(write_from_a_refused_page(rig), check::Divergence);
}

}  // namespace
}  // namespace lemni::test
