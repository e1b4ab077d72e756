#include "lemni/link/twin/tx_store_twin.hpp"

#include <algorithm>
#include <bit>

#include "lemni/link/twin/crc_insert_twin.hpp"

namespace lemni::link {
namespace {

// What a ring keeps free for words that are under way: to raise `ready`, and more to raise `room`.
constexpr int kReadySpareRows = 5, kRoomSpareRows = 9;
constexpr int kReadySpareGroups = 3, kRoomSpareGroups = 9;
// The scheduler decides again when this little is left to read, unless it just chose a long group.
constexpr int kLeadRows = 8, kLongRows = 5;

}  // namespace

TxStoreTwin::TxStoreTwin(const TxShape& shape)
    : shape_(shape),
      slots_(shape.slots()),
      slot_bits_(std::countr_zero(static_cast<unsigned>(slots_))),
      packet_words_(shape.packet_words()),
      storage_(static_cast<std::size_t>(shape.vls + 1) * shape.words * slots_),
      writes_(CrcInsertTwin::kLatency),
      rings_(shape.vls + 1),
      groups_(shape.vls + 1) {}

int TxStoreTwin::rows_of(const Group& group) const {
  return static_cast<int>(row_of(group.end - 1) - row_of(group.begin)) + 1;
}

std::uint32_t TxStoreTwin::index_of(int ring, Place slot) const {
  const int size = shape_.words * slots_;
  return ring * size + (slot & (size - 1));
}

const TxStoreTwin::Group& TxStoreTwin::granted_group() const {
  const int ring = std::countr_zero(in.grant);
  return groups_[ring][rings_[ring].granted % kGroups];
}

void TxStoreTwin::settle() {
  const bool long_group = in.grant != 0 && rows_of(granted_group()) >= kLongRows;
  out.grant_ready = backlog_rows_ <= kLeadRows && !long_group;
  out.idle = backlog_rows_ == 0 && in.grant == 0 && !in.flow;
}

void TxStoreTwin::clock() {
  report_room();
  read_run();

  if (in.grant != 0 || in.flow) {
    Group& job = jobs_[jobs_written_++ % kJobs];
    job = in.flow ? Group{.flow_packet = in.flow_packet} : granted_group();
    if (!in.flow) ++rings_[job.ring].granted;
    backlog_rows_ += rows_of(job);
  }

  const Write& due = writes_.output();
  for (SlotMask rest = due.slots; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    storage_[due.at[slot]] = {in.blocks.kinds[slot], in.blocks.data[slot]};
  }
  Write write;
  if (in.valid) take_word(write);
  writes_.shift(write);

  if (in.rst) {
    std::ranges::fill(rings_, Ring{});
    jobs_done_ = jobs_written_;
    backlog_rows_ = 0;
    out = {.room = static_cast<std::uint16_t>(low_mask(rings_.size())), .run = {}};
  } else {
    out.waiting = 0;
    for (int r = 0; r <= shape_.vls; ++r) {
      Ring& ring = rings_[r];
      ring.seen += has(in.seen, r);
      out.waiting |= (ring.seen != ring.ended) << r;
      out.blocks[r] = groups_[r][ring.seen % kGroups].blocks;
    }
  }
  has_run_ = out.run.count > 0;
}

void TxStoreTwin::report_room() {
  out.ready = true;
  out.room = 0;
  for (int r = 0; r <= shape_.vls; ++r) {
    const Ring& ring = rings_[r];
    const int rows = shape_.words - static_cast<int>(ring.tail_row - ring.read_row);
    const int groups = static_cast<int>(kGroups - (ring.ended - ring.granted));
    out.ready &= rows >= kReadySpareRows && groups >= kReadySpareGroups;
    out.room |= (rows >= kRoomSpareRows + shape_.relay + packet_words_ &&
                 groups >= kRoomSpareGroups + shape_.relay)
                << r;
  }
}

void TxStoreTwin::read_run() {
  Run& run = out.run;
  run.count = run.keep = 0;
  run.open = false;
  if (!in.advance || jobs_done_ == jobs_written_) return;

  Group& job = jobs_[jobs_done_ % kJobs];
  if (job.ring != kFlowControl) rings_[job.ring].read_row = row_of(job.begin);
  run.start = slot_of(job.begin);
  read_row(job);
  if (run.open || ++jobs_done_ == jobs_written_) return;

  Group& next = jobs_[jobs_done_ % kJobs];
  if (slot_of(next.begin) == run.start + run.count && rows_of(next) > 1) read_row(next);
}

// Moves what is left of the group's first row to the run.
void TxStoreTwin::read_row(Group& group) {
  Run& run = out.run;
  run.open = rows_of(group) > 1;
  do {
    const int slot = slot_of(group.begin);
    const Block block = group.ring == kFlowControl ? Block{phy::Kind::link, group.flow_packet << 8}
                                                   : storage_[index_of(group.ring, group.begin)];
    run.kinds[slot] = block.kind;
    run.data[slot] = block.data;
    if (run.open || has(group.keep, slot)) run.keep |= 1u << slot;
    ++run.count;
  } while (++group.begin != group.end && slot_of(group.begin) != 0);
  --backlog_rows_;
}

void TxStoreTwin::take_word(Write& write) {
  PerRing<SlotMask> slots{};
  for (SlotMask rest = in.keep; rest != 0; rest &= rest - 1) {
    slots[std::min<int>(in.vls[std::countr_zero(rest)], shape_.vls)] |= lowest(rest);
  }
  write.slots = in.keep;
  for (int ring = 0; ring <= shape_.vls; ++ring) take_slots(ring, slots[ring], write);
}

void TxStoreTwin::take_slots(int r, SlotMask slots, Write& write) {
  Ring& ring = rings_[r];
  if (!has(slots & ~in.first, 0)) ring.tail_row = ring.committed_row;
  if (slots == 0) return;

  const Place row_begin = ring.tail_row++ << slot_bits_;
  Group group{.ring = r, .keep = 0};
  for (SlotMask rest = slots; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    write.at[slot] = index_of(r, row_begin + slot);
    if (has(in.first, slot)) ring.packet_begin = row_begin + slot;
    if (!has(in.last, slot)) continue;
    if (group.keep == 0) group.begin = ring.packet_begin;
    group.end = row_begin + slot + 1;
    group.keep = slots & low_mask(slot + 1);
    group.blocks += (group.end - ring.packet_begin + 7) / 8;
  }
  if (group.keep == 0) return;
  groups_[r][ring.ended++ % kGroups] = group;
  ring.committed_row = ring.tail_row;
}

void TxStoreTwin::pins(Pins& pins) {
  pins.output("ready_o", out.ready);
  pins.output("room_o", out.room);
  pins.output("waiting_o", out.waiting);
  pins.output("blocks_o", out.blocks, {.element_bits = kGrantBlockBits, .elements = &out.waiting});
  pins.output("grant_ready_o", out.grant_ready);
  pins.output("idle_o", out.idle);
  pins.output("count_o", out.run.count);
  pins.output("start_o", out.run.start, {.when = &has_run_});
  pins.output("keep_o", out.run.keep);
  pins.output("open_o", out.run.open);
  pins.output("kinds_o", out.run.kinds,
              {.element_bits = phy::kKindBits, .elements = &out.run.keep});
  pins.output("data_o", out.run.data, {.elements = &out.run.keep});
}

}  // namespace lemni::link
