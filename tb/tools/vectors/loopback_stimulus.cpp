// Stimulus for the link layer, the physical layer and the port: each talks to itself.
#include <deque>

#include "lemni/common/error.hpp"
#include "lemni/top/port_twin.hpp"
#include "tb/bench/link/register_master.hpp"
#include "tb/tools/vectors/packets.hpp"

namespace lemni::vectors {
namespace {

using link::PortState;

constexpr int kCrossingCycles = 1000;
constexpr int kAllVls = 5;

template <class Done>
void run_until(Done done, const std::function<void()>& cycle) {
  constexpr int kPatience = 300'000;
  for (int waited = 0; !done(); ++waited) {
    if (waited == kPatience) {
      throw InputError("the link stood still for 300,000 cycles; try CYCLES_PER_MS=1");
    }
    cycle();
  }
}

/// Joins the transmit lanes to the receive lanes, with word clocks that follow speed_o.
void loop_lanes(Script& script) {
  const auto mask = [&script](const char* name) { return std::uint32_t(script.parameter(name)); };
  const phy::PhyShape shape{script.parameter("BYTES"),
                            script.parameter("LANES"),
                            script.parameter("SERDES_BITS"),
                            {mask("SPEEDS"), mask("WIDTHS"), mask("FECS")}};
  const double core_hz = shape.core_hz();
  const bool is_protected = (shape.abilities.fecs & phy::mask(phy::Fec::none, phy::Fec::fire)) == 0;
  const double noise = is_protected ? 0.01 : 0;  // wrong bits in a word
  constexpr int kWordEdgesInReset = 13;
  script.reset_cycles = kWordEdgesInReset * core_hz / shape.word_hz(phy::Speed::sdr) + 1;
  script.other_clocks = [&script, shape, core_hz, noise, phase = 0.0]() mutable {
    blocks::Block& block = script.block;
    phase += shape.word_hz(static_cast<phy::Speed>(block.get(block.port("speed_o")))) / core_hz;
    if (phase < 1) return;
    phase -= 1;
    script.edge(block.port("tx_clk_i"));
    script.copy("rx_words_i", block, "tx_words_o");
    if (script.random.chance(noise)) {
      script.flip_bit("rx_words_i", script.random.below(shape.lanes * shape.serdes_bits));
    }
    script.edge(block.port("rx_clk_i"));
  };
}

/// Brings the link up and sends every packet, while `manage` does the rest of each cycle.
template <class Twin>
void exchange_packets(Script& script, const std::function<void(Twin&)>& manage) {
  const int bytes = script.parameter("BYTES");
  const int ready = script.block.port("tx_tready_o");
  cosim::PacketSource source(bytes, cosim::Packing::dense);
  const auto cycle = [&] {
    Twin& twin = script.block.twin<Twin>();
    manage(twin);
    twin.in.rx_ready = (script.random.next() | script.random.next() | script.random.next()) &
                       low_mask(script.parameter("VLS") + 1);
    twin.in.tx = source.beat();
    if (script.block.get(ready) != 0) source.pop();
    script.cycle();
  };
  script.reset();
  script.section("bring-up");
  run_until([&] { return script.block.twin<Twin>().state() == PortState::active; }, cycle);
  send_all_packets(script, bytes, [&](const Packets& packets) {
    for (const cosim::PacketBytes& packet : packets) source.push(packet);
    run_until([&] { return source.idle(); }, cycle);
  });
  for (int i = 0; i < kCrossingCycles; ++i) cycle();
}

void link_layer(Script& script) {
  auto& in = script.block.twin<link::LinkTwin>().in;
  in.link_up = true;
  in.settings = {.lid = {1}, .mtu = 5, .operational_vls = kAllVls};
  for (int sl = 0; sl < 16; ++sl) in.settings.sl_to_vl[sl] = sl % script.parameter("VLS");
  exchange_packets<link::LinkTwin>(script, [&script](link::LinkTwin& twin) {
    twin.in.command = twin.state() == PortState::armed ? PortState::active : PortState::armed;
    twin.in.phy_tx_request = script.random.chance(0.9);
    twin.in.phy_rx = twin.tx().word;
  });
}

void whole_port(Script& script) {
  using mgmt::reg;
  loop_lanes(script);
  std::deque<std::pair<std::uint32_t, std::uint32_t>> settings{
      {reg("lid").address, 1}, {reg("operational_vls").address, kAllVls}};
  for (int sl = 0; sl < 16; ++sl) {
    settings.emplace_back(reg("sl_to_vl").at(sl), sl % script.parameter("VLS"));
  }
  cosim::RegisterMaster master;
  const auto next_access = [&](PortState state) {
    if (!settings.empty()) {
      master.write(settings.front().first, settings.front().second);
      settings.pop_front();
    } else if (state == PortState::initialize || state == PortState::armed) {
      master.write(reg("port_command").address, static_cast<int>(state) + 1);
    } else {
      master.read(mgmt::kRegisters[script.random.below(mgmt::kRegisters.size())].address);
    }
  };
  exchange_packets<top::PortTwin>(script, [&](top::PortTwin& twin) {
    if (master.idle()) next_access(twin.state());
    twin.in.bus = master.cycle(twin.bus());
  });
}

void physical_layer(Script& script) {
  loop_lanes(script);
  const int bytes = script.parameter("BYTES");
  std::deque<phy::FrameWord> waiting;
  phy::FrameWord answer;
  const auto cycle = [&] {
    auto& twin = script.block.twin<phy::PhyTwin>();
    twin.in.tx = answer;
    answer = {.valid = twin.out.tx_request};
    if (answer.valid && !waiting.empty()) {
      answer = waiting.front();
      waiting.pop_front();
    }
    script.cycle();
  };
  script.reset();
  script.section("training");
  run_until([&] { return script.block.twin<phy::PhyTwin>().out.link_up; }, cycle);
  send_all_packets(script, bytes, [&](const Packets& packets) {
    for (const phy::FrameWord& word : frame_words(packets, bytes)) waiting.push_back(word);
    run_until([&] { return waiting.empty(); }, cycle);
  });
  for (int i = 0; i < kCrossingCycles; ++i) cycle();
}

}  // namespace

bool run_loopback_stimulus(Script& script) {
  const std::map<std::string, void (*)(Script&)> own{
      {"ib_link", link_layer}, {"ib_phy", physical_layer}, {"ib_port", whole_port}};
  const auto found = own.find(script.block.name());
  if (found != own.end()) found->second(script);
  return found != own.end();
}

}  // namespace lemni::vectors
