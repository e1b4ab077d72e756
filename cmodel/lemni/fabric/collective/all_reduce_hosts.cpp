// Both algorithms work a packet at a time, so a step never waits for the whole of the one before.
// They recover from loss as the hosts of a tree do: by host::SendWindow, each packet alone.
#include "lemni/fabric/collective/all_reduce_hosts.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <map>
#include <set>

#include "lemni/host/send_window.hpp"
#include "lemni/link/packet.hpp"
#include "lemni/switch/combine.hpp"

namespace lemni::fabric {
namespace {

/// It leads the payload of each datagram between two hosts.
struct Envelope {
  std::uint32_t serial = 0;
  std::uint32_t offset = 0;
  std::uint32_t step = 0;
  std::uint16_t from = 0;
  std::uint16_t acknowledges = 0;
};

/// Reliable datagrams between hosts, in any order.
class Messenger : public Participant {
 public:
  Messenger(const Company& company, int rank) : company_(company), rank_(rank) {}

  [[nodiscard]] bool has_result() const final { return unfinished_ == 0; }
  [[nodiscard]] std::uint64_t resent() const final { return resent_; }

  [[nodiscard]] std::optional<Time> deadline() const final {
    std::optional<Time> first;
    for (const auto& [rank, peer] : peers_) {
      if (const auto due = peer.window.deadline()) first = std::min(*due, first.value_or(kForever));
    }
    return first;
  }

  std::optional<Bytes> next_packet(Time now) final {
    if (!acknowledgements_.empty()) return datagram(take_first(acknowledgements_));
    for (auto& [rank, peer] : peers_) {
      if (const auto again = peer.window.resend(now)) {
        ++resent_;
        return datagram(peer.unanswered.at(again->serial));
      }
    }
    if (letters_.empty() || !peer(letters_.front().to).window.has_room()) return {};
    Peer& to = peer(letters_.front().to);
    const std::uint32_t serial = to.window.send_new(now).serial;
    Letter& letter = to.unanswered[serial] = take_first(letters_);
    letter.envelope.serial = serial;
    return datagram(letter);
  }

  void receive(std::span<const std::uint8_t> packet, Time now) final {
    const link::Packet parsed = link::parse(packet);
    Envelope envelope;
    if (parsed.headers.bth.dest_qp != kQp || parsed.payload.size() < sizeof envelope) return;
    std::memcpy(&envelope, parsed.payload.data(), sizeof envelope);
    Peer& from = peer(envelope.from);
    if (envelope.acknowledges != 0) {
      if (from.window.answer(envelope.serial, now)) from.unanswered.erase(envelope.serial);
      return;
    }
    acknowledgements_.push_back({envelope.from, {.serial = envelope.serial, .acknowledges = 1}});
    if (envelope.serial < from.expected || !from.early.insert(envelope.serial).second) return;
    while (from.early.erase(from.expected) != 0) ++from.expected;
    take(envelope.step, envelope.offset, parsed.payload.subspan(sizeof envelope));
  }

 protected:
  /// Called once for each piece that a peer posted.
  virtual void take(int step, std::size_t offset, std::span<const std::uint8_t> piece) = 0;

  void post(int to, int step, std::span<const std::uint8_t> piece) {
    const Envelope envelope{.offset = static_cast<std::uint32_t>(piece.data() - data_.data()),
                            .step = static_cast<std::uint32_t>(step)};
    letters_.push_back({to, envelope, {piece.begin(), piece.end()}});
  }
  void combine_into(std::span<std::uint8_t> mine, std::span<const std::uint8_t> theirs) const {
    switching::combine(company_.job.operation, company_.job.element, mine, theirs);
  }
  /// Even an empty part has one piece.
  [[nodiscard]] std::vector<std::span<std::uint8_t>> pieces_of(std::span<std::uint8_t> part) const {
    std::vector<std::span<std::uint8_t>> pieces;
    do {
      pieces.push_back(part.first(std::min(part.size(), piece_bytes())));
      part = part.subspan(pieces.back().size());
    } while (!part.empty());
    return pieces;
  }
  [[nodiscard]] std::size_t piece_bytes() const {
    return company_.workload.payload - sizeof(Envelope);
  }
  [[nodiscard]] int hosts() const { return static_cast<int>(company_.lids.size()); }

  Company company_;
  int rank_;
  std::span<std::uint8_t> data_;
  std::size_t unfinished_ = 0;  ///< Pieces.

 private:
  static constexpr std::uint32_t kQp = 2;
  /// Far more than a round trip holds, since a host has no slots to run out of.
  static constexpr int kWindow = 1024;

  struct Letter {
    int to = 0;
    Envelope envelope;
    Bytes piece = {};
  };
  struct Peer {
    host::SendWindow window;
    std::map<std::uint32_t, Letter> unanswered = {};
    std::uint32_t expected = 0;
    std::set<std::uint32_t> early = {};
  };

  static Letter take_first(std::deque<Letter>& letters) {
    Letter first = std::move(letters.front());
    letters.pop_front();
    return first;
  }

  Peer& peer(int rank) {
    if (const auto known = peers_.find(rank); known != peers_.end()) return known->second;
    const host::SendWindow window({kWindow, company_.job.timeout, company_.job.retries});
    return peers_.emplace(rank, Peer{window}).first->second;
  }

  [[nodiscard]] Bytes datagram(const Letter& letter) const {
    const auto& sl = company_.workload.sl;
    link::Headers headers;
    headers.lrh = {.sl = static_cast<std::uint8_t>(sl ? sl(rank_, letter.to) : 0),
                   .dlid = company_.lids[letter.to],
                   .slid = company_.lids[rank_]};
    headers.bth = {.opcode = make_opcode(link::Service::ud, link::Operation::send_only),
                   .p_key = 0xffff,
                   .dest_qp = kQp};
    headers.deth.src_qp = kQp;
    Envelope envelope = letter.envelope;
    envelope.from = rank_;
    Bytes payload(sizeof envelope + letter.piece.size());
    std::memcpy(payload.data(), &envelope, sizeof envelope);
    std::ranges::copy(letter.piece, payload.begin() + sizeof envelope);
    return link::build(headers, payload);
  }

  std::map<int, Peer> peers_;
  std::deque<Letter> letters_;
  std::deque<Letter> acknowledgements_;
  std::uint64_t resent_ = 0;
};

/// In step n, hosts whose ranks differ in bit n exchange all that they have.
class Doubling final : public Messenger {
 public:
  using Messenger::Messenger;

  void start(std::span<std::uint8_t> data) override {
    data_ = data;
    for (const auto piece : pieces_of(data)) post(rank_ ^ 1, 0, piece);
    unfinished_ = pieces_of(data).size();
    steps_.assign(unfinished_, 0);
  }

 private:
  void take(int step, std::size_t offset, std::span<const std::uint8_t> piece) override {
    waiting_[{offset, step}].assign(piece.begin(), piece.end());
    const auto mine = data_.subspan(offset, piece.size());
    int& next = steps_[offset / piece_bytes()];
    while (const auto theirs = waiting_.extract({offset, next})) {
      combine_into(mine, theirs.mapped());
      if (1 << ++next == hosts()) {
        --unfinished_;
      } else {
        post(rank_ ^ 1 << next, next, mine);
      }
    }
  }

  std::vector<int> steps_;                                ///< That each piece has finished.
  std::map<std::pair<std::size_t, int>, Bytes> waiting_;  ///< By offset and step.
};

/// Each segment goes round once to be combined, and once more to be handed out.
class Ring final : public Messenger {
 public:
  using Messenger::Messenger;

  void start(std::span<std::uint8_t> data) override {
    data_ = data;
    unfinished_ = 0;
    for (int first = 0; first < hosts(); ++first) {
      const auto segment = ring_segment(data, company_.job.element, first, hosts());
      if (segment.empty() && first != 0) break;
      for (const auto piece : pieces_of(segment)) {
        ++unfinished_;
        if (first == rank_) post((rank_ + 1) % hosts(), 0, piece);
      }
    }
  }

 private:
  void take(int step, std::size_t offset, std::span<const std::uint8_t> piece) override {
    const auto mine = data_.subspan(offset, piece.size());
    if (step < hosts() - 1) {
      combine_into(mine, piece);
    } else {
      std::ranges::copy(piece, mine.begin());
    }
    if (step >= hosts() - 2) --unfinished_;
    if (step < 2 * hosts() - 3) post((rank_ + 1) % hosts(), step + 1, mine);
  }
};

}  // namespace

std::unique_ptr<Participant> doubling_participant(const Company& company, int rank) {
  return std::make_unique<Doubling>(company, rank);
}

std::unique_ptr<Participant> ring_participant(const Company& company, int rank) {
  return std::make_unique<Ring>(company, rank);
}

std::span<std::uint8_t> ring_segment(std::span<std::uint8_t> data, link::Element element, int rank,
                                     int hosts) {
  const std::size_t size = element_bytes(element);
  const std::size_t each = (data.size() / size + hosts - 1) / hosts * size;
  const auto rest = data.subspan(std::min(data.size(), rank * each));
  return rest.first(std::min(rest.size(), each));
}

}  // namespace lemni::fabric
