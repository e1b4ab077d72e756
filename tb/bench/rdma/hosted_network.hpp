#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "tb/bench/rdma/rtl_network.hpp"

namespace lemni::rdma {

inline RtlOptions options_of_side(RtlOptions options, int side) {
  options.seed = 2 * options.seed + side;
  return options;
}

/// What every network of RTL has: the hosts, and time as the adapters' timers count it.
class HostedNetwork : public RtlNetwork {
 public:
  explicit HostedNetwork(int tick_cycles, int sides = 2)
      : tick_cycles_(tick_cycles), memories_(sides), drivers_(sides) {}

  [[nodiscard]] int sides() const final { return static_cast<int>(memories_.size()); }
  host::Driver& driver(int side) override { return *drivers_.at(side); }
  host::Memory& memory(int side) override { return memories_.at(side); }
  [[nodiscard]] std::uint64_t now_ns() const override { return cycles_ * kTickNs / tick_cycles_; }

  void run(std::uint64_t ns) override {
    for (const std::uint64_t end = now_ns() + ns; now_ns() < end;) cycle();
  }

 protected:
  void keep_in_step() {
    for (int side = 0; side < sides(); ++side) adapter(side).wait = [this] { cycle(); };
  }
  void start_drivers() {
    for (int side = 0; side < sides(); ++side) {
      drivers_[side] = std::make_unique<host::Driver>(adapter(side), memories_[side]);
      drivers_[side]->set_lid(lid_of(side));
    }
  }
  void stop_drivers() { drivers_.clear(); }
  std::uint64_t count_cycle() { return ++cycles_; }

 private:
  static constexpr std::uint64_t kTickNs = 4096;

  int tick_cycles_;
  std::uint64_t cycles_ = 0;
  std::deque<host::SparseMemory> memories_;
  std::vector<std::unique_ptr<host::Driver>> drivers_;
};

}  // namespace lemni::rdma
