// An initiator socket that the adapter's model can use as its host memory.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <systemc>
#include <tlm>

#include "lemni/transport/dma.hpp"

namespace lemni::systemc {

/// Makes a payload ready for one plain transfer.
inline void prepare(tlm::tlm_generic_payload& payload, tlm::tlm_command command,
                    std::uint64_t address, std::span<std::uint8_t> bytes) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(bytes.data());
  payload.set_data_length(bytes.size());
  payload.set_streaming_width(bytes.size());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

/// An access that the target refuses throws transport::DmaError, so it fails its work request.
class DmaSocket : public tlm::tlm_initiator_socket<>,
                  public transport::Dma,
                  private tlm::tlm_bw_transport_if<> {
 public:
  explicit DmaSocket(const char* name) : tlm_initiator_socket(name) {
    bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
  }

  /// Where the time of the next accesses adds up.
  void add_time_to(sc_core::sc_time& delay) { delay_ = &delay; }

  void read(std::uint64_t address, std::span<std::uint8_t> bytes) override {
    if (!direct_.is_read_allowed() || !is_direct(address, bytes.size())) {
      return transfer(tlm::TLM_READ_COMMAND, address, bytes);
    }
    std::memcpy(bytes.data(), pointer_to(address), bytes.size());
    *delay_ += direct_.get_read_latency();
  }

  void write(std::uint64_t address, std::span<const std::uint8_t> bytes) override {
    if (!direct_.is_write_allowed() || !is_direct(address, bytes.size())) {
      return transfer(tlm::TLM_WRITE_COMMAND, address,
                      {const_cast<std::uint8_t*>(bytes.data()), bytes.size()});
    }
    std::memcpy(pointer_to(address), bytes.data(), bytes.size());
    *delay_ += direct_.get_write_latency();
  }

 private:
  [[nodiscard]] bool is_direct(std::uint64_t address, std::size_t size) const {
    return address >= direct_.get_start_address() && address <= direct_.get_end_address() &&
           size - 1 <= direct_.get_end_address() - address;
  }

  [[nodiscard]] std::uint8_t* pointer_to(std::uint64_t address) const {
    return direct_.get_dmi_ptr() + (address - direct_.get_start_address());
  }

  void transfer(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes) {
    if (bytes.empty()) return;
    prepare(payload_, command, address, bytes);
    (*this)->b_transport(payload_, *delay_);
    if (payload_.is_response_error()) {
      throw transport::DmaError("DMA at address " + std::to_string(address) + ": " +
                                payload_.get_response_string());
    }
    if (!payload_.is_dmi_allowed()) return;
    payload_.set_address(address);
    direct_.init();
    if (!(*this)->get_direct_mem_ptr(payload_, direct_)) direct_.init();
  }

  void invalidate_direct_mem_ptr(sc_dt::uint64 /*first*/, sc_dt::uint64 /*last*/) override {
    direct_.init();
  }

  /// Only b_transport() is used, so nothing comes back this way.
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/,
                                     tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& /*delay*/) override {
    return tlm::TLM_COMPLETED;
  }

  tlm::tlm_generic_payload payload_;
  tlm::tlm_dmi direct_;
  sc_core::sc_time* delay_ = nullptr;
};

}  // namespace lemni::systemc
