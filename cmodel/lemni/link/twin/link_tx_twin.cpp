#include "lemni/link/twin/link_tx_twin.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "lemni/link/codec.hpp"

namespace lemni::link {
namespace {

constexpr int kRingGroups = 32;
// What a ring keeps free for beats that are under way: to raise `ready`, and more to raise `room`.
constexpr int kReadySpareWords = 5, kRoomSpareWords = 9;
constexpr int kReadySpareGroups = 3, kRoomSpareGroups = 9;
// The scheduler decides again when this little is left to read, unless it just chose a long group.
constexpr int kLeadWords = 8, kLongWords = 5;
// The rings are read while no more than this waits for the line.
constexpr int kUnsentWords = 6;

}  // namespace

LinkTxTwin::LinkTxTwin(const TxShape& shape)
    : shape_(shape),
      slots_(shape.slots()),
      slot_bits_(std::countr_zero<unsigned>(slots_)),
      packet_words_(shape.packet_words()),
      rules_{.relay = shape.relay},
      rings_(shape.vls + 2),
      arbiter_(shape.vls, shape.overdraft) {}

// The last step goes first, so that each sees what the one before it left in the last cycle.
[[gnu::flatten]] void LinkTxTwin::clock(const Beat& beat) {
  const unsigned permitted =
      (in.state != PortState::down) << 15 | (in.state == PortState::active ? in.operational : 0);
  const bool accepts = beat.valid && out.ready && !in.rst;
  const bool reads = unsent_blocks_ <= kUnsentWords * slots_;
  count_events();
  report_room();
  send_word();
  run_ = reads ? read_run() : Run{};
  schedule();
  if (std::exchange(beat_.valid, false)) take_beat();
  if (flushed_) counted_.discards += std::exchange(packets_inside_, 0);
  if (in.rst || flush_) discard_all();
  if (accepts) {
    beat_ = beat;
    rules_.permitted = flush_ ? 0 : permitted;
    rules_.sl_to_vl = in.sl_to_vl;
    rules_.mtu = mtu_bytes(in.mtu, shape_.mtu);
  }
  flushed_ = flush_ && !in.rst;
  flush_ = in.rst || in.state == PortState::down || (permitted_ & ~permitted) != 0;
  permitted_ = in.rst ? 0 : permitted;
  request_ = in.request && !in.rst;
  choose();
}

void LinkTxTwin::take_beat() {
  unsigned rings_written = 0;
  for (int slot = 0; slot < slots_; ++slot) {
    if (!open_ && beat_.keep[slot] == 0) continue;
    const int from = slot;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&beat_.data[from]);
    const bool begins = !open_;
    if (begins) {
      decode({bytes, 8}, lrh_);
      good_ = rules_.admits(lrh_);
      lrh_.vl = rules_.vl_of(lrh_);
      packet_.clear();
    }
    // Anything but a full slot ends a packet, and so does tlast.
    while (slot < slots_ - beat_.last && beat_.keep[slot] == 0xff) ++slot;
    open_ = slot == slots_;
    const int full = 8 * (slot - from);
    const int rest = static_cast<int>(packet_bytes(lrh_.pkt_len) - packet_.size()) - full;
    good_ = good_ && rest > 0 && (open_ || beat_.keep[slot] == low_mask(rest));

    const int index = std::min<int>(lrh_.vl.value, shape_.vls);
    Ring& ring = rings_[index];
    if (!good_) {
      ring.words = ring.closed_words;
      counted_.discards += !open_;
      continue;
    }
    const bool shares_word = has(rings_written, index);
    rings_written |= 1U << index;
    const Place word = (shares_word ? ring.words - 1 : ring.words++) << slot_bits_;
    if (begins) packet_begin_ = word + from;
    packet_.insert(packet_.end(), bytes, bytes + full + (open_ ? 0 : rest));
    if (!open_) close_packet(index, word + slot + 1, shares_word);
  }
}

LinkTxTwin::Group& LinkTxTwin::add_group(int ring, Place begin) {
  Group& group = rings_[ring].groups.push();
  group.frames.clear();
  return group = {std::move(group.frames), ring, begin, begin + 1};
}

void LinkTxTwin::close_packet(int ring, Place end, bool joins_group) {
  packet_[0] = lrh_.vl.value << 4 | lrh_.lver;
  if (!shape_.relay) fill_crcs_as_port(packet_);
  Group& group = joins_group ? rings_[ring].groups.back() : add_group(ring, packet_begin_);
  if (joins_group) group.frames.add_idles(packet_begin_ - group.end);
  group.frames.add_packet(packet_);
  group.end = end;
  group.credits += blocks_of(lrh_.pkt_len);
  rings_[ring].closed_words = rings_[ring].words;
  ++packets_inside_;
}

void LinkTxTwin::report_room() {
  out.ready = true;
  out.room = 0;
  for (int index = 0; index <= shape_.vls; ++index) {
    const Ring& ring = rings_[index];
    const int words = shape_.words - static_cast<int>(ring.words - ring.read_word);
    const int groups = kRingGroups - static_cast<int>(ring.groups.size());
    out.ready &= words >= kReadySpareWords && groups >= kReadySpareGroups;
    const bool has_room = words >= kRoomSpareWords + shape_.relay + packet_words_ &&
                          groups >= kRoomSpareGroups + shape_.relay;
    out.room |= has_room << index;
  }
}

void LinkTxTwin::choose() {
  const int management = shape_.vls, flow_control = shape_.vls + 1;
  const bool has_data = (offers_ & arbiter_.out.listed) != 0;
  const bool is_idle = unread_words_ == 0 && !granted_;
  const bool is_free = unread_words_ <= kLeadWords &&
                       !(granted_ && words_of(rings_[*granted_].groups.front()) >= kLongWords);
  chosen_.reset();
  if (is_free && has(offers_, management) && !flow_.overdue()) {
    chosen_ = management;
  } else if (is_free && (flow_.due() || (flow_.spare() && is_idle && !has_data))) {
    chosen_ = flow_control;
  }
  arbiter_.in.ready = is_free && !chosen_ && has_data;
  arbiter_.in.request = offers_ & low_mask(shape_.vls);
  arbiter_.settle();
  if (arbiter_.in.ready) chosen_ = std::countr_zero(arbiter_.out.grant);
}

void LinkTxTwin::schedule() {
  if (granted_) {
    RingQueue<Group>& groups = rings_[*granted_].groups;
    unread_words_ += words_of(groups.front());
    std::swap(line_.push(), groups.front());
    groups.pop();
  }
  granted_ = chosen_;

  const bool sends_flow = granted_ == shape_.vls + 1;
  if (sends_flow) {
    const auto vl = static_cast<std::uint8_t>(flow_.send(in.fccl));
    add_group(*granted_, 0)
        .frames.add_flow_control(
            {flow_.state() == PortState::initialize, fctbs_[vl], {vl}, in.fccl[vl]});
  }
  flow_.clock(in.state, in.operational & low_mask(shape_.vls), in.fccl, request_ ? shape_.bytes : 0,
              sends_flow);

  const bool has_data = (offers_ & arbiter_.out.listed) != 0;
  arbiter_.in.rst = in.rst;
  arbiter_.in.high_limit = in.high_limit;
  arbiter_.in.table = in.table;
  arbiter_.clock();
  out.table_entry = arbiter_.out.table_entry;
  const bool lacks_credit = offer_groups();
  blocked_ = !in.rst && !flush_ && !has_data && (lacks_credit || arbiter_.in.request != 0);
}

// Each ring offers one group at a time, whose credits are set aside from then on.
bool LinkTxTwin::offer_groups() {
  bool lacks_credit = false;
  const bool is_down = in.rst || in.state == PortState::down;
  if (granted_) offers_ &= ~(1U << *granted_);
  for (int index = 0; index <= shape_.vls; ++index) {
    Ring& ring = rings_[index];
    const bool is_data = index < shape_.vls;
    std::uint8_t& offer = arbiter_.in.blocks[index];
    if (is_data && granted_ == index && !flush_) fctbs_[index] = (fctbs_[index] + offer) % 4096;
    if (!has(offers_, index) && ring.offered != ring.groups.next_number()) {
      offer = ring.groups[ring.offered].credits;
      const bool may_go = !is_data || has_credit(out.credits[index], 0, offer);
      offers_ |= may_go << index;
      ring.offered += may_go;
      lacks_credit |= !may_go;
    }
    if (!is_data) break;
    const unsigned taken = fctbs_[index] + (has(offers_, index) ? offer : 0);
    out.credits[index] = is_down || flush_ ? 0 : credits_left(in.limit[index], taken);
  }
  if (is_down) fctbs_ = {};
  if (is_down || flush_) offers_ = 0;
  return lacks_credit;
}

int LinkTxTwin::words_of(const Group& group) const {
  return static_cast<int>(((group.end - 1) >> slot_bits_) - (group.begin >> slot_bits_)) + 1;
}

// A word of one group, and with its last the first of the next, if that starts where this ends
// and goes on into another word.
LinkTxTwin::Run LinkTxTwin::read_run() {
  Run run;
  const Place in_word = slots_ - 1;
  while (!run.open && reading_ != line_.next_number()) {
    Group& group = line_[reading_];
    const bool goes_on = words_of(group) > 1;
    if (run.blocks == 0) {
      rings_[group.ring].read_word = group.begin >> slot_bits_;
    } else if (const Place end = line_[reading_ - 1].end & in_word;
               !goes_on || end == 0 || end != (group.begin & in_word)) {
      break;
    }
    const Place stop = goes_on ? (group.begin | in_word) + 1 : group.end;
    run = {run.blocks + static_cast<int>(stop - std::exchange(group.begin, stop)), goes_on};
    reading_ += !goes_on;
    --unread_words_;
  }
  return run;
}

// Idles fill a word that is short of blocks. They go before a frame that goes on, never into it.
void LinkTxTwin::send_word() {
  const int before = unsent_blocks_ + (run_.open ? 0 : run_.blocks);
  unsent_blocks_ += run_.blocks;
  out.word.valid = request_ && !in.rst;
  if (!request_) return;
  const int idles = std::max(slots_ - unsent_blocks_, 0);
  const int head = idles > 0 ? before : slots_;
  send_blocks(0, head);
  std::fill_n(out.word.kinds.begin() + head, idles, phy::Kind::idle);
  std::fill_n(out.word.data.begin() + head, idles, 0);
  send_blocks(head + idles, slots_ - head - idles);
}

void LinkTxTwin::send_blocks(int slot, int count) {
  unsent_blocks_ -= count;
  for (const int end = slot + count; slot < end;) {
    const Frames& frames = line_.front().frames;
    const int step = std::min(end - slot, static_cast<int>(frames.size() - sent_));
    std::copy_n(&frames.kinds[sent_], step, &out.word.kinds[slot]);
    std::copy_n(&frames.data[sent_], step, &out.word.data[slot]);
    slot += step;
    if ((sent_ += step) < frames.size()) continue;
    sent_ = 0;
    line_.pop();
  }
}

void LinkTxTwin::count_events() {
  using enum phy::Kind;
  out.events = std::exchange(counted_, {});
  int words = 0;
  bool is_silent = out.word.valid;
  for (int slot = 0, slots = out.word.valid ? slots_ : 0; slot < slots; ++slot) {
    const phy::Kind kind = out.word.kinds[slot];
    words += kind == data || kind == start ? 2 : kind == end8;
    is_silent &= kind == idle || kind == link;
    if (kind != start) continue;
    ++counted_.packets;
    ++(lrh_of(out.word.data[slot] >> 8).dlid.is_multicast() ? counted_.multicast
                                                            : counted_.unicast);
  }
  counted_.words = words;
  counted_.wait = is_silent && blocked_;
  packets_inside_ -= counted_.packets;
}

void LinkTxTwin::discard_all() {
  for (Ring& ring : rings_) {
    ring.groups.clear();
    ring.offered = ring.groups.next_number();
    ring.read_word = ring.closed_words = ring.words = 0;
  }
  line_.clear();
  reading_ = line_.next_number();
  sent_ = unread_words_ = unsent_blocks_ = 0;
  run_ = {};
  granted_.reset();
  flow_ = {};
  good_ = false;
  out.ready = true;
  out.room = low_mask(shape_.vls + 1);
  if (!in.rst) return;
  open_ = false;
  out.events = counted_ = {};
  packets_inside_ = 0;
}

void LinkTxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  in.beat.inputs(pins, "tx_");
  pins.input("state_i", in.state);
  pins.input("operational_i", in.operational);
  pins.input("mtu_i", in.mtu);
  pins.input("sl_to_vl_i", in.sl_to_vl, {.element_bits = 4});
  pins.input("high_limit_i", in.high_limit);
  pins.input("fccl_i", in.fccl, {.element_bits = 12});
  pins.input("limit_i", in.limit, {.element_bits = 12});
  pins.input("phy_request_i", in.request);
  pins.block("u_scheduler.u_arbiter", arbiter_);
  in.table.pins(pins, out.table_entry);
  pins.output("tx_tready_o", out.ready);
  pins.output("tx_room_o", out.room);
  pins.output("credits_o", out.credits, {.element_bits = 12});
  pins.output("phy_valid_o", out.word.valid);
  pins.output("phy_kinds_o", out.word.kinds,
              {.element_bits = phy::kKindBits, .when = &out.word.valid});
  pins.output("phy_data_o", out.word.data, {.when = &out.word.valid});
  out.events.pins(pins);
}

}  // namespace lemni::link
