// Model adapters round a switch that never blocks. Each sends and takes a packet every 50 ns, and a
// packet is a microsecond on its way.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "tb/bench/rdma/network.hpp"

namespace lemni::rdma {

class ModelNetwork final : public Network {
 public:
  using MakeMemory = std::function<std::unique_ptr<host::Memory>()>;

  ModelNetwork(const transport::Capacity& capacity, int sides, const MakeMemory& make_memory);

  [[nodiscard]] int sides() const override { return static_cast<int>(ends_.size()); }
  host::Driver& driver(int side) override { return ends_.at(side).driver; }
  host::Memory& memory(int side) override { return *ends_.at(side).memory; }
  transport::Adapter& adapter(int side) { return ends_.at(side).adapter; }
  [[nodiscard]] std::uint64_t now_ns() const override { return now_ns_; }
  void deliver(int side, Bytes packet) override;
  void run(std::uint64_t ns) override;

 private:
  struct End {
    End(const transport::Capacity& capacity, std::unique_ptr<host::Memory> own)
        : memory(std::move(own)), adapter(*memory, capacity) {}

    std::unique_ptr<host::Memory> memory;
    transport::Adapter adapter;
    host::Driver driver{adapter, *memory};
    std::deque<std::pair<std::uint64_t, Bytes>> arrivals;
  };

  /// Returns when the side next has something to do, if nothing arrives.
  std::uint64_t step(int side);

  std::deque<End> ends_;
  std::uint64_t now_ns_ = 0, in_flight_ = 0;
};

}  // namespace lemni::rdma
