// The attributes that only a switch has, kept in the switch's registers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lemni/common/register_bus.hpp"
#include "lemni/mgmt/attributes.hpp"

namespace lemni::mgmt {

class SwitchAttributes {
 public:
  SwitchAttributes(RegisterBus& registers, unsigned ports);

  MadStatus switch_info(const Query& query);
  MadStatus linear_table(const Query& query);
  MadStatus multicast_table(const Query& query);
  MadStatus sl_to_vl(const Query& query);
  /// Of a port other than 0, as are these two for the switch's share of PortInfo.
  MadStatus p_key_table(const Query& query);
  void get(int port, std::span<std::uint8_t> info) const;
  void set(int port, std::span<const std::uint8_t> info);

  void note_link_change() { link_changed_ = true; }

 private:
  void write_life(int port);

  RegisterBus* registers_;
  unsigned ports_;
  unsigned lids_;
  unsigned multicast_lids_;
  unsigned p_keys_;
  unsigned life_time_ = 31;              // no limit
  std::vector<std::uint8_t> hoq_lives_;  ///< By port, as PortInfo has them.
  unsigned multicast_top_ = 0;
  bool link_changed_ = true;  // the links that came up at power-on
};

}  // namespace lemni::mgmt
