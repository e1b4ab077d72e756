// ib_switch as an object that takes and gives whole packets.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "lemni/common/register_bus.hpp"
#include "lemni/top/switch_twin.hpp"
#include "tb/bench/link/packet_stream.hpp"
#include "tb/bench/link/register_master.hpp"
#include "tb/flow/design/design.hpp"

namespace lemni::tb {

class Lockstep;

/// The RTL runs in lockstep with its twin, so cycle() throws Mismatch if they ever differ.
class RtlSwitch : public RegisterBus {
 public:
  struct Options {
    bool twin_only = false;  ///< The same cycles, with no RTL to compile or run.
    bool optimize = false;
    std::vector<Fault> faults = {};
  };
  struct Departure {
    cosim::PacketBytes bytes;
    int in_port = 0;
    std::uint64_t first_cycle = 0;  ///< When its first word left.
  };

  /// It is out of reset and its tables are blank. Every port is active, ready and has room.
  explicit RtlSwitch(const switching::Build& build) : RtlSwitch(build, Options{}) {}
  RtlSwitch(const switching::Build& build, const Options& options);
  ~RtlSwitch() override;

  /// An access runs about 7 cycles, in which packets go on moving.
  std::uint32_t read(std::uint32_t address) override;
  void write(std::uint32_t address, std::uint32_t value) override;

  /// Queues a packet, LRH to VCRC, at the input stream of the VL in its LRH. A `direct` port other
  /// than 0 overrides the tables. Throws InputError for a VL that is not built.
  void push(int port, cosim::PacketBytes packet, int direct = 0);
  /// The packets of which the switch has not yet taken the last word.
  [[nodiscard]] std::size_t queued(int port, link::Vl vl) const;
  /// The oldest packet that has wholly left by this port.
  std::optional<Departure> pop(int port);

  /// A packet can still start for three cycles after its VL loses room.
  void set_room(int port, link::Vl vl, bool room);
  void set_starved(int port, link::Vl vl, bool starved) {
    twin_.in.tx_starved.set(index(port, vl), 1, starved);
  }
  void set_ready(int port, bool ready) { set_bits(&twin_.in.tx_ready, port, 1, ready); }
  void set_active(int port, bool active) { set_bits(&twin_.in.active, port, 1, active); }
  /// While paused, an input stream offers no new word.
  void set_paused(int port, link::Vl vl, bool paused) { streams_[index(port, vl)].paused = paused; }

  void cycle();
  /// No packet is queued or inside, so cycles can be left out until the next push().
  [[nodiscard]] bool idle() const;
  [[nodiscard]] std::uint64_t cycles() const { return cycles_; }
  [[nodiscard]] std::uint64_t words_out(int port) const { return outputs_[port].words; }
  [[nodiscard]] const switching::Build& build() const { return build_; }
  void reset();
  /// Wakes one of Options::faults.
  void plant(int fault);

 private:
  struct Stream {
    cosim::PacketSource source;
    std::deque<std::uint8_t> directs;
    bool paused = false;
  };
  struct Output {
    cosim::PacketSink sink;
    std::deque<Departure> departures;
    std::uint64_t first_cycle = 0;
    std::uint64_t words = 0;
  };

  [[nodiscard]] int index(int port, link::Vl vl) const;
  void offer(int stream);
  void collect(int port);
  void finish_access(const char* verb, std::uint32_t address);

  switching::Build build_;
  top::SwitchTwin twin_;
  std::unique_ptr<Lockstep> lockstep_;
  cosim::RegisterMaster master_;
  std::vector<Stream> streams_;
  std::vector<Output> outputs_;
  std::uint64_t cycles_ = 0;
};

}  // namespace lemni::tb
