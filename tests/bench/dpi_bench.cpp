// Calls from Verilated SystemVerilog, through DPI-C and the C interface.
#include <fmt/core.h>

#include "lemni/check/monitor.hpp"
#include "lemni/fec/reed_solomon.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/packet.hpp"
#include "tests/bench/interfaces.hpp"
#include "tests/package/dpi_bench.hpp"

namespace lemni::bench {
namespace {

/// In the order of dpi_loops.sv.
enum class DpiWork { check, monitor, decode, writes, cycles };

tb::Simulator& dpi_loops() {
  static tb::Simulator loops([] {
    tb::Design design =
        test::with_dpi("dpi_loops", os::read_file(os::source_root() / "tests/bench/dpi_loops.sv"));
    design.optimize = true;
    return design;
  }());
  return loops;
}

Timed through_dpi(DpiWork work, int size) {
  return [=](benchmark::State& state) {
    const int rounds = work == DpiWork::writes ? 20 : 2000;
    tb::Simulator& loops = dpi_loops();
    const tb::Signal clock = loops.signal("clk_i"), failures = loops.signal("failures_o");
    loops.signal("work_i").set(static_cast<int>(work));
    loops.signal("size_i").set(size);
    loops.signal("rounds_i").set(rounds);
    while (state.KeepRunningBatch(rounds)) {
      test::tick(loops, clock);
      if (failures.get() != 0) throw std::runtime_error("a call through DPI-C failed");
    }
  };
}

std::vector<std::uint8_t> datagram(int size) {
  link::Headers headers{.lrh = {.dlid = {2}, .slid = {1}}};
  headers.bth = {.opcode = make_opcode(link::Service::ud, link::Operation::send_only),
                 .dest_qp = 9};
  return link::build(headers, std::vector<std::uint8_t>(size));
}

void cpp_check(benchmark::State& state, int size) {
  const auto bytes = datagram(size);
  link::Packet packet;
  for (auto _ : state) {
    link::parse(bytes, packet);
    benchmark::DoNotOptimize(&packet);
    benchmark::DoNotOptimize(link::check_crcs(bytes).ok());
  }
}

void cpp_monitor(benchmark::State& state, int size) {
  const auto bytes = datagram(size);
  check::Monitor monitor({});
  for (auto _ : state) monitor.packet(bytes, {});
}

void cpp_decode(benchmark::State& state) {
  const fec::ReedSolomon code(544, 514);
  std::vector<gf::Symbol> word(code.n());
  for (auto _ : state) benchmark::DoNotOptimize(code.decode(word));
}

const bool kDpiRows = [] {
  for (const int size : {64, 4096}) {
    compare(fmt::format("DPI-C: check a packet, {}-byte payload", size), size,
            through_dpi(DpiWork::check, size), [=](auto& state) { cpp_check(state, size); });
    compare(fmt::format("DPI-C: monitor a packet, {}-byte payload", size), size,
            through_dpi(DpiWork::monitor, size), [=](auto& state) { cpp_monitor(state, size); });
  }
  compare("DPI-C: decode RS(544,514), clean", 514 * 1.25, through_dpi(DpiWork::decode, 0),
          cpp_decode);
  for (const int size : {64, 4096, 65536}) {
    compare(fmt::format("DPI-C: RDMA WRITE of {} bytes", size), size * kWritesAtOnce,
            through_dpi(DpiWork::writes, size),
            [=](auto& state) { cpp_writes(state, size, false); });
  }
  for (const int symbols : {8, 96}) {
    compare(fmt::format("DPI-C: pins of an encoder, {} symbols", symbols), symbols * 1.25,
            through_dpi(DpiWork::cycles, symbols),
            [=](auto& state) { cpp_cycles(state, symbols); });
  }
  return true;
}();

}  // namespace
}  // namespace lemni::bench
