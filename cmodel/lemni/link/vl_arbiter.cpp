#include "lemni/link/vl_arbiter.hpp"

#include <algorithm>
#include <bit>

namespace lemni::link {

ArbitrationTable equal_shares(int vls) {
  ArbitrationTable table{};
  for (int vl = 0; vl < vls; ++vl) table[vl] = {Vl{static_cast<std::uint8_t>(vl)}, 128};
  return table;
}

void WeightedRoundRobin::set_table(const ArbitrationTable& table) {
  table_ = table;
  listed_ = weighted_ = 0;
  for (int index = 0; index < kArbitrationEntries; ++index) {
    if (table[index].weight == 0 || table[index].vl.is_management()) continue;
    listed_ |= 1 << table[index].vl.value;
    weighted_ |= std::uint64_t{1} << index;
  }
}

WeightedRoundRobin::Turn WeightedRoundRobin::choose(std::uint16_t requests) const {
  requests &= listed_;
  const auto asks = [requests](Vl vl) { return (requests >> vl.value & 1) != 0; };
  if (weight_left_ > 0 && asks(sender_)) return Turn{sender_};
  for (int entry = position_;;) {
    entry += 1 + std::countr_zero(std::rotr(weighted_, entry + 1));
    entry %= kArbitrationEntries;
    if (asks(table_[entry].vl)) return Turn{table_[entry].vl, entry};
  }
}

void WeightedRoundRobin::charge(const Turn& turn, int blocks) {
  int& owed = owed_[turn.vl.value];
  if (turn.entry != kSameEntry) {
    position_ = turn.entry;
    sender_ = turn.vl;
    weight_left_ = table_[position_].weight - owed;
  }
  weight_left_ -= blocks;
  owed = overdraft_ == Overdraft::repaid ? std::clamp(-weight_left_, 0, 255) : 0;
}

bool VlArbiter::low_is_due() const {
  return high_limit_ != kNoHighLimit && high_blocks_ && *high_blocks_ * 64 >= high_limit_ * 4096;
}

void VlArbiter::reset(Overdraft overdraft) { *this = VlArbiter(overdraft); }

void VlArbiter::charge(const Grant& grant, int blocks) {
  tables_[grant.priority].charge(grant.turn, blocks);
  // A turn that the low table had no use for is over too.
  if (grant.priority == low || low_is_due() || high_limit_ == kNoHighLimit) high_blocks_.reset();
  if (grant.priority == high) high_blocks_ = high_blocks_.value_or(0) + blocks;
}

}  // namespace lemni::link
