// Adapters and what lies between them. Tests and scenarios are written against this, and so run
// on the model and on the RTL alike.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "lemni/host/driver.hpp"
#include "lemni/link/codec.hpp"
#include "lemni/transport/adapter.hpp"

namespace lemni::rdma {

/// LRH to VCRC, with its CRCs.
using Bytes = std::vector<std::uint8_t>;

/// Sides count from 0.
constexpr link::Lid lid_of(int side) { return {static_cast<std::uint16_t>(side + 1)}; }

/// Each driver starts with its side's LID set. An implementation that checks itself throws at the
/// first difference.
class Network {
 public:
  virtual ~Network() = default;

  [[nodiscard]] virtual int sides() const { return 2; }
  /// With two sides, the other one. With more, the one that has the DLID, if any does.
  [[nodiscard]] std::optional<int> destination(int from, const Bytes& packet) const {
    if (sides() == 2) return 1 - from;
    const int side = link::decode<link::Lrh>(packet).dlid.value - lid_of(0).value;
    return side >= 0 && side < sides() ? std::optional(side) : std::nullopt;
  }

  virtual host::Driver& driver(int side) = 0;
  virtual host::Memory& memory(int side) = 0;
  /// Lets about this much time pass, as the adapters' timers count it.
  virtual void run(std::uint64_t ns) = 0;
  [[nodiscard]] virtual std::uint64_t now_ns() const = 0;
  /// Queues a packet to arrive at `side`. May be called from `wire`.
  virtual void deliver(int side, Bytes packet) = 0;

  /// Sees each packet that a side sends.
  std::function<void(int side, const Bytes& packet)> tap;
  /// If set, takes each such packet in place of the other side. A real cable has no such hook.
  std::function<void(int side, Bytes packet)> wire;

 protected:
  void sent(int side, Bytes packet) {
    if (tap) tap(side, packet);
    if (wire) {
      wire(side, std::move(packet));
    } else if (const auto to = destination(side, packet)) {
      deliver(*to, std::move(packet));
    }
  }
};

/// A ModelNetwork: a packet each way every 50 ns, and a microsecond of cable.
std::unique_ptr<Network> make_model_network(const transport::Capacity& capacity = {},
                                            int sides = 2);

}  // namespace lemni::rdma
