#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "lemni/mgmt/twin/axi_lite_slave_twin.hpp"
#include "lemni/roce/registers.hpp"

namespace lemni::roce {

/// Twin of ib_roce_registers and ib_roce_neighbours.
class RegistersTwin {
 public:
  explicit RegistersTwin(const PortShape& shape);

  [[nodiscard]] mgmt::RegisterReply reply(const mgmt::RegisterRequest& request) const {
    return {request.valid && sweep_left_ == 0, error_, data_};
  }
  /// Bit n of `counts` is Counter n.
  void clock(const mgmt::RegisterRequest& request, int rx_level, std::uint8_t paused,
             std::uint32_t counts);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Config config() const;
  [[nodiscard]] std::optional<Mac> next_hop(link::Lid lid) const;
  [[nodiscard]] link::Lid lid_of(const Ip& ip) const;

 private:
  struct Source {
    std::optional<Ip> ip;
    std::uint16_t lid = 0;
  };

  [[nodiscard]] std::optional<std::uint32_t> setting(std::uint32_t address) const;
  [[nodiscard]] std::optional<std::uint32_t> read(std::uint32_t address, int rx_level,
                                                  std::uint8_t paused) const;
  [[nodiscard]] bool is_writable(std::uint32_t address, std::uint32_t data) const;
  void write(std::uint32_t address, std::uint32_t data);

  int rx_beats_, sweep_left_;
  Settings settings_;
  std::array<std::optional<Ip>, kOwnAddresses> addresses_{};
  std::vector<std::optional<Mac>> next_hops_;
  std::vector<Source> sources_;
  std::array<std::uint32_t, kCounters> counters_{};
  bool error_ = false;
  std::uint32_t data_ = 0;
};

}  // namespace lemni::roce
