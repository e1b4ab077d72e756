// The queue pairs that wait for the link, and whose turn it is.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace lemni::transport {

/// They are served in the order in which they came. One that could not send on some SLs is not
/// asked again until another SL opens, so a full link costs nothing for each that waits.
class LinkTurns {
 public:
  /// One that waits already keeps its place, but may now want any SL.
  void join(std::uint32_t qp) {
    if (qp >= places_.size()) places_.resize(qp + 1);
    move(qp, 0, places_[qp].ticket != 0 ? places_[qp].ticket : ++last_ticket_);
  }
  void send_to_back(std::uint32_t qp) { move(qp, 0, ++last_ticket_); }
  void note_blocked(std::uint32_t qp, std::uint32_t open) {
    move(qp, places_[qp].useless | open, places_[qp].ticket);
  }
  void leave(std::uint32_t qp) {
    waiting_.erase(places_[qp]);
    places_[qp] = {};
  }

  /// The first that may be able to send on one of the `open` SLs.
  [[nodiscard]] std::optional<std::uint32_t> next(std::uint32_t open) const {
    const Place* first = nullptr;
    for (auto head = waiting_.begin(); head != waiting_.end();
         head = waiting_.upper_bound({head->useless, UINT64_MAX})) {
      if ((open & ~head->useless) != 0 && (first == nullptr || head->ticket < first->ticket)) {
        first = &*head;
      }
    }
    return first != nullptr ? std::optional(first->qp) : std::nullopt;
  }

 private:
  struct Place {
    std::uint32_t useless = 0;  ///< The SLs that were open while it was blocked.
    std::uint64_t ticket = 0;
    std::uint32_t qp = 0;
    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  void move(std::uint32_t qp, std::uint32_t useless, std::uint64_t ticket) {
    const Place to{useless, ticket, qp};
    if (places_[qp].ticket == 0) {
      waiting_.insert(to);
    } else if (places_[qp] != to) {
      auto node = waiting_.extract(places_[qp]);
      node.value() = to;
      waiting_.insert(std::move(node));
    }
    places_[qp] = to;
  }

  std::set<Place> waiting_;
  std::vector<Place> places_;  ///< By queue pair. Ticket 0 is none.
  std::uint64_t last_ticket_ = 0;
};

}  // namespace lemni::transport
