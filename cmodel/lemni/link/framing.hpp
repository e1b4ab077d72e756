// How packets become the frame blocks of phy/frame.hpp.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "lemni/link/packet.hpp"
#include "lemni/phy/frame.hpp"

namespace lemni::link {

/// A run of blocks for the line.
struct Frames {
  std::vector<phy::Kind> kinds;
  std::vector<std::uint64_t> data;

  [[nodiscard]] std::size_t size() const { return kinds.size(); }
  void clear() {
    kinds.clear();
    data.clear();
  }

  void add_idles(std::size_t count) { add(count, phy::Kind::idle, {}); }
  void add_flow_control(const FlowControl& fields) {
    add(1, phy::Kind::link, build_flow_control(fields));
  }
  /// The packet is whole, LRH to VCRC.
  void add_packet(std::span<const std::uint8_t> packet) {
    const std::size_t start = size();
    add(packet.size() / 8 + 1, phy::Kind::data, packet);
    kinds[start] = phy::Kind::start;
    kinds.back() = packet.size() % 8 == 2 ? phy::Kind::end4 : phy::Kind::end8;
  }

 private:
  /// The bytes follow the place of the start delimiter.
  void add(std::size_t blocks, phy::Kind kind, std::span<const std::uint8_t> bytes) {
    const std::size_t start = size();
    kinds.resize(start + blocks, kind);
    data.resize(start + blocks);
    if (bytes.empty()) return;
    std::memcpy(reinterpret_cast<std::uint8_t*>(&data[start]) + 1, bytes.data(), bytes.size());
  }
};

}  // namespace lemni::link
