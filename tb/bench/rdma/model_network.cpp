#include "tb/bench/rdma/model_network.hpp"

#include <algorithm>

#include "lemni/link/crc.hpp"

namespace lemni::rdma {
namespace {

constexpr std::uint64_t kPacketNs = 50, kCableNs = 1000;

}  // namespace

ModelNetwork::ModelNetwork(const transport::Capacity& capacity, int sides,
                           const MakeMemory& make_memory) {
  for (int side = 0; side < sides; ++side) {
    ends_.emplace_back(capacity, make_memory()).driver.set_lid(lid_of(side));
  }
}

void ModelNetwork::deliver(int side, Bytes packet) {
  ends_.at(side).arrivals.emplace_back(now_ns_ + kCableNs, std::move(packet));
  ++in_flight_;
}

void ModelNetwork::run(std::uint64_t ns) {
  for (const std::uint64_t end = now_ns_ + ns; now_ns_ < end;) {
    std::uint64_t next = end;
    for (int side = 0; side < sides(); ++side) next = std::min(next, step(side));
    now_ns_ = std::max(now_ns_ + kPacketNs, in_flight_ != 0 ? 0 : next);
  }
  for (End& end : ends_) end.adapter.advance_to(now_ns_);
}

std::uint64_t ModelNetwork::step(int side) {
  End& end = ends_[side];
  end.adapter.advance_to(now_ns_);
  if (!end.arrivals.empty() && end.arrivals.front().first <= now_ns_) {
    end.adapter.receive(end.arrivals.front().second);
    end.arrivals.pop_front();
    --in_flight_;
  }
  Bytes packet;
  if (!end.adapter.transmit(packet)) return end.adapter.next_deadline_ns().value_or(UINT64_MAX);
  link::fill_crcs(packet);
  sent(side, std::move(packet));
  return now_ns_;
}

std::unique_ptr<Network> make_model_network(const transport::Capacity& capacity, int sides) {
  return std::make_unique<ModelNetwork>(capacity, sides,
                                        [] { return std::make_unique<host::SparseMemory>(); });
}

}  // namespace lemni::rdma
