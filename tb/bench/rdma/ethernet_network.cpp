#include "tb/bench/rdma/ethernet_network.hpp"

#include <utility>

#include "lemni/fabric/dcqcn.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/transport/congestion_registers.hpp"

namespace lemni::rdma {
namespace {

constexpr std::uint64_t kEthernetCableCycles = 100;

constexpr roce::Mac mac_of_side(int side) { return {0x020000000001U + side}; }

RtlOptions nic_options(RtlOptions options, int side) {
  options.capacity.congestion = true;
  return options_of_side(options, side);
}

}  // namespace

roce::Ip EthernetOptions::address(int side) const {
  if (!ipv6) return roce::mapped(0xc0000201 + side);
  return {0x20, 1, 0xd, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, static_cast<std::uint8_t>(side + 1)};
}

EthernetNetwork::EthernetNetwork(const RtlOptions& options, const EthernetOptions& ethernet)
    : HostedNetwork(options.tick_cycles),
      ethernet_(ethernet),
      random_(~options.seed),
      adapters_{RoceAdapter(memory(0), nic_options(options, 0), ethernet.port),
                RoceAdapter(memory(1), nic_options(options, 1), ethernet.port)} {
  keep_in_step();
  for (int side = 0; side < 2; ++side) {
    RoceAdapter& nic = adapters_[side];
    nic.configure({mac_of_side(side), {ethernet.address(side)}, lid_of(side), ethernet.vlan});
    nic.add_neighbour(lid_of(1 - side), mac_of_side(1 - side), ethernet.address(1 - side));
    if (ethernet.pfc) nic.port().set_flow_control({.lossless = 0xff});
    nic.pace_to_line();
    nic.on_packet = [this, side](Bytes packet) {
      link::fill_crcs(packet);
      if (tap) tap(side, packet);
    };
  }
  start_drivers();
  // The adapters count rates by their timers' clock, which runs fast.
  const double speed_up = 4096e-6 * ethernet.port.cycles_per_ms / options.tick_cycles;
  for (int side = 0; side < 2; ++side) {
    driver(side).set_gid(0, ethernet.address(side));
    if (!ethernet.dcqcn) continue;
    write_congestion(adapters_[side],
                     fabric::dcqcn_settings(ethernet.port.line_gbps * 1e9 / speed_up));
  }
}

void EthernetNetwork::deliver(int side, Bytes frame) {
  if (random_.chance(ethernet_.marks)) roce::mark_congestion(frame);
  bool marked_bad = false;
  if (random_.chance(ethernet_.damage)) {
    // What the MAC misses lies after the bits that the ICRC leaves out.
    const roce::Frame parsed = roce::parse(frame);
    marked_bad = parsed.transport.empty() || random_.chance(0.5);
    const int from = marked_bad ? 0 : static_cast<int>(parsed.transport.data() - frame.data()) + 5;
    frame[random_.between(from, static_cast<int>(frame.size()) - 1)] ^= 1 << random_.below(8);
  }
  cables_.at(side).push_back({now_ + kEthernetCableCycles, std::move(frame), marked_bad});
}

void EthernetNetwork::cycle() {
  now_ = count_cycle();
  for (int side = 0; side < 2; ++side) {
    RoceAdapter& nic = adapters_[side];
    for (auto& cable = cables_[side]; !cable.empty() && cable[0].arrives <= now_;
         cable.pop_front()) {
      nic.receive(std::move(cable[0].frame), cable[0].marked_bad);
    }
    nic.cycle();
    Bytes frame;
    if (!nic.transmit(frame)) continue;
    if (frame_tap) frame_tap(side, frame);
    if (wire) {
      wire(side, std::move(frame));
    } else {
      deliver(1 - side, std::move(frame));
    }
  }
}

std::map<std::string, std::uint64_t> EthernetNetwork::counters() {
  std::map<std::string, std::uint64_t> sums;
  for (RoceAdapter& nic : adapters_) {
    for (int counter = 0; counter < roce::kCounters; ++counter) {
      const std::uint32_t count = nic.port().count(static_cast<roce::Counter>(counter));
      if (count != 0) sums[std::string("frames: ") + roce::kCounterNames[counter]] += count;
    }
  }
  return sums;
}

}  // namespace lemni::rdma
