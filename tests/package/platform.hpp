// A small virtual platform for tests and benchmarks: an adapter, its memory, and a processor's bus.
#pragma once

#include "lemni/host/driver.hpp"
#include "lemni/systemc/adapter_module.hpp"

namespace lemni::test {

/// SystemC elaborates once, so each test or benchmark takes a kernel of its own.
inline void new_systemc_kernel() {
  sc_core::sc_default_global_context = sc_core::sc_curr_simcontext = new sc_core::sc_simcontext;
}

class PlainMemory : public host::Memory {
 public:
  void read(std::uint64_t address, std::span<std::uint8_t> to) override {
    std::memcpy(to.data(), &bytes.at(address), to.size());
  }
  void write(std::uint64_t address, std::span<const std::uint8_t> from) override {
    std::memcpy(&bytes.at(address), from.data(), from.size());
  }
  std::uint64_t allocate(std::uint64_t size) override {
    return std::exchange(
        free_, free_ + (size + host::kPageBytes - 1) / host::kPageBytes * host::kPageBytes);
  }
  void release(std::uint64_t /*address*/, std::uint64_t /*size*/) override {}

  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(2 << 20);

 private:
  std::uint64_t free_ = host::kPageBytes;
};

class Platform : public sc_core::sc_module, public RegisterBus, public PlainMemory {
 public:
  enum class Access { direct, annotated, waiting };

  Platform(const sc_core::sc_module_name& name, Access access) : sc_module(name), access_(access) {
    bus.bind(adapter.registers);
    adapter.dma.bind(ram_);
    ram_.register_b_transport(this, &Platform::transfer);
    ram_.register_get_direct_mem_ptr(this, &Platform::grant);
  }

  std::uint32_t read(std::uint32_t address) override {
    return access(tlm::TLM_READ_COMMAND, address, 0);
  }
  void write(std::uint32_t address, std::uint32_t value) override {
    access(tlm::TLM_WRITE_COMMAND, address, value);
  }

  systemc::AdapterModule adapter{"adapter"};
  tlm_utils::simple_initiator_socket<Platform> bus{"bus"};
  std::uint64_t transfers = 0;

 private:
  std::uint32_t access(tlm::tlm_command command, std::uint32_t address, std::uint32_t value) {
    sc_core::sc_time delay;
    systemc::prepare(payload_, command, address, {reinterpret_cast<std::uint8_t*>(&value), 4});
    bus->b_transport(payload_, delay);
    if (payload_.is_response_error()) throw InputError(payload_.get_response_string());
    return value;
  }

  void transfer(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const sc_core::sc_time latency(50, sc_core::SC_NS);
    if (access_ == Access::waiting) wait(latency);
    if (access_ == Access::annotated) delay += latency;
    if (payload.get_address() >= bytes.size()) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    const std::span data(payload.get_data_ptr(), payload.get_data_length());
    payload.is_read() ? PlainMemory::read(payload.get_address(), data)
                      : PlainMemory::write(payload.get_address(), data);
    payload.set_dmi_allowed(access_ == Access::direct);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    ++transfers;
  }

  bool grant(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& direct) {
    direct.allow_read_write();
    direct.set_dmi_ptr(bytes.data());
    direct.set_end_address(bytes.size() - 1);
    return true;
  }

  Access access_;
  tlm_utils::simple_target_socket<Platform> ram_{"ram"};
  tlm::tlm_generic_payload payload_;
};

/// One end of a reliable connection with a buffer, on any adapter.
struct Connection {
  Connection(RegisterBus& registers, host::Memory& memory, int side, std::uint32_t size)
      : driver(registers, memory), address(memory.allocate(size)) {
    driver.set_lid({static_cast<std::uint16_t>(1 + side)});
    buffer = {address, size, driver.register_region({pd, host::kAllAccess, address, size})};
    driver.connect_qp(
        qp,
        {.path = {.dlid = {static_cast<std::uint16_t>(2 - side)}}, .dest_qp = qp, .timeout = 8});
  }

  bool write_to(const Connection& peer) {
    return driver.post_send(qp, {.opcode = host::SendOpcode::write,
                                 .sges = {&buffer, 1},
                                 .remote_address = peer.address,
                                 .remote_key = peer.buffer.key});
  }

  host::Driver driver;
  std::uint64_t address;
  host::Pd pd = driver.allocate_pd();
  host::Cqn cq = driver.create_cq(64);
  host::Qpn qp = driver.create_qp({.pd = pd, .send_cq = cq, .receive_cq = cq});
  host::Sge buffer;
};

}  // namespace lemni::test
