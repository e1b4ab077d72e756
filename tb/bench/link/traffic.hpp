// The packets that a co-simulation sends.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "lemni/common/random.hpp"
#include "lemni/link/types.hpp"
#include "tb/bench/link/packet_stream.hpp"

namespace lemni::cosim {

/// One bit for each VL, VL15 included.
using VlMask = std::uint16_t;

/// What one end sends. Each packet is as it should arrive, with its VL and its CRCs.
class Traffic {
 public:
  virtual ~Traffic() = default;
  [[nodiscard]] virtual std::uint64_t remaining() const = 0;
  /// The next packet, if there is one for a VL that has room.
  virtual std::optional<PacketBytes> next(VlMask room) = 0;
};

class RandomTraffic final : public Traffic {
 public:
  struct Mix {
    int vls;
    link::Lid dlid;
    /// With a payload size, all packets are RC SENDs of that size. Without, they are of many
    /// opcodes, local, global and raw, on VL15 too, with as many short payloads as long ones.
    std::optional<int> payload;
  };

  RandomTraffic(const Mix& mix, std::uint64_t packets, std::uint64_t seed)
      : mix_(mix), remaining_(packets), random_(seed) {}

  [[nodiscard]] std::uint64_t remaining() const override { return remaining_; }
  std::optional<PacketBytes> next(VlMask room) override;

 private:
  int random_size();

  Mix mix_;
  std::uint64_t remaining_;
  Random random_;
};

/// Packets in a fixed order.
class ReplayTraffic final : public Traffic {
 public:
  explicit ReplayTraffic(std::deque<PacketBytes> packets) : packets_(std::move(packets)) {}

  [[nodiscard]] std::uint64_t remaining() const override { return packets_.size(); }
  std::optional<PacketBytes> next(VlMask room) override;

 private:
  std::deque<PacketBytes> packets_;
};

struct Replay {
  std::array<std::deque<PacketBytes>, 2> packets;  ///< By the end that sends them.
  int vls = 1;                                     ///< Data VLs that they need.
  std::uint64_t skipped = 0;                       ///< Cut by the snap length, or malformed.
  std::uint64_t bad_crcs = 0;                      ///< Captured with a wrong CRC, so not sent.
};

/// Throws InputError if the capture cannot be read or holds nothing to send.
Replay load_replay(const std::string& path);

}  // namespace lemni::cosim
