#include "tb/bench/rdma/rtl_adapter.hpp"

#include <cstring>
#include <utility>

#include "lemni/link/packet.hpp"

namespace lemni::rdma {

RtlAdapter::RtlAdapter(transport::Dma& memory, const RtlOptions& options)
    : AdapterBench(transport_design(options), "", memory, options),
      random_(~options.seed),
      tx_ready_(rtl().signal("tx_tready_i")),
      valid_(rtl().signal("rx_tvalid_i")),
      ready_(rtl().signal("rx_tready_o")),
      data_(rtl().signal("rx_tdata_i")),
      keep_(rtl().signal("rx_tkeep_i")),
      last_(rtl().signal("rx_tlast_i")) {
  on_sent = [this](std::vector<std::uint8_t> packet) {
    outgoing_bytes_ += packet.size();
    outgoing_.push_back(std::move(packet));
  };
  constexpr int kResetCycles = 4;
  for (int count = 0; count < kResetCycles; ++count) cycle();
  end_reset();
}

const std::vector<std::uint8_t>* RtlAdapter::next() const {
  return outgoing_.empty() ? nullptr : &outgoing_.front();
}

bool RtlAdapter::transmit(std::vector<std::uint8_t>& packet) {
  if (outgoing_.empty()) return false;
  packet = std::move(outgoing_.front());
  outgoing_.pop_front();
  outgoing_bytes_ -= packet.size();
  return true;
}

// The streams pause as often as memory does.
void RtlAdapter::drive_link() {
  const double stalls = memory_timing().stalls;
  tx_ready_.set(outgoing_bytes_ < 2 * link::kMaxMtu && !random_.chance(stalls));
  offered_ = offered_ || (!source_.idle() && !random_.chance(stalls));
  valid_.set(offered_);
  if (!offered_) return;
  const link::Beat& beat = source_.beat();
  std::memcpy(data_.bytes, beat.data.data(), kBeatBytes);
  std::memcpy(keep_.bytes, beat.keep.data(), kBeatBytes / 8);
  last_.set(beat.last);
}

void RtlAdapter::sample_link() {
  if (!offered_ || ready_.get() == 0) return;
  source_.pop();
  offered_ = false;
}

}  // namespace lemni::rdma
