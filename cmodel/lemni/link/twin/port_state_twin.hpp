#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/link/port_state.hpp"

namespace lemni::link {

/// Twin of ib_port_state.
class PortStateTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool link_up = false;
    PortState command = PortState::no_change;
    bool peer_init = false;
    bool peer_normal = false;
    bool data_packet = false;
  } in;
  struct Outputs {
    PortState state = PortState::down;
  } out;

  void clock() {
    using enum PortState;
    const PortState state = out.state;
    out.state = next(state);
    if (in.peer_normal) peer_armed_ = true;
    if (in.peer_init || state == down) peer_armed_ = false;
    if (in.command == active || in.data_packet) activate_ = true;
    if (state != armed) activate_ = false;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("link_up_i", in.link_up);
    pins.input("command_i", in.command);
    pins.input("peer_init_i", in.peer_init);
    pins.input("peer_normal_i", in.peer_normal);
    pins.input("data_packet_i", in.data_packet);
    pins.output("state_o", out.state);
  }

 private:
  [[nodiscard]] PortState next(PortState state) const {
    using enum PortState;
    if (in.rst || !in.link_up || in.command == down) return down;
    if (state == down) return initialize;
    if (state == initialize && in.command == armed) return armed;
    if (state == armed && activate_ && peer_armed_ && !in.peer_init) return active;
    if (state == active && in.peer_init) return down;
    return state;
  }

  bool peer_armed_ = false;
  bool activate_ = false;
};

}  // namespace lemni::link
