#include "cmodel/runtime/umad/rmpp.hpp"

#include <algorithm>

namespace lemni::umad::rmpp {
namespace {

namespace mad = mgmt::mad;

/// The payload that the protocol counts starts here, and so includes each segment's class header.
constexpr std::size_t kPayloadOffset = 36;
constexpr std::size_t kPayloadBytes = mgmt::kMadBytes - kPayloadOffset;
constexpr unsigned kNoResponseTime = 0x1f;

/// Where the data starts, or 0 for a class without the protocol.
std::size_t data_offset(std::span<const std::uint8_t> message) {
  const unsigned mgmt_class = mad::mgmt_class.of(message);
  if (mgmt_class == mad::kAdministrationClass) return 56;
  if (has_oui(mgmt_class)) return 40;
  return mgmt_class == 0x06 || mgmt_class == 0x10 || mgmt_class == 0x12 ? 64 : 0;  // of devices
}

}  // namespace

bool is_active(std::span<const std::uint8_t> message) {
  const std::size_t offset = data_offset(message);
  return offset != 0 && message.size() >= offset && active.of(message) != 0;
}

Sender::Sender(std::span<const std::uint8_t> message) {
  const std::size_t offset = data_offset(message);
  const std::size_t room = mgmt::kMadBytes - offset;
  segments_ = std::max<std::size_t>(1, (message.size() - offset + room - 1) / room);
}

bool Sender::next(std::span<const std::uint8_t> message, mgmt::Mad& mad) {
  if (sent_ >= std::min(window_, segments_)) return false;
  const std::size_t offset = data_offset(message);
  const std::size_t room = mgmt::kMadBytes - offset;
  const auto rest = message.subspan(offset + sent_ * room);
  const std::size_t pad = offset + segments_ * room - message.size();
  ++sent_;

  mad = {};
  std::ranges::copy(message.first(offset), mad.begin());
  std::ranges::copy(rest.first(std::min(room, rest.size())), mad.begin() + offset);
  version.put(mad, 1);
  type.put(mad, kData);
  response_time.put(mad, kNoResponseTime);
  status.put(mad, 0);
  first.put(mad, sent_ == 1);
  last.put(mad, sent_ == segments_);
  segment.put(mad, sent_);
  const std::size_t counted = sent_ == segments_ ? 1 : sent_ == 1 ? segments_ : 0;
  payload_bytes.put(mad, counted == 0 ? 0 : counted * kPayloadBytes - pad);
  return true;
}

bool Sender::acknowledge(const mgmt::Mad& ack) {
  const std::uint32_t upto = segment.of(ack);
  if (status.of(ack) != 0 || window.of(ack) < upto || upto > std::min(segments_, window_)) {
    return false;
  }
  acknowledged_ = std::max(acknowledged_, upto);
  sent_ = std::max(sent_, acknowledged_);
  window_ = std::max<std::uint32_t>(window_, window.of(ack));
  return true;
}

Receiver::Outcome Receiver::take(const mgmt::Mad& mad) {
  const std::uint32_t number = segment.of(mad);
  if ((number == 1) != (first.of(mad) != 0)) return {};
  if (finished_ || number <= received_) return {.acknowledge = received_ != 0};
  if (number != received_ + 1) return {};

  received_ = number;
  finished_ = last.of(mad) != 0;
  const std::size_t offset = data_offset(mad);
  const std::size_t counted = kPayloadOffset + payload_bytes.of(mad);
  const std::size_t end =
      finished_ && counted >= offset ? std::min(counted, mad.size()) : mad.size();
  message_.insert(message_.end(), mad.begin() + (number == 1 ? 0 : offset), mad.begin() + end);
  const bool window_full = received_ == window_;
  if (window_full && !finished_) window_ += kWindow;
  return {.acknowledge = window_full || finished_, .finished = finished_};
}

mgmt::Mad Receiver::acknowledgement(const mgmt::Mad& mad) const {
  mgmt::Mad ack{};
  std::copy_n(mad.begin(), data_offset(mad), ack.begin());
  mad::method.put(ack, mad::method.of(mad) ^ mad::kResponseBit);
  type.put(ack, kAck);
  first.put(ack, 0);
  last.put(ack, 0);
  segment.put(ack, received_);
  window.put(ack, window_);
  return ack;
}

}  // namespace lemni::umad::rmpp
