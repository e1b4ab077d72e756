// A protocol checker. It follows each link and queue pair through the packets that pass a tap,
// which may start in mid-stream and may see one direction only. It follows up to 1,048,576
// queue pairs, and throws InputError at one more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "lemni/check/findings.hpp"
#include "lemni/link/types.hpp"

namespace lemni::check {

struct Endpoint {
  link::Lid lid{};
  std::uint32_t qp = 0;
};

class Monitor {
 public:
  struct Options {
    /// Called for each finding, in order, except that a packet is named late if only a later
    /// one shows that it broke a rule. Without it they are only counted.
    std::function<void(const Finding&)> report;
    /// The tap may miss packets that the receiver gets, so nothing follows from an absence.
    bool tap_loses_packets = false;
  };

  explicit Monitor(Options options);
  ~Monitor();

  /// LRH to VCRC. If a snap length cut the packet, `wire_length` is the size that it had.
  void packet(std::span<const std::uint8_t> bytes, const Sighting& sighting,
              std::size_t wire_length = 0);
  /// A packet that broke a rule of another link layer, such as RoCE's, and cannot be followed.
  void damaged(Topic topic, std::string_view reason, const Sighting& sighting);
  /// The six bytes, LPCRC included.
  void flow_control(std::span<const std::uint8_t> bytes, const Sighting& sighting,
                    std::size_t wire_length = 0);
  /// Something passed that is cut too short to tell whether it was a packet.
  void unreadable();

  /// Says that a connection starts now. Otherwise the monitor learns of it from the connection
  /// manager's packets, or from PSNs that only one queue pair can have sent.
  void connect(Endpoint a, Endpoint b, unsigned direction = 0);

  [[nodiscard]] const Summary& summary() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lemni::check
