// The packets that vectors are made of.
#pragma once

#include <functional>
#include <vector>

#include "lemni/link/slots.hpp"
#include "lemni/phy/frame.hpp"
#include "tb/bench/link/packet_stream.hpp"
#include "tb/tools/vectors/script.hpp"

namespace lemni::vectors {

using Packets = std::vector<cosim::PacketBytes>;

/// Starts each section and sends its packets: the corner cases, then random ones that take about
/// the script's random cycles on a datapath of `bytes`.
void send_all_packets(Script& script, int bytes, const std::function<void(const Packets&)>& send);

std::vector<link::SlotWord> slot_words(const Packets& packets, int bytes, cosim::Packing packing);
std::vector<phy::FrameWord> frame_words(const Packets& packets, int bytes);

}  // namespace lemni::vectors
