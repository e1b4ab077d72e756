// The wires of an AXI4-Lite bus.
#pragma once

#include <cstdint>
#include <string>

#include "lemni/common/pins.hpp"

namespace lemni::mgmt {

inline constexpr std::uint8_t kSlaveError = 2;

/// What an AXI4-Lite master drives.
struct AxiLiteRequest {
  bool awvalid = false;
  std::uint32_t awaddr = 0;
  bool wvalid = false;
  std::uint32_t wdata = 0;
  std::uint8_t wstrb = 0xf;
  bool bready = false;
  bool arvalid = false;
  std::uint32_t araddr = 0;
  bool rready = false;

  void pins(Pins& pins, const std::string& prefix) {
    pins.input(prefix + "awvalid_i", awvalid);
    pins.input(prefix + "awaddr_i", awaddr);
    pins.input(prefix + "wvalid_i", wvalid);
    pins.input(prefix + "wdata_i", wdata);
    pins.input(prefix + "wstrb_i", wstrb);
    pins.input(prefix + "bready_i", bready);
    pins.input(prefix + "arvalid_i", arvalid);
    pins.input(prefix + "araddr_i", araddr);
    pins.input(prefix + "rready_i", rready);
  }
};

/// What its slave drives. One access at a time needs only one response code.
struct AxiLiteResponse {
  bool write_ready = false;
  bool arready = false;
  bool bvalid = false;
  bool rvalid = false;
  std::uint32_t rdata = 0;
  std::uint8_t resp = 0;

  void pins(Pins& pins, const std::string& prefix) {
    pins.output(prefix + "awready_o", write_ready);
    pins.output(prefix + "wready_o", write_ready);
    pins.output(prefix + "bvalid_o", bvalid);
    pins.output(prefix + "bresp_o", resp, {.when = &bvalid});
    pins.output(prefix + "arready_o", arready);
    pins.output(prefix + "rvalid_o", rvalid);
    pins.output(prefix + "rdata_o", rdata, {.when = &rvalid});
    pins.output(prefix + "rresp_o", resp, {.when = &rvalid});
  }
};

/// One access, as ib_axi_lite_slave hands it to the registers behind it.
struct RegisterRequest {
  bool valid = false;
  bool write = false;
  std::uint32_t address = 0;
  std::uint32_t data = 0;
};

struct RegisterReply {
  bool done = false;
  bool error = false;
  std::uint32_t data = 0;
};

}  // namespace lemni::mgmt
