// The MADs of connection management, and the subnet administrator's records that it needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "lemni/mgmt/mad.hpp"

namespace lemni::rdmacm {

using mgmt::MadField;

/// A run of whole bytes.
struct ByteField {
  std::size_t offset;
  std::size_t bytes;

  [[nodiscard]] std::span<const std::uint8_t> of(std::span<const std::uint8_t> in) const {
    return in.subspan(offset, bytes);
  }
  [[nodiscard]] link::Gid gid(std::span<const std::uint8_t> in) const {
    link::Gid gid;
    std::ranges::copy(of(in), gid.begin());
    return gid;
  }
  void put(std::span<std::uint8_t> into, std::span<const std::uint8_t> value) const {
    std::copy_n(value.begin(), std::min(value.size(), bytes),
                into.begin() + static_cast<std::ptrdiff_t>(offset));
  }
};

inline mgmt::Mad new_mad(unsigned mgmt_class, unsigned version, unsigned method, unsigned attribute,
                         std::uint64_t tid) {
  mgmt::Mad mad{};
  mgmt::mad::base_version.put(mad, 1);
  mgmt::mad::mgmt_class.put(mad, mgmt_class);
  mgmt::mad::class_version.put(mad, version);
  mgmt::mad::method.put(mad, method);
  mgmt::mad::attribute.put(mad, attribute);
  mgmt::mad::tid.put(mad, tid);
  return mad;
}

namespace cm {

inline constexpr unsigned kClass = 0x07, kVersion = 2, kSend = 0x03;
enum class Message : std::uint8_t {
  req = 0x10,
  mra,
  rej,
  rep,
  rtu,
  dreq,
  drep,
  sidr_req,
  sidr_rep
};

/// Placed as in the standard's tables: by byte and bit, after the MAD's header.
constexpr MadField at(unsigned byte, unsigned bit, unsigned bits) {
  return {8 * (24 + byte) + bit, bits};
}
constexpr ByteField bytes_at(std::size_t byte, std::size_t bytes) { return {24 + byte, bytes}; }

/// The sender's and the receiver's, in all but the SIDR messages; those have only the first.
inline constexpr MadField local_id = at(0, 0, 32), remote_id = at(4, 0, 32);

/// Where REQ and REP each tell of their sender's queue pair.
struct TermFields {
  MadField guid, qp, psn, responder_resources, initiator_depth, flow_control, rnr_retry, srq;
  ByteField private_data;
};
inline constexpr TermFields req_terms{at(16, 0, 64), at(32, 0, 24), at(44, 0, 24),
                                      at(35, 0, 8),  at(39, 0, 8),  at(43, 7, 1),
                                      at(50, 5, 3),  at(51, 4, 1),  bytes_at(140, 92)};
inline constexpr TermFields rep_terms{at(28, 0, 64), at(12, 0, 24), at(20, 0, 24),
                                      at(24, 0, 8),  at(25, 0, 8),  at(26, 7, 1),
                                      at(27, 0, 3),  at(27, 3, 1),  bytes_at(36, 196)};

namespace req {
inline constexpr MadField service = at(8, 0, 64), remote_timeout = at(43, 0, 5),
                          transport = at(43, 5, 2);
inline constexpr MadField local_timeout = at(47, 0, 5), retry_count = at(47, 5, 3),
                          p_key = at(48, 0, 16);
inline constexpr MadField mtu = at(50, 0, 4), retries = at(51, 0, 4),
                          extended_transport = at(51, 5, 3);
inline constexpr MadField local_lid = at(52, 0, 16), remote_lid = at(54, 0, 16);
inline constexpr ByteField local_gid = bytes_at(56, 16), remote_gid = bytes_at(72, 16);
inline constexpr MadField flow_label = at(88, 0, 20), rate = at(91, 2, 6),
                          traffic_class = at(92, 0, 8);
inline constexpr MadField hop_limit = at(93, 0, 8), sl = at(94, 0, 4), subnet_local = at(94, 4, 1);
inline constexpr MadField ack_timeout = at(95, 0, 5);
}  // namespace req
namespace mra {
inline constexpr MadField message = at(8, 0, 2), timeout = at(9, 0, 5);
}
namespace rej {
inline constexpr MadField message = at(8, 0, 2), reason = at(10, 0, 16);
inline constexpr ByteField private_data = bytes_at(84, 148);
inline constexpr int kNoResources = 3, kTimeout = 4, kInvalidId = 6, kInvalidService = 8,
                     kConsumer = 28;
}  // namespace rej
namespace dreq {
inline constexpr MadField remote_qp = at(8, 0, 24);
}
namespace sidr_req {
inline constexpr MadField p_key = at(4, 0, 16), service = at(8, 0, 64);
inline constexpr ByteField private_data = bytes_at(16, 216);
}  // namespace sidr_req
namespace sidr_rep {
inline constexpr MadField status = at(4, 0, 8), qp = at(8, 0, 24), service = at(12, 0, 64),
                          q_key = at(20, 0, 32);
inline constexpr ByteField private_data = bytes_at(96, 136);
inline constexpr int kUnsupported = 1, kRejected = 2;
}  // namespace sidr_rep

}  // namespace cm

/// What starts the private data of a request that is addressed by IP.
namespace ip_header {
inline constexpr std::size_t kBytes = 36;
inline constexpr MadField version{0, 8}, ip_version{8, 4}, port{16, 16};
inline constexpr ByteField source{4, 16}, destination{20, 16};
}  // namespace ip_header

namespace sa {

inline constexpr unsigned kVersion = 2, kDelete = 0x15;
inline constexpr MadField components{384, 64};
inline constexpr std::size_t kRecordOffset = 56;

namespace path {
inline constexpr unsigned kAttribute = 0x35;
inline constexpr ByteField dgid{8, 16}, sgid{24, 16};
inline constexpr MadField service{0, 64}, dlid{320, 16}, slid{336, 16}, flow_label{356, 20},
    hop_limit{376, 8};
inline constexpr MadField traffic_class{384, 8}, reversible{392, 1}, count{393, 7}, p_key{400, 16};
inline constexpr MadField qos_class{416, 12}, sl{428, 4}, mtu{434, 6}, rate{442, 6}, life{450, 6};
/// Service, both GIDs, reversible, count, P_Key and QoS class.
inline constexpr std::uint64_t kAsked = 0xf | 0xf << 11;
}  // namespace path

namespace member {
inline constexpr unsigned kAttribute = 0x38;
inline constexpr ByteField mgid{0, 16}, port_gid{16, 16};
inline constexpr MadField q_key{256, 32}, mlid{288, 16}, traffic_class{312, 8}, p_key{320, 16},
    rate{338, 6};
inline constexpr MadField sl{352, 4}, flow_label{356, 20}, hop_limit{376, 8}, join_state{388, 4};
/// Both GIDs and the join state; and what it takes to make a group: Q_Key, traffic class, P_Key, SL
/// and flow label.
inline constexpr std::uint64_t kLeaving = 0x3 | 1 << 16;
inline constexpr std::uint64_t kJoining = kLeaving | 1 << 2 | 1 << 6 | 1 << 7 | 1 << 12 | 1 << 13;
}  // namespace member

}  // namespace sa
}  // namespace lemni::rdmacm
