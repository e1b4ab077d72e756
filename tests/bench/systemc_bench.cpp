// The adapter through TLM-2.0, a twin through SystemC's pins, and the C++ that each is set beside.
#include <fmt/core.h>

#include "lemni/fec/twin/rs_encoder_twin.hpp"
#include "lemni/systemc/block_module.hpp"
#include "tests/bench/interfaces.hpp"
#include "tests/package/platform.hpp"

// SystemC's library refers to this, though the benchmarks have their own main().
int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

namespace lemni::bench {
namespace {

/// `let_run` returns when something may have completed.
template <class LetRun>
void time_writes(benchmark::State& state, test::Connection& near, const test::Connection& far,
                 LetRun let_run) {
  for (auto _ : state) {
    for (int i = 0; i < kWritesAtOnce; ++i) near.write_to(far);
    for (int done = 0; done < kWritesAtOnce;) {
      let_run();
      for (; const auto completion = near.driver.poll(near.cq); ++done) {
        if (completion->status != host::Status::success) throw std::runtime_error("a WRITE failed");
      }
    }
  }
}

void tlm_writes(benchmark::State& state, int size) {
  test::new_systemc_kernel();
  tlm_utils::tlm_quantumkeeper::set_global_quantum({10, sc_core::SC_US});
  test::Platform a("a", test::Platform::Access::direct), b("b", test::Platform::Access::direct);
  a.adapter.connect(b.adapter);
  sc_core::sc_spawn([&] {
    test::Connection near(a, a, 0, size), far(b, b, 1, size);
    time_writes(state, near, far, [&a] { sc_core::wait(a.adapter.activity()); });
  });
  sc_core::sc_start();
}

template <int Symbols>
void systemc_cycles(benchmark::State& state) {
  test::new_systemc_kernel();
  systemc::BlockModule encoder("encoder", "ib_rs_encoder", {{"N", 544}, {"SYMBOLS", Symbols}});
  sc_core::sc_clock clock("clock", 2, sc_core::SC_NS);
  sc_core::sc_signal<bool> valid("valid", true);
  sc_core::sc_signal<sc_dt::sc_bv<10 * Symbols>> in, out;
  in = 1;
  encoder.input("clk_i", clock);
  encoder.input("valid_i", valid);
  encoder.input("symbols_i", in);
  encoder.output("symbols_o", out);
  constexpr int kCycles = 2000;
  while (state.KeepRunningBatch(kCycles)) sc_core::sc_start(kCycles * clock.period());
}

const bool kSystemcRows = [] {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  for (const int size : {64, 4096, 65536}) {
    compare(
        fmt::format("SystemC: RDMA WRITE of {} bytes", size), size * kWritesAtOnce,
        [=](auto& state) { tlm_writes(state, size); },
        [=](auto& state) { cpp_writes(state, size, true); });
  }
  for (const auto& [symbols, timed] :
       {std::pair{8, &systemc_cycles<8>}, {96, &systemc_cycles<96>}}) {
    compare(fmt::format("SystemC: pins of an encoder, {} symbols", symbols), symbols * 1.25, timed,
            [symbols = symbols](auto& state) { cpp_cycles(state, symbols); });
  }
  return true;
}();

}  // namespace

void cpp_writes(benchmark::State& state, int size, bool plain_memory) {
  std::array<test::PlainMemory, 2> plain;
  std::array<host::SparseMemory, 2> sparse;
  const auto memory = [&](int side) -> host::Memory& {
    return plain_memory ? static_cast<host::Memory&>(plain[side]) : sparse[side];
  };
  transport::Adapter a(memory(0)), b(memory(1));
  test::Connection near(a, memory(0), 0, size), far(b, memory(1), 1, size);
  std::vector<std::uint8_t> packet(size);
  memory(0).write(near.address, packet);
  time_writes(state, near, far, [&] {
    while (blocks::transmit_to_wire(a, packet)) blocks::receive_from_wire(b, packet);
    while (blocks::transmit_to_wire(b, packet)) blocks::receive_from_wire(a, packet);
  });
}

void cpp_cycles(benchmark::State& state, int symbols) {
  fec::RsEncoderTwin encoder(544, 514, symbols);
  encoder.in = {.valid = true, .symbols = {1}};
  for (auto _ : state) {
    encoder.clock();
    benchmark::DoNotOptimize(&encoder.out);
  }
}

}  // namespace lemni::bench
