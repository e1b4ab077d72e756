#include "tb/bench/switch/rtl_reducer.hpp"

#include <algorithm>

#include "tb/bench/harness/lockstep.hpp"

namespace lemni::tb {

RtlReducer::RtlReducer(const switching::ReducerShape& shape, std::vector<Fault> faults)
    : twin(shape),
      lockstep_(std::make_unique<Lockstep>(
          Design{
              .top = "ib_reducer", .parameters = shape.parameters(), .faults = std::move(faults)},
          twin)) {
  reset();
}

RtlReducer::~RtlReducer() = default;

void RtlReducer::reset() {
  constexpr int kBytes = switching::ReducerShape::kWordBytes;
  sources_.assign(twin.shape().ports, {kBytes, cosim::Packing::plain});
  passed_.assign(twin.shape().ports, cosim::PacketSink(kBytes));
  combined_ = cosim::PacketSink(kBytes);
  twin.in.rx.valid = paused = 0;
  twin.in.pass_ready = low_mask(twin.shape().ports);
  twin.in.tx_ready = twin.in.rst = true;
  lockstep_->cycle();
  twin.in.rst = false;
}

void RtlReducer::plant(int fault) { lockstep_->rtl().plant(fault); }

bool RtlReducer::idle() const {
  return quiet_cycles_ > twin.shape().latency() + twin.shape().slots + twin.shape().mtu / 64 &&
         std::ranges::all_of(sources_, &cosim::PacketSource::idle);
}

void RtlReducer::cycle() {
  using switching::bit;
  for (int input = 0; input < twin.shape().ports; ++input) {
    if (((twin.in.rx.valid | paused) & bit(input)) == 0)
      twin.in.rx.set(input, sources_[input].beat());
    if ((twin.out.pass.valid & twin.in.pass_ready & bit(input)) != 0)
      passed_[input].take(twin.out.pass.beat(input));
  }
  if (twin.out.tx.valid && twin.in.tx_ready) combined_.take(twin.out.tx);
  const bool moving = twin.in.rx.valid != 0 || twin.out.pass.valid != 0 || twin.out.tx.valid;
  quiet_cycles_ = moving ? 0 : quiet_cycles_ + 1;
  twin.settle();
  const std::uint64_t taken = twin.in.rx.valid & twin.out.rx_ready;
  lockstep_->cycle();
  twin.in.rx.valid &= ~taken;
  for (int input = 0; input < twin.shape().ports; ++input) {
    if ((taken & bit(input)) != 0) sources_[input].pop();
  }
}

}  // namespace lemni::tb
