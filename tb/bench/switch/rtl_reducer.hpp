// ib_reducer as an object that takes and gives whole packets.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "lemni/switch/twin/reducer_twin.hpp"
#include "tb/bench/link/packet_stream.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::tb {

class Lockstep;

/// The RTL runs in lockstep with its twin, so cycle() throws Mismatch if they ever differ. Inputs
/// count from 0. The tree, the children and the ready signals are set in `twin.in`.
class RtlReducer {
 public:
  /// It is out of reset, with no tree, and everything that it sends is taken.
  explicit RtlReducer(const switching::ReducerShape& shape, std::vector<Fault> faults = {});
  ~RtlReducer();

  switching::ReducerTwin twin;
  std::uint64_t paused = 0;  ///< The inputs that offer no new word.

  void push(int input, cosim::PacketBytes packet) { sources_[input].push(std::move(packet)); }
  /// The oldest combined packet that has wholly left.
  std::optional<cosim::PacketBytes> pop() { return combined_.pop(); }
  std::optional<cosim::PacketBytes> pop_passed(int input) { return passed_[input].pop(); }

  void cycle();
  /// Nothing has moved for longer than anything stays inside.
  [[nodiscard]] bool idle() const;
  void reset();
  /// Wakes one of the faults.
  void plant(int fault);

 private:
  std::unique_ptr<Lockstep> lockstep_;
  std::vector<cosim::PacketSource> sources_;
  std::vector<cosim::PacketSink> passed_;
  cosim::PacketSink combined_{switching::ReducerShape::kWordBytes};
  int quiet_cycles_ = 0;
};

}  // namespace lemni::tb
