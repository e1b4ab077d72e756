// Gives the protocol checker the RoCE frames of a capture, as the packets that they stand for.
#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "cmodel/runtime/capture/record.hpp"
#include "lemni/check/monitor.hpp"
#include "lemni/roce/frame.hpp"

namespace lemni::decode {

class RoceCheck {
 public:
  /// False if the frame is not RoCE. Throws InputError once every unicast LID names an address.
  bool frame(const capture::Record& record, const check::Sighting& sighting,
             check::Monitor& monitor);

 private:
  link::Lid lid_of(const roce::Frame& frame, const roce::Ip& ip);

  std::map<std::pair<std::uint16_t, roce::Ip>, link::Lid> lids_;  // by VLAN and address
  roce::Bytes packet_;
};

}  // namespace lemni::decode
