#pragma once

#include <cstdint>

#include "lemni/common/bits.hpp"
#include "lemni/mgmt/twin/axi_lite_slave_twin.hpp"
#include "lemni/mgmt/twin/counters_twin.hpp"

namespace lemni::mgmt {

/// Where a register lies in the status, the settings or the commands.
struct Field {
  consteval Field(const char* name) : position(mgmt::position(reg(name))), bits(reg(name).bits) {}
  int position;
  int bits;
};

/// The status, the settings or the commands, as the RTL packs them.
struct RegisterFile {
  static constexpr int kBits = 256;
  Bits<kBits> bits;

  [[nodiscard]] std::uint32_t get(Field field, int index = 0) const {
    return bits.get(field.position + index * field.bits, field.bits);
  }
  void set(Field field, std::uint32_t value, int index = 0) {
    bits.set(field.position + index * field.bits, field.bits, value);
  }
};

/// Twin of ib_registers.
class RegistersTwin {
 public:
  struct Inputs {
    bool rst = false;
    RegisterRequest request;
    RegisterFile status;
    std::uint16_t table_entry = 0;
    Steps steps{};
  } in;
  struct Outputs {
    RegisterReply reply;
    RegisterFile settings;
    RegisterFile commands;
    bool table_write = false;
  } out;

  void clock();
  void pins(Pins& pins);

 private:
  void access(const Register& target);
  void reset();

  CountersTwin counters_;
  bool was_read_ = false;
};

}  // namespace lemni::mgmt
