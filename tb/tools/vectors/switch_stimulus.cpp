// Stimulus for the switch, the router and the reducer.
#include <algorithm>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/switch/registers.hpp"
#include "lemni/switch/twin/reducer_twin.hpp"
#include "lemni/switch/twin/router_twin.hpp"
#include "lemni/top/switch_twin.hpp"
#include "tb/bench/link/register_master.hpp"
#include "tb/tools/vectors/packets.hpp"

namespace lemni::vectors {
namespace {

class SwitchStimulus {
 public:
  explicit SwitchStimulus(Script& script)
      : script_(script), sources_((ports_ + 1) * (vls_ + 1), {bytes_, cosim::Packing::plain}) {}

  void run() {
    script_.set("active_i", low_mask(ports_ + 1));
    twin().in.tx_room.words.fill(~std::uint64_t{0});
    script_.reset();
    script_.section("blanking and tables");
    drain();
    // LID n leaves by port n, for the first three ports.
    write(switching::reg("linear_top").address, kLids - 1);
    write(switching::reg("linear").address, (ports_ > 2 ? 0x03 : 0xff) << 24 | 0x020100);
    for (int in = 0; in <= ports_; ++in) {
      for (int sl = 0; sl < 16; ++sl) write(switching::reg("sl_to_vl").at(in, 1, sl), sl % vls_);
    }
    send_all_packets(script_, bytes_, [this](const Packets& packets) {
      for (const cosim::PacketBytes& packet : packets) offer(packet);
      drain();
    });
  }

 private:
  static constexpr int kLids = 5;

  top::SwitchTwin& twin() { return script_.block.twin<top::SwitchTwin>(); }

  void offer(cosim::PacketBytes packet) {
    auto lrh = link::decode<link::Lrh>(packet);
    if (lrh.vl.value >= vls_ && !lrh.vl.is_management()) return;
    if (link::check_crcs(packet).ok()) {
      lrh.dlid.value = script_.random.between(1, kLids);
      link::encode(lrh, packet);
      link::fill_crcs(packet);
    }
    const int stream =
        script_.random.between(0, ports_) * (vls_ + 1) + std::min<int>(lrh.vl.value, vls_);
    sources_[stream].push(std::move(packet));
  }

  void cycle() {
    top::SwitchTwin& sw = twin();
    const int slots = bytes_ / 8;
    for (int stream = 0; stream < std::ssize(sources_); ++stream) {
      const link::Beat& beat = sources_[stream].beat();
      sw.in.rx_valid.set(stream, 1, beat.valid);
      sw.in.rx_last.set(stream, 1, beat.last);
      std::copy_n(beat.data.begin(), slots, &sw.in.rx_data[stream * slots]);
      std::copy_n(beat.keep.begin(), slots, &sw.in.rx_keep[stream * slots]);
    }
    sw.in.tx_ready =
        low_mask(ports_ + 1) & (script_.random.chance(0.2) ? script_.random.next() : ~0ULL);
    sw.in.bus = master_.cycle(sw.bus());
    sw.settle();
    for (int stream = 0; stream < std::ssize(sources_); ++stream) {
      if (sw.out.rx_ready.get(stream) != 0) sources_[stream].pop();
    }
    script_.cycle();
  }

  void drain() {
    while (!twin().idle() || !std::ranges::all_of(sources_, &cosim::PacketSource::idle)) cycle();
  }

  void write(std::uint32_t address, std::uint32_t value) {
    for (master_.write(address, value); !master_.idle();) cycle();
  }

  Script& script_;
  int ports_ = script_.parameter("PORTS");
  int vls_ = script_.parameter("VLS");
  int bytes_ = script_.parameter("BYTES");
  std::vector<cosim::PacketSource> sources_;
  cosim::RegisterMaster master_;
};

/// GIDs are random, so half of them take the first route, a quarter the last, and a quarter none.
void router(Script& script) {
  using switching::RouterTwin;
  const int bytes = script.parameter("BYTES");
  auto& routes = script.block.twin<RouterTwin>().in.routes;
  routes.back() = switching::to_bits({.prefix = {0x80}, .length = 2, .port = 2, .slid = {9}});
  routes.front() = switching::to_bits({.length = 1, .port = 1, .slid = {8}, .dlid = {7}, .sl = 3});
  cosim::PacketSource source(bytes, cosim::Packing::plain);
  const auto cycle = [&] {
    RouterTwin& twin = script.block.twin<RouterTwin>();
    twin.in.rx = source.beat();
    twin.in.tx_ready = script.random.chance(0.9);
    if (twin.out.rx_ready) source.pop();
    script.cycle();
  };
  script.reset();
  send_all_packets(script, bytes, [&](const Packets& packets) {
    for (const cosim::PacketBytes& packet : packets) source.push(packet);
    while (!source.idle()) cycle();
  });
  constexpr int kUntilEmpty = 64;
  for (int i = 0; i < kUntilEmpty; ++i) cycle();
}

class ReducerStimulus {
 public:
  explicit ReducerStimulus(Script& script)
      : script_(script),
        sources_(shape_.ports, {switching::ReducerShape::kWordBytes, cosim::Packing::plain}) {}

  void run() {
    twin().in.tree = switching::ReducerTwin::to_bits(kTree);
    twin().in.children = low_mask(shape_.ports);
    script_.reset();
    const std::size_t most = link::most_reduction_data(shape_.mtu);
    script_.section("every operation and element");
    for (int kind = 0; kind < 20; ++kind) contribute(kind, kind == 1 ? most : 8 * kind, 0);
    script_.section("repeats, mismatches, bad packets and other traffic");
    for (int kind = 0; kind < 20; ++kind) contribute(kind, 40, 0.5);
    script_.section("random");
    for (cycles_ = 0; cycles_ < script_.random_cycles;)
      contribute(script_.random.between(0, 19), 8 * script_.random.below(most / 8), 0.1);
    for (int i = 0; i < 2 * (shape_.latency() + shape_.slots + shape_.mtu / 64); ++i) cycle();
  }

 private:
  static constexpr link::ReductionTree kTree{.root = {1}, .slid = {2}, .dlid = {1}, .q_key = 3};

  switching::ReducerTwin& twin() { return script_.block.twin<switching::ReducerTwin>(); }

  /// A packet on every port. An `odd` share come twice, and as many bring a strange one along.
  void contribute(int kind, std::size_t bytes, double odd) {
    Random& random = script_.random;
    const link::Reduction usual{.operation = static_cast<link::ReductionOperation>(kind % 4),
                                .element = static_cast<link::Element>(kind % 5),
                                .serial = serial_++};
    for (cosim::PacketSource& source : sources_) {
      std::vector<std::uint8_t> data(kind % 4 == 0 ? 0 : bytes);
      for (std::uint8_t& byte : data) byte = random.next();
      if (random.chance(odd)) {
        link::ReductionTree tree = kTree;
        link::Reduction strange = usual;
        tree.root = tree.dlid = {static_cast<std::uint16_t>(random.between(1, 2))};
        strange.element = static_cast<link::Element>(random.below(8));
        source.push(switching::build_reduction(tree, strange, data));
      }
      link::Reduction header = usual;
      for (const int copies = random.chance(odd) ? 2 : 1; header.attempt < copies; ++header.attempt)
        source.push(switching::build_reduction(kTree, header, data));
    }
    while (!std::ranges::all_of(sources_, &cosim::PacketSource::idle)) cycle();
  }

  void cycle() {
    switching::ReducerTwin& reducer = twin();
    for (int port = 0; port < shape_.ports; ++port) reducer.in.rx.set(port, sources_[port].beat());
    reducer.in.pass_ready = script_.random.next() & low_mask(shape_.ports);
    reducer.in.tx_ready = script_.random.chance(0.9);
    reducer.settle();
    for (int port = 0; port < shape_.ports; ++port) {
      if ((reducer.out.rx_ready >> port & 1) != 0) sources_[port].pop();
    }
    script_.cycle();
    ++cycles_;
  }

  Script& script_;
  switching::ReducerShape shape_ = twin().shape();
  std::vector<cosim::PacketSource> sources_;
  std::uint32_t serial_ = 0;
  std::uint64_t cycles_ = 0;
};

}  // namespace

bool run_switch_stimulus(Script& script) {
  const std::string& name = script.block.name();
  if (name == "ib_switch") SwitchStimulus(script).run();
  if (name == "ib_router") router(script);
  if (name == "ib_reducer") ReducerStimulus(script).run();
  return name == "ib_switch" || name == "ib_router" || name == "ib_reducer";
}

}  // namespace lemni::vectors
