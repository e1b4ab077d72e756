// Gives the protocol checker the RoCE frames of a capture, as the packets that they stand for.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "cmodel/runtime/capture/unwrap.hpp"
#include "lemni/check/monitor.hpp"
#include "lemni/roce/frame.hpp"

namespace lemni::decode {

class RoceCheck {
 public:
  /// Takes a frame that is RoCE. Throws InputError once every unicast LID names an address.
  void frame(const capture::Unwrapped& found, const check::Sighting& sighting,
             check::Monitor& monitor);

 private:
  std::uint32_t network_of(const capture::Unwrapped& found);
  link::Lid lid_of(std::uint32_t network, const roce::Ip& ip);
  /// A cooked capture that names no interfaces has a frame once for each device that it passed.
  bool is_second_sighting(const capture::Unwrapped& found, std::uint64_t time_ns);

  /// The same address under other tags or in another tunnel is another port, or a second copy.
  std::map<std::vector<std::uint32_t>, std::uint32_t> networks_;
  std::vector<std::uint32_t> ids_;
  std::map<std::pair<std::uint32_t, roce::Ip>, link::Lid> lids_;  // by network and address
  roce::Bytes packet_, last_packet_;
  std::uint64_t last_time_ns_ = 0;
};

}  // namespace lemni::decode
