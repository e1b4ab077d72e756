#include <gmock/gmock.h>

#include <memory>
#include <thread>

#include "lemni/blocks/packet_scoreboard.hpp"
#include "lemni/blocks/scoreboard.hpp"
#include "lemni/c/lemni.h"
#include "lemni/common/error.hpp"
#include "tb/flow/design/sources.hpp"
#include "tb/tools/vectors/script.hpp"
#include "tests/link/sample_packets.hpp"
#include "tests/package/dpi_bench.hpp"

namespace lemni::blocks {
namespace {

using test::Bytes;
using testing::HasSubstr;
using testing::StartsWith;

using Owned = std::unique_ptr<lemni_handle, decltype(&lemni_close)>;
Owned own(lemni_handle* handle) { return {handle, lemni_close}; }

Bytes global_write() {
  Random random(1);
  const auto opcode = make_opcode(link::Service::rc, link::Operation::write_only);
  return link::build(test::random_headers(random, link::Lnh::global, opcode), Bytes(9, 0x40));
}

TEST(PacketScoreboard, NamesTheFieldOfEveryWrongByteAndTheCycleInWhichItWasSent) {
  const Bytes good = global_write();
  const std::map<std::size_t, std::string> named{
      {0, "lrh.lver"}, {3, "lrh.dlid"},      {31, "grh.sgid[63:0]"},
      {59, "bth.psn"}, {75, "reth.dma_len"}, {76, "payload[0]: design 0x41, model 0x40"},
      {85, "pad"},     {88, "icrc"},         {93, "vcrc"}};
  for (const auto& [at, field] : named) {
    Bytes bad = good;
    bad.at(at) ^= 1;
    PacketScoreboard board;
    std::string report;
    for (const Bytes& sent : {good, bad}) {
      board.expect(good);
      for (std::size_t i = 0; i < sent.size(); i += 8) {
        const auto beat = std::span(sent).subspan(i, std::min<std::size_t>(8, sent.size() - i));
        report += board.take(beat, i + 8 >= sent.size(), 100 + i / 8);
      }
    }
    EXPECT_THAT(report,
                StartsWith("packet 2, cycle " + std::to_string(100 + at / 8) + ": " + field));
  }
}

TEST(PacketScoreboard, ReportsPacketsThatAreShortLongEndlessOrUnexpected) {
  const Bytes good = global_write();
  PacketScoreboard board;
  EXPECT_THAT(board.take(good, true, 0), HasSubstr("no packet was expected"));
  for (const std::size_t size : {0, 5, 80, 98, 9000}) {
    Bytes other = good;
    other.resize(size);
    board.expect(good);
    EXPECT_THAT(board.take(other, size < 9000, 0),
                HasSubstr("length: design " + std::to_string(size)));
  }
  EXPECT_EQ(board.outstanding(), 0);
}

TEST(Blocks, TwinsOnDifferentThreadsShareNothing) {
  const auto digest = [](std::uint64_t& sum) {
    Block port("ib_port", {{"CYCLES_PER_MS", 1}});
    vectors::Script script(port, 1, 2000);
    script.on_step = [&, data = port.port("rx_tdata_o")](int) { sum = sum * 31 + port.get(data); };
    script.run();
  };
  std::array<std::uint64_t, 4> sums{};
  digest(sums[0]);
  {
    std::vector<std::jthread> threads;
    for (std::uint64_t& sum : std::span(sums).subspan(1))
      threads.emplace_back(digest, std::ref(sum));
  }
  EXPECT_NE(sums[0], 0);
  EXPECT_THAT(sums, testing::Each(sums[0]));
}

TEST(CInterface, RealPacketsPassAndGetTheirOwnCrcsBack) {
  REQUIRE_OUTSIDE_DATA();
  const Owned monitor = own(lemni_monitor_open());
  for (const Bytes& real : test::real_packets()) {
    const int size = static_cast<int>(real.size());
    Bytes packet = real;
    EXPECT_EQ(lemni_packet_check(packet.data(), size), 0);
    packet[size - 3] ^= 1;
    EXPECT_EQ(lemni_packet_check(packet.data(), size), LEMNI_BAD_ICRC + LEMNI_BAD_VCRC);
    EXPECT_EQ(lemni_monitor_packet(monitor.get(), packet.data(), size, 0, 0) > 0, true);
    EXPECT_THAT(lemni_message(monitor.get()), HasSubstr("crc"));
    EXPECT_EQ(lemni_packet_fill_crcs(packet.data(), size), 0);
    EXPECT_EQ(packet, real);
  }
}

TEST(CInterface, AFailedOpeningKeepsItsMessageThroughLaterCalls) {
  const auto expect_refused = [](lemni_handle* handle, const char* message) {
    EXPECT_LT(lemni_status(handle), 0);
    EXPECT_LT(lemni_block_edge(handle, 0, 1), 0);
    EXPECT_THAT(lemni_message(handle), HasSubstr(message));
    lemni_close(handle);
  };
  expect_refused(lemni_block_open("ib_what", ""), "no model of 'ib_what'");
  expect_refused(lemni_block_open(nullptr, ""), "null pointer");
  expect_refused(lemni_block_open("ib_fifo", "DEPTH"), "PARAMETER=VALUE");
  expect_refused(lemni_block_open("ib_port", "LANES=2"), "LANES must be no less");
  expect_refused(lemni_rs_open(5000, -1), "1023");
  expect_refused(lemni_scoreboard_open("ib_fifo", "", "rst_i level_o", 8),
                 "make 7 bits, and not 8");
  expect_refused(lemni_scoreboard_open("ib_fifo", "", "rst_i", 1), "list an output");
  expect_refused(nullptr, "null");
}

TEST(CInterface, AWrongCallFailsWithItsCauseAndTheHandleLivesOn) {
  const Owned fifo = own(lemni_block_open("ib_fifo", nullptr));
  const Owned code = own(lemni_rs_open(15, 11));
  const Owned adapter = own(lemni_adapter_open());
  const auto expect_failed = [](const Owned& handle, int result, const char* message) {
    EXPECT_LT(result, 0);
    EXPECT_THAT(lemni_message(handle.get()), HasSubstr(message));
  };
  std::array<std::uint8_t, 8> bytes{};
  const int data = lemni_block_port(fifo.get(), "data_i");
  expect_failed(fifo, lemni_block_port(fifo.get(), "data"), "it has clk_i rst_i");
  expect_failed(fifo, lemni_block_set(fifo.get(), 99, bytes.data(), 8), "no port number 99");
  expect_failed(fifo, lemni_block_set(fifo.get(), data, bytes.data(), 7), "has 64 bits");
  expect_failed(fifo, lemni_block_set(fifo.get(), data, nullptr, 8), "null pointer");
  expect_failed(fifo, lemni_block_edge(fifo.get(), data, 1), "is not a clock");
  expect_failed(fifo, lemni_adapter_write(fifo.get(), 0, 0), "another kind of handle");
  EXPECT_EQ(lemni_block_set(fifo.get(), data, bytes.data(), 8), 0);

  std::array<std::uint16_t, 15> word{};
  word.back() = 1024;
  expect_failed(code, lemni_rs_decode(code.get(), word.data(), 15), "more than 10 bits");
  expect_failed(adapter, lemni_verbs_create_qp(adapter.get(), LEMNI_RC), "lemni_verbs_start first");
  expect_failed(adapter, lemni_memory_read(adapter.get(), 0, bytes.data(), 8), "");
  EXPECT_EQ(lemni_adapter_receive(adapter.get(), bytes.data(), 3), 0);
  EXPECT_LT(lemni_packet_fill_crcs(bytes.data(), 8), 0);
}

TEST(CInterface, APacketThatDoesNotFitIsKeptForTheNextCall) {
  const Owned owner = own(lemni_adapter_open());
  lemni_handle* adapter = owner.get();
  std::uint64_t address = 0, qkey = 0;
  std::uint32_t key = 0;
  lemni_verbs_start(adapter, 1);
  lemni_memory_allocate(adapter, 100, &address);
  lemni_verbs_register(adapter, address, 100, &key);
  const int qp = lemni_verbs_create_qp(adapter, LEMNI_UD);
  lemni_verbs_connect(adapter, qp, 2, 5, 0, 0, 4096, 0x1234);
  ASSERT_EQ(lemni_verbs_post_send(adapter, qp, 1, LEMNI_SEND, address, 100, key, 0, 0, 0, 0), 1)
      << lemni_message(adapter);
  Bytes packet(LEMNI_MAX_PACKET_BYTES);
  EXPECT_LT(lemni_adapter_transmit(adapter, packet.data(), 133), 0);
  EXPECT_EQ(lemni_adapter_transmit(adapter, packet.data(), 134), 134);
  EXPECT_EQ(lemni_packet_field(packet.data(), 134, "deth.q_key", &qkey), 1);
  EXPECT_EQ(qkey, 0x1234);
  EXPECT_EQ(lemni_packet_field(packet.data(), 134, "reth.r_key", &qkey), 0);
  EXPECT_EQ(lemni_adapter_transmit(adapter, packet.data(), 134), 0);
}

TEST(CInterface, ASendFromOutsideHostMemoryFailsAndMakesNoPacket) {
  const Owned owner = own(lemni_adapter_open());
  lemni_handle* adapter = owner.get();
  constexpr std::uint64_t kNowhere = 0x1000;
  std::uint32_t key = 0, size = 0, immediate = 0;
  lemni_verbs_start(adapter, 1);
  lemni_verbs_register(adapter, kNowhere, 100, &key);
  const int qp = lemni_verbs_create_qp(adapter, LEMNI_UD);
  lemni_verbs_connect(adapter, qp, 2, 5, 0, 0, 4096, 0x1234);
  ASSERT_EQ(lemni_verbs_post_send(adapter, qp, 1, LEMNI_SEND, kNowhere, 100, key, 0, 0, 0, 0), 1);
  Bytes packet(LEMNI_MAX_PACKET_BYTES);
  EXPECT_EQ(lemni_adapter_transmit(adapter, packet.data(), LEMNI_MAX_PACKET_BYTES), 0);
  std::uint64_t id = 0;
  int status = 0, opcode = 0;
  ASSERT_EQ(lemni_verbs_poll(adapter, &id, &status, &opcode, &size, &immediate), 1);
  EXPECT_EQ(status, 4) << "IBV_WC_LOC_PROT_ERR";
}

TEST(Dpi, EveryFunctionWorksFromSystemVerilog) {
  tb::Simulator bench(
      test::with_dpi("dpi_calls", os::read_file(os::source_root() / "tests/package/dpi_calls.sv")));
  test::tick(bench, bench.signal("clk_i"));
  EXPECT_EQ(bench.signal("failed_line_o").get(), 0);
}

constexpr const char* kWatchedQueue = R"(
module watched_queue (input logic write_clk_i, read_clk_i, rst_i, valid_i, ready_i, flip_i,
                      input logic [32:0] data_i, output int mismatches_o /*verilator public_flat_rd*/);
  logic ready, valid;
  logic [32:0] data;
  ib_async_fifo u_queue (.write_clk_i, .write_rst_i(rst_i), .write_valid_i(valid_i),
    .write_ready_o(ready), .write_data_i(data_i), .write_level_o(), .read_clk_i, .read_rst_i(rst_i),
    .read_valid_o(valid), .read_ready_i(ready_i), .read_data_o(data), .read_level_o());
  lemni_scoreboard #(.BLOCK("ib_async_fifo"), .PARAMETERS("WIDTH=33, DEPTH=4"), .BITS(72), .CLOCKS(2),
    .STOP(0), .PORTS({"write_rst_i read_rst_i write_valid_i write_data_i read_ready_i ",
                      "write_ready_o read_valid_o read_data_o"}))
  u_scoreboard (.clocks_i({read_clk_i, write_clk_i}), .mismatches_o,
    .ports_i({rst_i, rst_i, valid_i, data_i, ready_i, ready, valid, data ^ {flip_i, 32'b0}}));
endmodule
)";

TEST(Dpi, TheScoreboardFollowsTwoClocksAndIgnoresOnlyDataThatIsNotValid) {
  std::string text = kWatchedQueue;
  for (const auto& file : tb::collect_sources({"ib_async_fifo", {{"WIDTH", 33}, {"DEPTH", 4}}})) {
    text += file.text;
  }
  tb::Simulator bench(test::with_dpi("watched_queue", text));
  Random random(1);
  const auto run = [&](int edges, double valid, double ready) {
    for (int edge = 0; edge < edges; ++edge) {
      bench.signal("valid_i").set(random.chance(valid));
      bench.signal("ready_i").set(random.chance(ready));
      bench.signal("data_i").set(random.next());
      test::tick(bench, bench.signal(random.chance(0.5) ? "write_clk_i" : "read_clk_i"));
    }
    return bench.signal("mismatches_o").get();
  };
  run(10, 0.5, 0.5);
  bench.signal("rst_i").set(1);
  run(40, 0.5, 0.5);
  bench.signal("rst_i").set(0);
  EXPECT_EQ(run(2000, 0.5, 0.5), 0);
  run(50, 0, 1);
  bench.signal("flip_i").set(1);
  EXPECT_EQ(run(50, 0, 1), 0);
  EXPECT_GT(run(20, 1, 0), 0);
}

}  // namespace
}  // namespace lemni::blocks
