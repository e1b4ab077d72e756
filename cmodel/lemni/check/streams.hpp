// What the monitor remembers of each queue pair. A packet names only the queue pair that it goes
// to, so a connection is two streams, and which two has to be worked out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "lemni/check/reporter.hpp"
#include "lemni/link/headers.hpp"

namespace lemni::check {

/// A PSN further than this from the last one belongs to another connection.
inline constexpr int kPsnWindow = 1 << 16;

struct Requests {
  bool seen = false;
  bool returned_to_first = false;  ///< A retransmission, or a new connection with the same PSN.
  link::Psn first, highest;        ///< `highest` is one past the furthest.
  link::Psn next;                  ///< What a responder that got all we saw would expect.
  int slack = 0;                   ///< PSNs beyond `next` that a READ of unknown MTU may hold.
  std::uint32_t messages = 0;      ///< Complete before `next`.
  std::uint32_t count_epoch = 0;   ///< Changes when a message may have gone uncounted.
  std::uint32_t epochs = 0;        ///< How many there have been.
  std::uint64_t unfollowed = 0;    ///< The monitor's count of such packets when `next` last moved.
  /// The oldest READ that was counted without the MTU, from which the count can be made again.
  struct OpenRead {
    link::Psn psn;
    std::uint64_t unfollowed;
  };
  std::optional<OpenRead> open_read;

  /// The packet before this one on the wire.
  link::Psn previous;
  int previous_span = 0, previous_slack = 0;
  std::uint8_t previous_opcode = 0;
  std::uint64_t previous_ns = 0;
  std::uint64_t previous_missed = 0;        ///< The monitor's count of packets too short to follow.
  std::optional<link::Reth> previous_read;  ///< Empty if the snap length cut it.
  std::optional<std::uint32_t> write_left;
};

struct Responses {
  std::uint64_t count = 0;
  link::Psn previous;
  std::uint8_t previous_opcode = 0;
  struct Ack {
    link::Psn psn;
    std::uint32_t msn;
  };
  std::optional<Ack> previous_ack;
  std::optional<link::Psn> furthest_ack;

  struct Nak {
    link::Psn psn;
    bool rnr;
    std::uint64_t number, unfollowed;
  };
  std::optional<Nak> unanswered_nak;

  int matched = 0;       ///< Responses that fitted the peer's requests.
  int matched_acks = 0;  ///< Of those, ACKs that made progress.
  struct Anchor {
    std::uint32_t count_epoch, msn_less_messages;
  };
  std::optional<Anchor> anchor;
  std::vector<Finding> misfits;  ///< Held back until the peer is trusted.
};

/// A packet that passed before the MTU was known, and breaks a rule if that is less than it needs.
struct MtuDoubt {
  std::uint64_t number;
  link::Psn psn;
  std::uint32_t needs;
  std::uint32_t read_length = 0;  ///< Of the READ whose PSN it may have taken; else 0.
  link::Psn read_psn{};
};

struct Stream {
  std::uint64_t key = 0;
  std::uint32_t life = 0;      ///< Unique to this connection.
  std::uint32_t mtu = 0;       ///< 0 until a First or Middle packet shows it.
  bool judged_by_mtu = false;  ///< `doubts` have been.
  std::array<std::uint8_t, 8> doubts_of_kind{};
  std::vector<MtuDoubt> doubts;
  std::uint8_t service = 0;
  std::uint32_t token = 0;  ///< Of a DC connection.
  Stream* peer = nullptr;
  bool declared = false;  ///< The peer is known, not inferred, and we saw the start.
  Requests requests;
  Responses responses;

  [[nodiscard]] std::uint32_t qp() const { return key & 0xffffff; }
  /// Both ends of a connection have the same one.
  [[nodiscard]] std::uint32_t path_mtu() const {
    return mtu == 0 && peer != nullptr ? peer->mtu : mtu;
  }
};

struct PastRequest {
  std::uint32_t life = 0;
  link::Psn psn;
  std::uint8_t opcode = 0;
  bool counted = false;
  std::optional<std::uint32_t> length;  ///< Of the payload, or of a READ.
  std::uint32_t messages = 0, count_epoch = 0;
};

class Streams {
 public:
  /// At one more, find() and connect() throw InputError.
  static constexpr std::size_t kMost = 1 << 20;

  Stream& find(link::Lid from, Endpoint to, unsigned direction, Summary& summary);
  void connect(Endpoint a, Endpoint b, unsigned direction, Summary& summary);
  /// Forgets the stream's past and its peer.
  void restart(Stream& stream);

  /// Gives `responder` the one stream whose requests hold `psn`, if there is exactly one.
  void find_peer(Stream& responder, link::Psn psn);
  /// Whether some other stream has PSNs so near that the peer may be the wrong one.
  [[nodiscard]] bool has_rival(const Stream& responder, const Stream& peer, link::Psn psn);
  static void part(Stream& stream);

  /// Recent requests share one table, so an old one may be gone.
  PastRequest& slot(const Stream& stream, link::Psn psn) {
    return history_[(static_cast<std::uint32_t>(stream.key * 0x9e3779b97f4a7c15 >> 32) +
                     psn.value) %
                    kHistory];
  }
  PastRequest* recall(const Stream& stream, link::Psn psn) {
    PastRequest& past = slot(stream, psn);
    return past.life == stream.life && past.psn == psn ? &past : nullptr;
  }

 private:
  static constexpr std::size_t kHistory = 1 << 16;

  std::unordered_map<std::uint64_t, Stream> streams_;
  std::unordered_map<std::uint64_t, std::vector<Stream*>> by_ports_;
  std::vector<PastRequest> history_ = std::vector<PastRequest>(kHistory);
  std::uint32_t lives_ = 0;
};

}  // namespace lemni::check
