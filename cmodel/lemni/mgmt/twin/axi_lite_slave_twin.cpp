#include "lemni/mgmt/twin/axi_lite_slave_twin.hpp"

namespace lemni::mgmt {

void AxiLiteRequest::pins(Pins& pins, const std::string& prefix) {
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

void AxiLiteResponse::pins(Pins& pins, const std::string& prefix) {
  pins.output(prefix + "awready_o", write_ready);
  pins.output(prefix + "wready_o", write_ready);
  pins.output(prefix + "bvalid_o", bvalid);
  pins.output(prefix + "bresp_o", resp, {.when = &bvalid});
  pins.output(prefix + "arready_o", arready);
  pins.output(prefix + "rvalid_o", rvalid);
  pins.output(prefix + "rdata_o", rdata, {.when = &rvalid});
  pins.output(prefix + "rresp_o", resp, {.when = &rvalid});
}

void AxiLiteSlaveTwin::respond(bool error, std::uint32_t data) {
  out.request.valid = false;
  out.bus = {.bvalid = out.request.write,
             .rvalid = !out.request.write,
             .rdata = data,
             .resp = error ? kSlaveError : std::uint8_t{0}};
}

void AxiLiteSlaveTwin::clock() {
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

void AxiLiteSlaveTwin::pins(Pins& pins) {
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

}  // namespace lemni::mgmt
