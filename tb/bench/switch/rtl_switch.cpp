#include "tb/bench/switch/rtl_switch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "lemni/common/error.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::tb {

RtlSwitch::RtlSwitch(const switching::Build& build, const Options& options)
    : build_(build), twin_(build) {
  if (!options.twin_only) {
    lockstep_ = std::make_unique<Lockstep>(Design{.top = "ib_switch",
                                                  .parameters = build.parameters(),
                                                  .faults = options.faults,
                                                  .optimize = options.optimize},
                                           twin_);
  }
  twin_.in.tx_ready = twin_.in.active = low_mask(build.ports + 1);
  twin_.in.tx_room.words.fill(~std::uint64_t{0});
  reset();
}

RtlSwitch::~RtlSwitch() = default;

void RtlSwitch::reset() {
  streams_.assign(twin_.in.rx_dest.size(), {{build_.bytes, cosim::Packing::plain}});
  outputs_.assign(build_.ports + 1, {cosim::PacketSink(build_.bytes)});
  twin_.in.rx_valid = {};
  twin_.in.rst = true;
  lockstep_ ? lockstep_->cycle() : twin_.clock();
  twin_.in.rst = false;
  while (!twin_.idle()) cycle();
}

void RtlSwitch::plant(int fault) { lockstep_->rtl().plant(fault); }

int RtlSwitch::index(int port, link::Vl vl) const {
  if (port < 0 || port > build_.ports || (vl.value >= build_.vls && !vl.is_management())) {
    throw InputError(fmt::format("the switch has no VL {} on port {}", vl.value, port));
  }
  return port * (build_.vls + 1) + build_.lane_of(vl);
}

void RtlSwitch::push(int port, cosim::PacketBytes packet, int direct) {
  Stream& stream = streams_[index(port, {static_cast<std::uint8_t>(packet.at(0) >> 4)})];
  stream.source.push(std::move(packet));
  stream.directs.push_back(direct);
}

std::size_t RtlSwitch::queued(int port, link::Vl vl) const {
  return streams_[index(port, vl)].directs.size();
}

std::optional<RtlSwitch::Departure> RtlSwitch::pop(int port) {
  std::deque<Departure>& departures = outputs_.at(port).departures;
  if (departures.empty()) return {};
  Departure oldest = std::move(departures.front());
  departures.pop_front();
  return oldest;
}

void RtlSwitch::set_room(int port, link::Vl vl, bool room) {
  twin_.in.tx_room.set(index(port, vl), 1, room);
}

bool RtlSwitch::idle() const {
  return twin_.idle() &&
         std::ranges::all_of(streams_, [](const Stream& each) { return each.directs.empty(); });
}

void RtlSwitch::offer(int stream) {
  Stream& from = streams_[stream];
  if (from.directs.empty() || from.paused || twin_.in.rx_valid.get(stream) != 0) return;
  const link::Beat& beat = from.source.beat();
  const int slots = build_.bytes / 8;
  for (int slot = 0; slot < slots; ++slot) {
    // A port leaves parts of other packets outside tkeep, so these bytes are not zero here either.
    twin_.in.rx_data[stream * slots + slot] =
        beat.data[slot] | ~low_mask(8 * std::popcount(beat.keep[slot]));
  }
  std::copy_n(beat.keep.begin(), slots, &twin_.in.rx_keep[stream * slots]);
  twin_.in.rx_valid.set(stream, 1, 1);
  twin_.in.rx_last.set(stream, 1, beat.last);
  twin_.in.rx_dest[stream] = from.directs.front();
}

void RtlSwitch::collect(int port) {
  if (((twin_.out.tx_valid & twin_.in.tx_ready) >> port & 1) == 0) return;
  Output& output = outputs_[port];
  const int slots = build_.bytes / 8;
  link::Beat beat{.valid = true, .last = (twin_.out.tx_last >> port & 1) != 0};
  std::copy_n(&twin_.out.tx_data[port * slots], slots, beat.data.begin());
  std::copy_n(&twin_.out.tx_keep[port * slots], slots, beat.keep.begin());
  if (!output.sink.in_packet()) output.first_cycle = cycles_;
  ++output.words;
  output.sink.take(beat);
  if (auto packet = output.sink.pop()) {
    output.departures.push_back({std::move(*packet), twin_.out.tx_id[port], output.first_cycle});
  }
}

void RtlSwitch::cycle() {
  const int streams = static_cast<int>(streams_.size());
  for (int stream = 0; stream < streams; ++stream) offer(stream);
  for (int port = 0; port <= build_.ports; ++port) collect(port);
  twin_.in.bus = master_.cycle(twin_.bus());
  twin_.settle();
  const top::SwitchTwin::PerStream taken = twin_.out.rx_ready;
  lockstep_ ? lockstep_->cycle() : twin_.clock();
  ++cycles_;
  for (int stream = 0; stream < streams; ++stream) {
    if (taken.get(stream) == 0) continue;
    streams_[stream].source.pop();
    if (twin_.in.rx_last.get(stream) != 0) streams_[stream].directs.pop_front();
    twin_.in.rx_valid.set(stream, 1, 0);
  }
}

void RtlSwitch::finish_access(const char* verb, std::uint32_t address) {
  const bool fits = address >> switching::kAddressBits == 0;
  if (!fits) master_ = {};
  while (!master_.idle()) cycle();
  if (fits && !master_.failed()) return;
  throw InputError(fmt::format("the switch has no register to {} at {:#x}", verb, address));
}

std::uint32_t RtlSwitch::read(std::uint32_t address) {
  master_.read(address);
  finish_access("read", address);
  return master_.data();
}

void RtlSwitch::write(std::uint32_t address, std::uint32_t value) {
  master_.write(address, value);
  finish_access("write", address);
}

}  // namespace lemni::tb
