#include "lemni/link/twin/vl_arbiter_twin.hpp"

namespace lemni::link {

void TablePort::pins(Pins& pins, ArbitrationEntry& read) {
  pins.input("table_write_i", write);
  pins.input("table_index_i", index);
  pins.input("table_vl_i", entry.vl.value);
  pins.input("table_weight_i", entry.weight);
  pins.output("table_vl_o", read.vl.value);
  pins.output("table_weight_o", read.weight);
}

void VlArbiterTwin::settle() {
  grant_ = arbiter_.choose(in.ready ? in.request : 0);
  out.grant = grant_ ? 1 << grant_->turn.vl.value : 0;
}

void VlArbiterTwin::clock() {
  if (grant_) arbiter_.charge(*grant_, in.blocks[grant_->turn.vl.value]);
  for (const auto priority : {VlArbiter::low, VlArbiter::high}) {
    int& cycles = cycles_until_in_force_[priority];
    if (cycles > 0 && --cycles == 0) arbiter_.set_table(priority, written_[priority]);
  }

  const int table = in.table.index / kArbitrationEntries;
  ArbitrationEntry& entry = written_[table][in.table.index % kArbitrationEntries];
  out.table_entry = entry;
  if (in.table.write) {
    entry = in.table.entry;
    cycles_until_in_force_[table] = kTableCycles;
  }

  if (in.rst) {
    arbiter_ = VlArbiter(overdraft_);
    written_ = {equal_shares(vls_), {}};
    cycles_until_in_force_.fill(kTableCycles);
  }
  arbiter_.set_high_limit(in.high_limit);
  out.listed = arbiter_.listed() & low_mask(vls_);
}

void VlArbiterTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("high_limit_i", in.high_limit);
  in.table.pins(pins, out.table_entry);
  pins.input("ready_i", in.ready);
  pins.input("request_i", in.request);
  pins.input("blocks_i", in.blocks, {.element_bits = kGrantBlockBits});
  pins.output("listed_o", out.listed);
  pins.output("grant_o", out.grant);
}

}  // namespace lemni::link
