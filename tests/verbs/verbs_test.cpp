// Programs of our own on the real libibverbs. Each test starts itself again inside a `lemni run`.
#include <gmock/gmock.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <functional>
#include <numeric>

#include "lemni/common/random.hpp"
#include "support/environment.hpp"

namespace lemni::verbs {
namespace {

constexpr std::size_t kBytes = 1 << 20;
constexpr int kAllRights = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                           IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

bool inside_a_run(std::vector<std::string> options = {}) {
  if (std::getenv("LEMNI_RUN") != nullptr) return true;
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  options.insert(options.begin(), {"run", "star:2"});
  options.insert(options.end(),
                 {"--", "timeout", "300", std::filesystem::read_symlink("/proc/self/exe"),
                  std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()});
  const os::Outcome outcome = test::run_lemni(options);
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_THAT(outcome.output, testing::HasSubstr("[  PASSED  ] 1 test"));
  return false;
}

/// What a peer must know.
struct Card {
  std::uint16_t lid;
  std::uint32_t qp;
  std::uint32_t key;
  std::uint64_t address;
};

/// An RC queue pair and a region, on one node.
class End {
 public:
  explicit End(int node, std::uint32_t depth = 16, int cq_depth = 64) : memory(kBytes) {
    setenv("LEMNI_NODE", std::to_string(node).c_str(), 1);
    ibv_device** devices = ibv_get_device_list(nullptr);
    context = ibv_open_device(devices[0]);
    ibv_free_device_list(devices);
    pd = ibv_alloc_pd(context);
    mr = ibv_reg_mr(pd, memory.data(), kBytes, kAllRights);
    channel = ibv_create_comp_channel(context);
    cq = ibv_create_cq(context, cq_depth, this, channel, 0);
    ibv_qp_init_attr wanted{
        .send_cq = cq, .recv_cq = cq, .cap = {depth, depth, 4, 4, 64}, .qp_type = IBV_QPT_RC};
    qp = ibv_create_qp(pd, &wanted);
  }
  End(const End&) = delete;
  End& operator=(const End&) = delete;
  ~End() { ibv_close_device(context); }

  [[nodiscard]] Card card() const {
    ibv_port_attr port{};
    ibv_query_port(context, 1, &port);
    return {port.lid, qp->qp_num, mr->rkey, address(0)};
  }
  [[nodiscard]] std::uint64_t address(std::size_t offset) const {
    return reinterpret_cast<std::uintptr_t>(memory.data()) + offset;
  }

  void connect(const Card& to) {
    peer = to;
    ibv_qp_attr step{.qp_state = IBV_QPS_INIT,
                     .path_mtu = IBV_MTU_4096,
                     .dest_qp_num = to.qp,
                     .qp_access_flags = kAllRights,
                     .ah_attr = {.dlid = to.lid, .port_num = 1},
                     .max_rd_atomic = 16,
                     .max_dest_rd_atomic = 16,
                     .min_rnr_timer = 12,
                     .port_num = 1,
                     .timeout = 10,
                     .retry_cnt = 3,
                     .rnr_retry = 7};
    ASSERT_EQ(ibv_modify_qp(qp, &step,
                            IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
              0);
    step.qp_state = IBV_QPS_RTR;
    ASSERT_EQ(ibv_modify_qp(qp, &step,
                            IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
              0);
    step.qp_state = IBV_QPS_RTS;
    ASSERT_EQ(ibv_modify_qp(qp, &step,
                            IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
              0);
  }

  int post(ibv_wr_opcode opcode, std::size_t here, std::size_t there, std::uint32_t bytes,
           unsigned flags = IBV_SEND_SIGNALED) {
    ibv_sge sge{address(here), bytes, mr->lkey};
    ibv_send_wr request{.wr_id = ++posted,
                        .sg_list = &sge,
                        .num_sge = 1,
                        .opcode = opcode,
                        .send_flags = flags,
                        .wr = {.rdma = {peer.address + there, peer.key}}};
    ibv_send_wr* bad = nullptr;
    return ibv_post_send(qp, &request, &bad);
  }
  int post_receive() const {
    ibv_sge sge{address(0), 4096, mr->lkey};
    ibv_recv_wr request{.sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    return ibv_post_recv(qp, &request, &bad);
  }
  [[nodiscard]] ibv_wc wait() const {
    ibv_wc wc{};
    while (ibv_poll_cq(cq, 1, &wc) == 0) continue;
    return wc;
  }
  ibv_wc_status run(ibv_wr_opcode opcode, std::size_t here, std::size_t there,
                    std::uint32_t bytes) {
    EXPECT_EQ(post(opcode, here, there, bytes), 0);
    return wait().status;
  }
  [[nodiscard]] ibv_event_type next_event() const {
    ibv_async_event event{};
    EXPECT_EQ(ibv_get_async_event(context, &event), 0);
    ibv_ack_async_event(&event);
    return event.event_type;
  }

  std::vector<std::uint8_t> memory;
  ibv_context* context;
  ibv_pd* pd;
  ibv_mr* mr;
  ibv_comp_channel* channel;
  ibv_cq* cq;
  ibv_qp* qp;
  Card peer{};
  std::uint64_t posted = 0;
};

void connect(End& a, End& b) {
  a.connect(b.card());
  b.connect(a.card());
}

/// A process on node 1 that connects to `end`, and is then stopped.
pid_t start_stopped_peer(End& end) {
  auto* card = static_cast<Card*>(
      mmap(nullptr, sizeof(Card), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  *card = end.card();
  const pid_t child = fork();
  if (child == 0) {
    End far(1);
    far.connect(std::exchange(*card, far.card()));
    std::raise(SIGSTOP);
    _exit(far.memory[kBytes - 1]);
  }
  waitpid(child, nullptr, WUNTRACED);
  end.connect(*card);
  return child;
}

bool is_readable(int descriptor, int milliseconds) {
  pollfd polled{descriptor, POLLIN};
  return poll(&polled, 1, milliseconds) == 1;
}

TEST(Verbs, AWriteAndAReadCompleteWhileTheTargetIsStopped) {
  if (!inside_a_run()) return;
  End end(0);
  const pid_t child = start_stopped_peer(end);
  std::iota(end.memory.begin(), end.memory.end(), 43);
  const std::vector written = end.memory;
  EXPECT_EQ(end.run(IBV_WR_RDMA_WRITE, 0, 0, kBytes), IBV_WC_SUCCESS);
  std::ranges::fill(end.memory, 0);
  EXPECT_EQ(end.run(IBV_WR_RDMA_READ, 0, 0, kBytes), IBV_WC_SUCCESS);
  EXPECT_TRUE(end.memory == written);
  int status = 0;
  kill(child, SIGCONT);
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 42);
}

TEST(Verbs, AKilledPeerEndsInRetryExceededAndAFlushAndItsNodeGoesOn) {
  if (!inside_a_run()) return;
  End end(0);
  const pid_t child = start_stopped_peer(end);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  End a(0);
  End b(1);
  // The dead process held the first key and queue pair of its adapter.
  EXPECT_EQ(b.mr->rkey >> 8, end.peer.key >> 8);
  end.post(IBV_WR_RDMA_WRITE, 0, 0, 8);
  end.post(IBV_WR_RDMA_WRITE, 0, 0, 8);
  EXPECT_EQ(end.wait().status, IBV_WC_RETRY_EXC_ERR);
  EXPECT_EQ(end.wait().status, IBV_WC_WR_FLUSH_ERR);
  connect(a, b);
  EXPECT_EQ(a.run(IBV_WR_RDMA_WRITE, 0, 0, 8), IBV_WC_SUCCESS);
}

TEST(Verbs, MemoryIsReachedOnlyThroughAValidKey) {
  if (!inside_a_run()) return;
  End bystander(1);
  const std::function<void(End&, End&)> faults[] = {
      [](End& a, End& /*b*/) { a.peer.key ^= 1; },
      [](End& a, End& /*b*/) { a.peer.address += kBytes - 7; },
      [&](End& a, End& /*b*/) { a.peer = bystander.card(); },
      [](End& /*a*/, End& b) { ibv_dereg_mr(b.mr); },
      [](End& /*a*/, End& b) {
        ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, IBV_ACCESS_REMOTE_READ);
      }};
  for (const auto& fault : faults) {
    End a(0);
    End b(1);
    connect(a, b);
    fault(a, b);
    std::ranges::fill(a.memory, 1);
    EXPECT_EQ(a.run(IBV_WR_RDMA_WRITE, 0, 0, 8), IBV_WC_REM_ACCESS_ERR);
    EXPECT_EQ(b.next_event(), IBV_EVENT_QP_ACCESS_ERR);
    EXPECT_EQ(std::ranges::count(b.memory, 1) + std::ranges::count(bystander.memory, 1), 0);
  }
}

TEST(Verbs, RandomReadsAndWritesLeaveWhatCopiesInOrderWould) {
  if (!inside_a_run()) return;
  End a(0);
  End b(1);
  connect(a, b);
  Random random(1);
  std::vector here = a.memory;
  std::vector there = b.memory;
  for (int round = 0; round < 300; ++round) {
    // Between batches, both programs change their own memory.
    for (const auto& [real, copy] : {std::pair{&a.memory, &here}, {&b.memory, &there}}) {
      const std::size_t at = random.below(100'000);
      for (std::size_t i = at; i < at + 20'000; ++i) (*real)[i] = (*copy)[i] = random.next();
    }
    for (int left = random.between(1, 8); left-- > 0;) {
      const std::size_t local = random.below(60'000);
      const std::size_t remote = random.below(60'000);
      const std::uint32_t bytes = random.below(1U << random.between(0, 16));
      const bool reads = left == 0 || random.chance(0.3);
      ASSERT_EQ(a.post(reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, local, remote, bytes,
                       IBV_SEND_FENCE | (left == 0 ? IBV_SEND_SIGNALED : 0)),
                0);
      std::memcpy(reads ? &here[local] : &there[remote], reads ? &there[remote] : &here[local],
                  bytes);
    }
    ASSERT_EQ(a.wait().wr_id, a.posted);
    ASSERT_TRUE(a.memory == here && b.memory == there) << round;
  }
}

TEST(Verbs, ASendQueueIsFullUntilItsCompletionsArePolledAndAFullRingLosesNone) {
  if (!inside_a_run()) return;
  End a(0, 16, 8);
  End b(1);
  connect(a, b);
  for (int i = 0; i < 16; ++i) {
    ASSERT_EQ(a.post(IBV_WR_RDMA_WRITE, 0, 0, 8), 0);
    usleep(2000);
  }
  EXPECT_EQ(a.post(IBV_WR_RDMA_WRITE, 0, 0, 8), ENOMEM);
  for (int i = 1; i <= 16; ++i) EXPECT_EQ(a.wait().wr_id, i);
  EXPECT_EQ(a.run(IBV_WR_RDMA_WRITE, 0, 0, 8), IBV_WC_SUCCESS);
}

TEST(Verbs, AQueueArmedForSolicitedCompletionsSleepsThroughOthers) {
  if (!inside_a_run()) return;
  End a(0);
  End b(1);
  connect(a, b);
  for (int i = 0; i < 2; ++i) b.post_receive();
  ibv_req_notify_cq(b.cq, 1);
  a.post(IBV_WR_SEND, 0, 0, 8);
  EXPECT_EQ(b.wait().byte_len, 8);
  EXPECT_FALSE(is_readable(b.channel->fd, 10));
  a.post(IBV_WR_SEND, 0, 0, 8, IBV_SEND_SOLICITED);
  ibv_cq* cq = nullptr;
  void* owner = nullptr;
  ASSERT_EQ(ibv_get_cq_event(b.channel, &cq, &owner), 0);
  EXPECT_EQ(owner, &b);
}

TEST(Verbs, APulledCableGivesPortEvents) {
  if (!inside_a_run()) return;
  const End end(1);
  ASSERT_EQ(test::run_lemni({"cable", "pull", "host1"}).status, 0);
  EXPECT_EQ(end.next_event(), IBV_EVENT_PORT_ERR);
  ASSERT_EQ(test::run_lemni({"cable", "restore", "host1"}).status, 0);
  EXPECT_EQ(end.next_event(), IBV_EVENT_PORT_ACTIVE);
}

TEST(Verbs, WhatIsWrongOrLackingGetsTheUsualErrno) {
  if (!inside_a_run()) return;
  End end(0);
  EXPECT_EQ(ibv_dealloc_pd(end.pd), EBUSY);
  EXPECT_EQ(ibv_destroy_cq(end.cq), EBUSY);
  EXPECT_EQ(ibv_destroy_comp_channel(end.channel), EBUSY);
  EXPECT_EQ(end.post(IBV_WR_SEND, 0, 0, 8), EINVAL);
  ibv_qp_attr skipping{.qp_state = IBV_QPS_RTS};
  EXPECT_EQ(ibv_modify_qp(end.qp, &skipping, IBV_QP_STATE), EINVAL);
  end.connect(end.card());
  EXPECT_EQ(end.post(IBV_WR_LOCAL_INV, 0, 0, 8), EINVAL);
  EXPECT_EQ(end.post(IBV_WR_SEND, 0, 0, 65, IBV_SEND_INLINE), ENOMEM);
  EXPECT_EQ(ibv_resize_cq(end.cq, 1000), EOPNOTSUPP);
  const auto error_of = [](const void* made) { return made == nullptr ? errno : 0; };
  void* read_only = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_EQ(error_of(ibv_reg_mr(end.pd, read_only, 4096, kAllRights)), EFAULT);
  EXPECT_EQ(error_of(ibv_reg_mr(end.pd, read_only, 4096, IBV_ACCESS_ON_DEMAND)), EOPNOTSUPP);
  EXPECT_EQ(error_of(ibv_reg_mr(end.pd, read_only, 4096, IBV_ACCESS_REMOTE_WRITE)), EINVAL);
  EXPECT_EQ(error_of(ibv_alloc_mw(end.pd, IBV_MW_TYPE_1)), EOPNOTSUPP);
  EXPECT_EQ(error_of(ibv_create_cq(end.context, 0, nullptr, nullptr, 0)), EINVAL);
}

TEST(Verbs, AFabricWithOpenDevicesAndNoWorkSleeps) {
  if (!inside_a_run({"--rtl", "host1"})) return;
  End a(0);
  End b(1);
  connect(a, b);
  EXPECT_EQ(a.run(IBV_WR_RDMA_WRITE, 0, 0, 8), IBV_WC_SUCCESS);
  ucred server{};
  socklen_t bytes = sizeof server;
  getsockopt(a.context->cmd_fd, SOL_SOCKET, SO_PEERCRED, &server, &bytes);
  const auto busy_ns = [&] {
    std::uint64_t time = 0;
    std::ifstream("/proc/" + std::to_string(server.pid) + "/schedstat") >> time;
    return time;
  };
  const std::uint64_t before = busy_ns();
  usleep(500'000);
  EXPECT_LT(busy_ns() - before, 100'000'000);
}

}  // namespace
}  // namespace lemni::verbs
