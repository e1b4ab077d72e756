#include <gmock/gmock.h>

#include <numeric>

#include "lemni/common/random.hpp"
#include "lemni/systemc/block_module.hpp"
#include "tests/package/platform.hpp"

// SystemC's library refers to this, though GoogleTest has the main().
int sc_main(int /*argc*/, char** /*argv*/) { return 1; }
// A SystemC kernel is never freed.
extern "C" int __lsan_is_turned_off() { return 1; }

namespace lemni::systemc {
namespace {

using namespace sc_core;
using test::Connection;
using test::Platform;

class SystemC : public testing::TestWithParam<Platform::Access> {
 protected:
  SystemC() { test::new_systemc_kernel(); }
};

TEST_F(SystemC, AQueueKeepsItsWordsInOrderOnPins) {
  BlockModule fifo("fifo", "ib_fifo", {{"WIDTH", 70}, {"DEPTH", 4}});
  sc_clock clock("clock", 2, SC_NS, 0.5, 1, SC_NS);
  sc_signal<bool> valid_in, ready_in, valid_out, ready_out;
  sc_signal<sc_dt::sc_bv<70>> data_in, data_out;
  sc_signal<std::uint32_t> level;
  fifo.input("clk_i", clock);
  fifo.input("valid_i", valid_in);
  fifo.input("ready_i", ready_in);
  fifo.input("data_i", data_in);
  fifo.output("valid_o", valid_out);
  fifo.output("ready_o", ready_out);
  fifo.output("data_o", data_out);
  fifo.output("level_o", level);
  sc_start(SC_ZERO_TIME);
  const auto word = [](unsigned n) {
    sc_dt::sc_bv<70> bits = n;
    bits.range(69, 60) = n;
    return bits;
  };
  Random random(1);
  unsigned written = 0, read = 0;
  for (int cycle = 0; cycle < 500; ++cycle) {
    ASSERT_EQ(level.read(), written - read);
    const bool offer = random.chance(0.6), take = random.chance(0.5);
    valid_in = offer;
    ready_in = take;
    data_in = word(written);
    if (offer && ready_out) ++written;
    if (take && valid_out) {
      ASSERT_EQ(data_out.read(), word(read++));
    }
    sc_start(2, SC_NS);
  }
  EXPECT_GT(read, 150);
}

TEST_F(SystemC, ACombinationalOutputFollowsItsInputWithNoEdge) {
  BlockModule arbiter("arbiter", "ib_vl_arbiter");
  sc_signal<bool> clock, reset("reset", true), ready("ready", true);
  sc_signal<std::uint32_t> request, grant, blocks("blocks", 0x204081);
  arbiter.input("clk_i", clock);
  arbiter.input("rst_i", reset);
  arbiter.input("ready_i", ready);
  arbiter.input("request_i", request);
  arbiter.input("blocks_i", blocks);
  arbiter.output("grant_o", grant);
  for (int edge = 0; edge < 400; ++edge) {
    sc_start(1, SC_NS);
    clock = edge % 2 == 0;
    reset = edge < 4;
  }
  for (const std::uint32_t vl : {4, 1, 0}) {
    request = vl;
    sc_start(1, SC_NS);
    EXPECT_EQ(grant.read(), vl);
  }
}

TEST_F(SystemC, ASignalOfTheWrongWidthOrDirectionIsRefused) {
  BlockModule fifo("fifo", "ib_fifo");
  sc_signal<bool> flag;
  sc_signal<std::uint32_t> narrow;
  sc_signal<sc_dt::sc_bv<65>> wide;
  EXPECT_THROW(fifo.input("data_i", narrow), InputError);
  EXPECT_THROW(fifo.input("data_i", wide), InputError);
  EXPECT_THROW(fifo.input("valid_o", flag), InputError);
  EXPECT_THROW(fifo.output("valid_i", flag), InputError);
}

host::Status await(Platform& platform, Connection& connection) {
  for (;;) {
    if (const auto done = connection.driver.poll(connection.cq)) return done->status;
    wait(platform.adapter.activity());
  }
}

TEST_P(SystemC, AnErrorResponseOfMemoryFailsTheWorkRequest) {
  Platform a("a", GetParam()), b("b", GetParam());
  a.adapter.connect(b.adapter);
  std::optional<host::Status> status;
  sc_spawn([&] {
    Connection near(a, a, 0, 64), far(b, b, 1, 64);
    far.address = b.bytes.size();
    far.buffer.key = far.driver.register_region({far.pd, host::kAllAccess, far.address, 64});
    EXPECT_TRUE(near.write_to(far));
    status = await(a, near);
  });
  sc_start();
  EXPECT_EQ(status, host::Status::remote_operation_error);
}

TEST_P(SystemC, TwoAdaptersWriteToEachOtherInTheTimeThatTheLinkNeeds) {
  constexpr std::uint32_t kBytes = 100'000;
  Platform a("a", GetParam()), b("b", GetParam());
  a.adapter.connect(b.adapter);
  sc_time took;
  sc_spawn([&] {
    Connection near(a, a, 0, 2 * kBytes), far(b, b, 1, 2 * kBytes);
    near.buffer.length = far.buffer.length = kBytes;
    std::iota(&a.bytes[near.address], &a.bytes[near.address + kBytes], 1);
    far.buffer.address += kBytes;
    std::iota(&b.bytes[far.buffer.address], &b.bytes[far.buffer.address + kBytes], 7);
    near.address += kBytes;
    const auto start = sc_time_stamp().value();
    EXPECT_TRUE(near.write_to(far) && far.write_to(near));
    EXPECT_EQ(await(a, near), host::Status::success);
    EXPECT_EQ(await(b, far), host::Status::success);
    took = sc_time_stamp() - sc_time::from_value(start);
    EXPECT_EQ(std::memcmp(&a.bytes[near.buffer.address], &b.bytes[far.address], 2 * kBytes), 0);
  });
  sc_start();
  const sc_time on_the_wire(8 * kBytes / 100.0, SC_NS);
  EXPECT_GT(took, 0.95 * on_the_wire);
  EXPECT_LT(took, (GetParam() == Platform::Access::direct ? 1.05 : 3) * on_the_wire);
  EXPECT_EQ(a.transfers == 1, GetParam() == Platform::Access::direct);
}
INSTANTIATE_TEST_SUITE_P(Memories, SystemC,
                         testing::Values(Platform::Access::direct, Platform::Access::annotated,
                                         Platform::Access::waiting));

/// Damages the first packet that passes.
struct BadCable : sc_module {
  explicit BadCable(const sc_module_name& name) : sc_module(name) {
    in.register_b_transport(this, &BadCable::carry);
  }
  void carry(tlm::tlm_generic_payload& packet, sc_time& delay) {
    if (packets++ == 0) packet.get_data_ptr()[40] ^= 1;
    out->b_transport(packet, delay);
  }
  tlm_utils::simple_target_socket<BadCable> in{"in"};
  tlm_utils::simple_initiator_socket<BadCable> out{"out"};
  int packets = 0;
};

TEST_F(SystemC, ADamagedPacketIsDroppedAndSentAgainAfterTheTimeout) {
  Platform a("a", Platform::Access::direct), b("b", Platform::Access::direct);
  BadCable cable("cable");
  a.adapter.link_out.bind(cable.in);
  cable.out.bind(b.adapter.link_in);
  b.adapter.link_out.bind(a.adapter.link_in);
  sc_time took;
  sc_spawn([&] {
    Connection near(a, a, 0, 64), far(b, b, 1, 64);
    EXPECT_THROW(a.read(2), InputError);
    EXPECT_TRUE(near.write_to(far));
    EXPECT_EQ(await(a, near), host::Status::success);
    took = sc_time_stamp();
  });
  sc_start();
  EXPECT_EQ(b.adapter.packets_dropped(), 1);
  EXPECT_EQ(cable.packets, 2);
  const sc_time timeout(4.096 * 256, SC_US);
  EXPECT_GE(took, timeout);
  EXPECT_LE(took, 4 * timeout);
}

}  // namespace
}  // namespace lemni::systemc
