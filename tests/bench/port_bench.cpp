// The twin of a 4x EDR port beside its Verilated RTL, each in loopback with the line full.
#include <benchmark/benchmark.h>

#include <cstring>

#include "lemni/link/packet.hpp"
#include "tb/bench/link/packet_stream.hpp"
#include "tb/bench/link/port_pair.hpp"
#include "tb/flow/design/sources.hpp"

namespace lemni::top {
namespace {

/// As a user would Verilate it, with no signal inside kept visible for the harness.
tb::Design plain_design(const PortShape& shape) {
  tb::Design design = cosim::port_design(shape);
  for (const tb::SourceFile& file : tb::collect_sources(design)) design.netlist += file.text;
  return design;
}

std::vector<link::Beat> beats_of(int payload, int bytes) {
  link::Headers headers{.lrh = {.dlid = {1}}};
  headers.bth.opcode = make_opcode(link::Service::rc, link::Operation::send_only);
  cosim::PacketSource source(bytes, cosim::Packing::dense);
  Random random(1);
  std::vector<std::uint8_t> data(payload);
  for (int packet = 0; packet < 32; ++packet) {
    for (std::uint8_t& byte : data) byte = random.next();
    source.push(link::build(headers, data));
  }
  std::vector<link::Beat> beats;
  for (; !source.idle(); source.pop()) beats.push_back(source.beat());
  return beats;
}

/// Twin and RTL come up in lockstep, and then each goes its own way.
class Loopback {
 public:
  explicit Loopback(int payload) : beats_(beats_of(payload, shape_.phy.bytes)) {
    twin_.in.rst = true;
    for (int i = 0; i < 400; ++i) lockstep_cycle();
    twin_.in.rst = false;
    master_.write(mgmt::reg("lid").address, 1);
    while (twin_.state() != link::PortState::active || !master_.idle()) {
      if (master_.idle()) {
        master_.write(mgmt::reg("port_command").address,
                      twin_.state() == link::PortState::armed ? 4 : 3);
      }
      lockstep_cycle();
    }
    twin_.in.rx_ready = 1;
    lockstep_cycle();
    constexpr int kUntilFull = 1000;
    for (int i = 0; i < kUntilFull; ++i) {
      twin_cycle();
      rtl_cycle();
    }
  }

  /// Each returns whether a beat was received.
  bool twin_cycle() {
    twin_.in.tx = twin_side_.beat(beats_, twin_.tx_ready());
    twin_.clock();
    if (twin_side_.word_is_due(word_step_)) {
      phy::copy_lanes(twin_.rx_words(), twin_.serdes().tx_words, shape_.phy.lanes);
      twin_.clock_tx();
      twin_.clock_rx(all_lanes_);
    }
    return twin_.rx().valid(0);
  }

  bool rtl_cycle() {
    const link::Beat& beat = rtl_side_.beat(beats_, *ready_.bytes != 0);
    *valid_.bytes = 1;
    *last_.bytes = beat.last;
    std::memcpy(data_.bytes, beat.data.data(), data_.bits / 8);
    std::memcpy(keep_.bytes, beat.keep.data(), keep_.bits / 8);
    set_clocks(true, false);
    std::memcpy(rx_words_.bytes, tx_words_.bytes, rx_words_.bits / 8);
    set_clocks(false, rtl_side_.word_is_due(word_step_));
    return (*received_.bytes & 1) != 0;
  }

 private:
  struct Side {
    std::size_t next = 0;
    double phase = 0;

    const link::Beat& beat(const std::vector<link::Beat>& beats, bool ready) {
      const link::Beat& now = beats[next];
      if (ready && ++next == beats.size()) next = 0;
      return now;
    }
    bool word_is_due(double step) {
      const bool due = (phase += step) >= 1;
      if (due) phase -= 1;
      return due;
    }
  };

  void set_clocks(bool core, bool words) {
    *clock_.bytes = core;
    *tx_clock_.bytes = words;
    *rx_clock_.bytes = words ? all_lanes_ : 0;
    bench_.rtl().eval();
  }

  void lockstep_cycle() {
    twin_.in.bus = master_.cycle(twin_.bus());
    bench_.cycle();
    if (!twin_side_.word_is_due(word_step_)) return;
    twin_.rx_words() = twin_.serdes().tx_words;
    bench_.edge(tb::Clock{tx_clock_}, [this] { twin_.clock_tx(); });
    bench_.edge(tb::Clock{rx_clock_, all_lanes_}, [this] { twin_.clock_rx(all_lanes_); });
  }

  [[nodiscard]] tb::Signal port(const char* name) { return bench_.rtl().signal(name); }

  PortShape shape_;
  double word_step_ = shape_.phy.word_hz(phy::Speed::edr) / shape_.phy.core_hz();
  phy::LaneMask all_lanes_ = low_mask(shape_.phy.lanes);
  std::vector<link::Beat> beats_;
  PortTwin twin_{shape_};
  tb::Lockstep bench_{plain_design(shape_), twin_};
  cosim::RegisterMaster master_;
  Side twin_side_, rtl_side_;
  tb::Signal clock_ = port("clk_i"), tx_clock_ = port("tx_clk_i"), rx_clock_ = port("rx_clk_i");
  tb::Signal valid_ = port("tx_tvalid_i"), ready_ = port("tx_tready_o"), last_ = port("tx_tlast_i");
  tb::Signal data_ = port("tx_tdata_i"), keep_ = port("tx_tkeep_i"),
             received_ = port("rx_tvalid_o");
  tb::Signal tx_words_ = port("tx_words_o"), rx_words_ = port("rx_words_i");
};

template <int Payload>
Loopback& loopback() {
  static Loopback port(Payload);
  return port;
}

template <int Payload, bool (Loopback::*Cycle)()>
void run_port(benchmark::State& state) {
  constexpr int kCycles = 500;
  Loopback& port = loopback<Payload>();
  std::int64_t beats = 0;
  for (auto _ : state) {
    for (int i = 0; i < kCycles; ++i) beats += (port.*Cycle)() ? 1 : 0;
  }
  if (beats < state.iterations() * kCycles / 2) state.SkipWithError("the line is not full");
  state.SetBytesProcessed(state.iterations() * kCycles * PortShape().phy.bytes);
}

BENCHMARK(run_port<64, &Loopback::twin_cycle>)->Name("port twin, 64-byte payloads/lemni");
BENCHMARK(run_port<64, &Loopback::rtl_cycle>)->Name("port twin, 64-byte payloads/RTL");
BENCHMARK(run_port<4096, &Loopback::twin_cycle>)->Name("port twin, 4096-byte payloads/lemni");
BENCHMARK(run_port<4096, &Loopback::rtl_cycle>)->Name("port twin, 4096-byte payloads/RTL");

}  // namespace
}  // namespace lemni::top
