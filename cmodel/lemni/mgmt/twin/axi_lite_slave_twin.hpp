#pragma once

#include <cstdint>

#include "lemni/mgmt/axi_lite.hpp"

namespace lemni::mgmt {

/// Twin of ib_axi_lite_slave.
class AxiLiteSlaveTwin {
 public:
  struct Inputs {
    bool rst = false;
    AxiLiteRequest bus;
    RegisterReply reply;
  } in;
  struct Outputs {
    AxiLiteResponse bus;
    RegisterRequest request;
  } out;

  void clock() {
    if (in.rst) {
      out = {};
    } else if (out.bus.bvalid || out.bus.rvalid) {
      if (out.bus.bvalid ? in.bus.bready : in.bus.rready) out.bus = {};
    } else if (out.request.valid) {
      if (in.reply.done) respond(in.reply.error, in.reply.data);
    } else if (out.bus.write_ready || out.bus.arready) {
      out.bus = {};
      out.request.valid = true;
      if (malformed_) respond(true, 0);
    } else {
      const bool reads_turn = in.bus.arvalid && out.request.write;
      const bool write = in.bus.awvalid && in.bus.wvalid && !reads_turn;
      if (!write && !in.bus.arvalid) return;
      out.bus = {.write_ready = write, .arready = !write};
      out.request = {false, write, write ? in.bus.awaddr : in.bus.araddr, write ? in.bus.wdata : 0};
      malformed_ = out.request.address % 4 != 0 || (write && in.bus.wstrb != 0xf);
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    in.bus.pins(pins, "");
    pins.input("done_i", in.reply.done);
    pins.input("error_i", in.reply.error);
    pins.input("data_i", in.reply.data);
    out.bus.pins(pins, "");
    pins.output("request_o", out.request.valid);
    pins.output("write_o", out.request.write);
    pins.output("address_o", out.request.address);
    pins.output("data_o", out.request.data, {.when = &out.request.valid});
  }

 private:
  void respond(bool error, std::uint32_t data) {
    out.request.valid = false;
    out.bus = {.bvalid = out.request.write,
               .rvalid = !out.request.write,
               .rdata = data,
               .resp = error ? kSlaveError : std::uint8_t{0}};
  }

  bool malformed_ = false;
};

}  // namespace lemni::mgmt
