// What the protocol checker can say about traffic.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace lemni::check {

/// The rules that traffic can break, then the kinds of legal trouble.
enum class Topic : std::uint8_t {
  icrc,
  vcrc,
  lpcrc,
  packet_length,
  version,
  address,
  management_lane,
  multicast,
  opcode,
  payload_length,
  message_length,
  opcode_order,
  psn_reused,
  syndrome,
  ack_of_unsent,
  wrong_response,
  nak_repeated,
  msn,
  flow_control_fields,
  blocks_sent,
  credits_overspent,

  psn_gap,
  retransmission,
  sequence_nak,
  rnr_nak,
  error_nak,
  new_connection,
  lost_on_link,
  out_of_credit,
};
inline constexpr int kTopics = static_cast<int>(Topic::out_of_credit) + 1;

constexpr bool is_rule(Topic topic) { return topic < Topic::psn_gap; }
std::string_view name(Topic topic);

struct Finding {
  Topic topic{};
  std::uint64_t packet = 0;  ///< Sighting::number
  std::string reason;
};

struct Summary {
  std::uint64_t packets = 0;
  std::uint64_t flow_control = 0;
  std::uint64_t too_short = 0;    ///< Of those two, cut by a snap length before any rule applies.
  std::uint64_t queue_pairs = 0;  ///< Destinations of RC, UC and XRC packets.
  std::uint64_t paired = 0;       ///< Responses that were checked against their requests.
  std::uint64_t unpaired = 0;     ///< Responses whose requests were not found.
  std::uint64_t resent_packets = 0;
  std::uint64_t rnr_wait_ns = 0;  ///< As the RNR NAKs asked.
  std::uint64_t out_of_credit_ns = 0;
  std::array<std::uint64_t, kTopics> findings{};

  [[nodiscard]] std::uint64_t count(Topic topic) const { return findings[static_cast<int>(topic)]; }
  [[nodiscard]] std::uint64_t checked() const { return packets + flow_control - too_short; }
  [[nodiscard]] std::uint64_t broken_rules() const;
};

/// Where and when a packet passed the tap.
struct Sighting {
  std::uint64_t number = 0;
  std::uint64_t time_ns = 0;
  unsigned direction = 0;  ///< 0 and 1 are the two ways of one link, 2 and 3 those of another.
};

}  // namespace lemni::check
