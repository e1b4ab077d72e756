#include "tb/bench/link/host.hpp"

#include <algorithm>

#include "lemni/link/codec.hpp"
#include "lemni/link/crc.hpp"

namespace lemni::cosim {
namespace {

using link::PortState;
using mgmt::reg;

/// Long enough for a VL to run out of credit now and then.
constexpr double kMeanStallCycles = 4000;

}  // namespace

Host::Host(PortPair::Port& port, const top::PortShape& shape, std::unique_ptr<Traffic> traffic,
           double stalled_share, std::uint64_t seed)
    : port_(port),
      vls_(shape.vls),
      slots_(shape.phy.slots()),
      traffic_(std::move(traffic)),
      random_(seed),
      stalled_share_(stalled_share),
      source_(shape.phy.bytes, Packing::dense),
      sinks_(shape.vls + 1, PacketSink(shape.phy.bytes)) {}

bool Host::all_sent() const { return traffic_->remaining() == 0 && !waiting_ && source_.idle(); }

void Host::stop_stalling() {
  stalled_share_ = 0;
  stalled_ = 0;
}

void Host::drive() {
  manage_port();
  if (sending && port_.twin.state() == PortState::active) fill_source();
  send();
  receive();
}

void Host::manage_port() {
  const PortState state = port_.twin.state();
  if (!port_.registers.idle() || state == PortState::down || state == PortState::active) return;
  port_.registers.write(reg("port_command").address, static_cast<int>(state) + 1);
}

bool Host::map_sl(const link::Lrh& lrh) {
  if (lrh.vl.is_management()) return true;
  if (sl_to_vl_[lrh.sl] == lrh.vl.value) return port_.registers.idle();
  if (source_.idle() && port_.registers.idle()) {
    sl_to_vl_[lrh.sl] = lrh.vl.value;
    port_.registers.write(reg("sl_to_vl").at(lrh.sl), lrh.vl.value);
  }
  return false;
}

void Host::fill_source() {
  const std::uint16_t streams = port_.twin.tx_room();
  const VlMask room = (streams & low_mask(vls_)) | (streams >> vls_) << link::kManagementVl.value;
  while (queued_slots_ < slots_) {
    if (!waiting_) waiting_ = traffic_->next(room);
    if (!waiting_) return;
    const auto lrh = link::decode<link::Lrh>(*waiting_);
    if (!map_sl(lrh)) return;
    on_sent(*waiting_);
    // The port must work out the VL and the CRCs, so it is not told them.
    std::fill_n(waiting_->rbegin(), link::crc_bytes(lrh.lnh), 0);
    if (!lrh.vl.is_management()) waiting_->front() &= 0x0f;
    queued_slots_ += static_cast<int>(waiting_->size() + 7) / 8;
    source_.push(*std::exchange(waiting_, std::nullopt));
  }
}

void Host::send() {
  port_.twin.in.tx = source_.beat();
  if (!port_.twin.in.tx.valid || !port_.twin.tx_ready()) return;
  queued_slots_ = std::max(0, queued_slots_ - slots_);
  source_.pop();
}

void Host::receive() {
  if (stalled_share_ > 0) {
    const auto vl = random_.below(vls_);
    const double ending = vls_ / kMeanStallCycles;
    const double starting = ending * stalled_share_ / (1 - stalled_share_);
    if (random_.chance((stalled_ >> vl & 1) != 0 ? ending : starting)) stalled_ ^= 1U << vl;
  }
  port_.twin.in.rx_ready = ~stalled_ & low_mask(vls_ + 1);
  for (int stream = 0; stream <= vls_; ++stream) {
    if (!port_.twin.rx().valid(stream) || (stalled_ >> stream & 1) != 0) continue;
    sinks_[stream].take(port_.twin.rx().beat(stream));
    while (const auto packet = sinks_[stream].pop()) {
      on_delivered(stream == vls_ ? link::kManagementVl.value : stream, *packet);
    }
  }
}

}  // namespace lemni::cosim
