#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lemni/common/bits.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/mgmt/twin/axi_lite_slave_twin.hpp"
#include "lemni/switch/twin/input_twin.hpp"

namespace lemni::top {

/// Twin of ib_switch. Streams lie side by side as on its ports: input stream `lane` of a port has
/// the index port * (VLS + 1) + lane, and each stream has BYTES / 8 elements of data and of keep.
class SwitchTwin {
 public:
  using PerStream = Bits<64 * 16>;

  struct Inputs {
    bool rst = false;
    PerStream rx_valid;
    std::vector<std::uint64_t> rx_data;
    std::vector<std::uint8_t> rx_keep;
    PerStream rx_last;
    std::vector<std::uint8_t> rx_dest;
    std::uint64_t tx_ready = 0;
    PerStream tx_room;
    PerStream tx_starved;
    std::uint64_t active = 0;
    mgmt::AxiLiteRequest bus;
  } in;
  struct Outputs {
    PerStream rx_ready;
    std::uint64_t tx_valid = 0;
    std::vector<std::uint64_t> tx_data;
    std::vector<std::uint8_t> tx_keep;
    std::uint64_t tx_last = 0;
    std::vector<std::uint8_t> tx_id;
  } out;

  explicit SwitchTwin(const switching::Build& build = {});

  [[nodiscard]] const mgmt::AxiLiteResponse& bus() const { return bus_.out.bus; }
  /// No word is inside, and the tables have been blanked.
  [[nodiscard]] bool idle() const;

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  struct State {
    explicit State(const switching::Build& build);

    switching::Forwarding rules;
    std::vector<switching::InputTwin> inputs;
    std::vector<switching::OutputTwin> outputs;
    int blanking;  ///< Cycles left.
    int access_cycle = 0;
    mgmt::RegisterReply reply;
    std::uint64_t cycles = 0;
    std::uint64_t ticking = 0;  ///< By port.
  };

  [[nodiscard]] std::uint64_t of_port(const PerStream& bits, int port) const {
    return bits.get(port * (build_.vls + 1), build_.vls + 1);
  }
  void clock_ports();
  void clock_ticks();
  void show_outputs();

  switching::Build build_;
  mgmt::AxiLiteSlaveTwin bus_;
  State state_;
  Bits<64 * 16> leaving_slots_;
  std::vector<std::optional<switching::InputTwin::Push>> pushes_;
};

}  // namespace lemni::top
