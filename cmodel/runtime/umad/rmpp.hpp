// The reliable multi-packet protocol, which carries a MAD of any length in segments.
// A whole message is its class's headers and then all the data, as Linux gives it to programs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lemni/mgmt/mad.hpp"

namespace lemni::umad::rmpp {

inline constexpr mgmt::MadField version{192, 8}, type{200, 8}, response_time{208, 5};
inline constexpr mgmt::MadField last{213, 1}, first{214, 1}, active{215, 1}, status{216, 8};
inline constexpr mgmt::MadField segment{224, 32}, payload_bytes{256, 32}, window{256, 32};
inline constexpr unsigned kData = 1, kAck = 2;

/// Vendor classes that carry their owner's OUI.
constexpr bool has_oui(unsigned mgmt_class) { return mgmt_class >= 0x30 && mgmt_class <= 0x4f; }
/// Whether the message's class has the protocol, and the message uses it.
bool is_active(std::span<const std::uint8_t> message);

class Sender {
 public:
  explicit Sender(std::span<const std::uint8_t> message);

  /// Gives the next segment, if the window has room for one.
  bool next(std::span<const std::uint8_t> message, mgmt::Mad& mad);
  /// False if the acknowledgement makes no sense, which ends the transfer.
  bool acknowledge(const mgmt::Mad& ack);
  /// Goes back to the first segment that was not acknowledged.
  void rewind() { sent_ = acknowledged_; }
  [[nodiscard]] std::uint32_t acknowledged() const { return acknowledged_; }
  [[nodiscard]] bool done() const { return acknowledged_ == segments_; }

 private:
  std::uint32_t segments_;
  std::uint32_t sent_ = 0;
  std::uint32_t acknowledged_ = 0;
  std::uint32_t window_ = 1;
};

class Receiver {
 public:
  static constexpr std::uint32_t kWindow = 32;

  struct Outcome {
    bool acknowledge = false;
    bool finished = false;  ///< By this segment.
  };

  /// Segments count only in order; the sender repeats the others.
  Outcome take(const mgmt::Mad& mad);
  [[nodiscard]] mgmt::Mad acknowledgement(const mgmt::Mad& mad) const;
  [[nodiscard]] std::size_t bytes() const { return message_.size(); }
  std::vector<std::uint8_t> release() { return std::move(message_); }

 private:
  std::vector<std::uint8_t> message_;
  std::uint32_t received_ = 0;
  std::uint32_t window_ = 1;
  bool finished_ = false;
};

}  // namespace lemni::umad::rmpp
