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

  void pins(Pins& pins, const std::string& prefix);
};

/// What its slave drives. One access at a time needs only one response code.
struct AxiLiteResponse {
  bool write_ready = false;
  bool arready = false;
  bool bvalid = false;
  bool rvalid = false;
  std::uint32_t rdata = 0;
  std::uint8_t resp = 0;

  void pins(Pins& pins, const std::string& prefix);
};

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

  void clock();
  void pins(Pins& pins);

 private:
  void respond(bool error, std::uint32_t data);

  bool malformed_ = false;
};

}  // namespace lemni::mgmt
