#include "lemni/mgmt/traps.hpp"

#include <algorithm>

namespace lemni::mgmt {
namespace {

/// Urgent, security or informational.
unsigned notice_type(Trap trap) {
  if (trap == Trap::link_change) return 1;
  return trap == Trap::bad_m_key ? 2 : 4;
}

}  // namespace

void Traps::raise(Trap trap, Attribute notice, NodeType producer, int port, const EndPort& end) {
  if (end[port_info::sm_lid] == 0) return;
  notice::generic.put(notice, 1);
  notice::type.put(notice, notice_type(trap));
  notice::producer.put(notice, static_cast<unsigned>(producer));
  notice::number.put(notice, static_cast<unsigned>(trap));
  notice::issuer.put(notice, end.lid().value);
  for (Pending& each : pending_) {
    if (each.trap != trap || each.port != port) continue;
    each.notice = notice;
    each.raised_again = true;
    each.sends = 0;
    return;
  }
  pending_.push_back({trap, port, notice, ++last_tid_});
}

bool Traps::repress(std::uint64_t tid) {
  const auto found = std::ranges::find(pending_, tid, &Pending::tid);
  if (found == pending_.end()) return false;
  if (found->raised_again) {
    *found = {found->trap, found->port, found->notice, ++last_tid_};
  } else {
    pending_.erase(found);
  }
  return true;
}

std::optional<Traps::Due> Traps::take(std::uint64_t now_ns,
                                      const std::function<std::uint64_t(int)>& interval_ns) {
  std::erase_if(pending_, [&](const Pending& each) {
    return each.sends >= kMostSends && each.next_ns <= now_ns;
  });
  for (Pending& each : pending_) {
    if (each.next_ns > now_ns) continue;
    each.next_ns = now_ns + interval_ns(each.port);
    each.raised_again = false;
    ++each.sends;
    Due due{each.port, {}};
    mad::base_version.put(due.mad, 1);
    mad::mgmt_class.put(due.mad, mad::kSubnetClass);
    mad::class_version.put(due.mad, 1);
    mad::method.put(due.mad, mad::kTrap);
    mad::tid.put(due.mad, each.tid);
    mad::attribute.put(due.mad, static_cast<unsigned>(SubnetAttribute::notice));
    std::ranges::copy(each.notice, due.mad.begin() + mad::kDataOffset);
    return due;
  }
  return std::nullopt;
}

}  // namespace lemni::mgmt
