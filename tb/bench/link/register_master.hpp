#pragma once

#include <cstdint>

#include "lemni/mgmt/axi_lite.hpp"

namespace lemni::cosim {

/// An AXI4-Lite master that makes one access at a time.
class RegisterMaster {
 public:
  [[nodiscard]] bool idle() const { return !next_.bready && !next_.rready; }
  /// Both need idle().
  void write(std::uint32_t address, std::uint32_t data, std::uint8_t strobes = 0xf) {
    next_ = {.awvalid = true,
             .awaddr = address,
             .wvalid = true,
             .wdata = data,
             .wstrb = strobes,
             .bready = true};
  }
  void read(std::uint32_t address) { next_ = {.arvalid = true, .araddr = address, .rready = true}; }
  /// Of the access that ended last.
  [[nodiscard]] std::uint32_t data() const { return reply_.rdata; }
  [[nodiscard]] bool failed() const { return reply_.resp != 0; }

  /// What to drive in a cycle in which the slave drives `slave`.
  mgmt::AxiLiteRequest cycle(const mgmt::AxiLiteResponse& slave) {
    const mgmt::AxiLiteRequest now = next_;
    if (slave.write_ready) next_.awvalid = next_.wvalid = false;
    if (slave.arready) next_.arvalid = false;
    if (slave.bvalid || slave.rvalid) {
      reply_ = slave;
      next_ = {};
    }
    return now;
  }

 private:
  mgmt::AxiLiteRequest next_;
  mgmt::AxiLiteResponse reply_;
};

}  // namespace lemni::cosim
