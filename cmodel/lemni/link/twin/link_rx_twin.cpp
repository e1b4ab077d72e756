#include "lemni/link/twin/link_rx_twin.hpp"

#include <bit>
#include <utility>

#include "lemni/link/codec.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::link {

LinkRxTwin::LinkRxTwin(const RxShape& shape)
    : out{.streams = ReceiveStreams(shape.bytes)},
      shape_(shape),
      block_word_bits_(std::countr_zero(words_per_block(shape.bytes))),
      deframer_(shape.bytes),
      buffers_(shape.vls + 1) {
  for (Buffer& buffer : buffers_) buffer.capacity = shape.words;
  buffers_.back().capacity = shape.vl15_words;
}

// The last step goes first, so that each sees what the one before it left in the last cycle.
[[gnu::flatten]] void LinkRxTwin::clock(const phy::FrameWord& word) {
  const auto arrival = [this](unsigned cycles_ago) -> Arrival& {
    return arrivals_[(cycle_ - cycles_ago) % arrivals_.size()];
  };
  watch(word.valid);
  for (int vl = 0; vl < shape_.vls; ++vl) {
    Buffer& buffer = buffers_[vl];
    if (in.rst || !receives_data(in.state)) buffer.credits = {};
    out.fccl[vl] = buffer.credits.fccl(in.rst ? 0 : buffer.free_blocks);
    const std::size_t used = buffer.closed - buffer.words.front_number();
    buffer.free_blocks = (buffer.capacity - used) >> block_word_bits_;
  }
  if (in.rst) reset();
  count(arrival(3));
  out.data_packet = false;
  for (int stream = 0; stream <= shape_.vls; ++stream) clock_buffer(stream, arrival(2));
  if (!in.rst) judge_word(arrival(0));
  deframer_.clock(in.rst, in.state != PortState::down, word);
  ++cycle_;
}

void LinkRxTwin::judge_word(Arrival& arrival) {
  const DeframedWord& word = arrival.word = deframer_.out.word;
  arrival.slots_of_vl = {};
  for (SlotMask rest = word.keep; rest != 0;) {
    const SlotMask slots = first_packet(rest, word.last);
    rest &= ~slots;
    const int from = std::countr_zero(slots), to = static_cast<int>(std::bit_width(slots)) - 1;
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&word.data[from]);
    if (has(word.first, from)) {
      const unsigned data_vls = receives_data(in.state) ? in.operational & low_mask(shape_.vls) : 0;
      rules_ = {in.lid, in.lmc, in.any_dlid,
                static_cast<std::uint16_t>(max_pkt_len(mtu_bytes(in.mtu, shape_.mtu))),
                static_cast<std::uint16_t>(data_vls | 1 << kManagementVl.value)};
      decode({bytes, 8}, lrh_);
      packet_.clear();
    }
    arrival.slots_of_vl[lrh_.vl.value] |= slots;
    const bool ends = has(word.last, to);
    const int in_last_slot = !ends ? 8 : has(word.six, to) ? 6 : 2;
    packet_.insert(packet_.end(), bytes, bytes + 8 * (to - from) + in_last_slot);
    if (!ends) break;
    const Ending ending = has(word.broken, to)   ? Ending::broken
                          : has(word.marked, to) ? Ending::marked_bad
                                                 : Ending::good;
    arrival.packets[to] = {judge(packet_, ending, rules_), lrh_};
  }
}

void LinkRxTwin::clock_buffer(int stream, Arrival& arrival) {
  Buffer& buffer = buffers_[stream];
  // A word that leaves at this edge makes room only for the next one.
  const std::size_t room_ends = buffer.words.front_number() + buffer.capacity;
  const bool shows = out.streams.valid(stream);
  if (!shows || has(in.ready, stream)) {
    if (buffer.words.front_number() + (buffer.shared != 0) < buffer.closed) {
      out.streams.set(stream, buffer.words.front());
      buffer.words.pop();
    } else if (shows) {
      out.streams.clear(stream);
    }
  }
  const SlotMask slots = arrival.slots_of_vl[stream == shape_.vls ? kManagementVl.value : stream];
  if (slots != 0) store(buffer, arrival, slots, room_ends);
}

void LinkRxTwin::store(Buffer& buffer, Arrival& arrival, SlotMask slots, std::size_t room_ends) {
  const DeframedWord& word = arrival.word;
  const bool is_management = &buffer == &buffers_.back();
  bool fits = buffer.words.next_number() < room_ends;
  SlotMask keep = 0, head = 0;
  for (SlotMask rest = slots; rest != 0;) {
    const SlotMask packet = first_packet(rest, word.last);
    rest &= ~packet;
    if ((packet & word.last) == 0) {
      buffer.lost = buffer.lost || !fits;
      keep |= head = packet;
      break;
    }
    Verdict& verdict = arrival.packets[std::countr_zero(packet & word.last)].verdict;
    const bool had_failed = std::exchange(buffer.lost, false) || verdict != Verdict::accepted;
    if (!had_failed && fits) {
      keep |= packet;
      continue;
    }
    if (verdict == Verdict::accepted) {
      verdict = is_management ? Verdict::vl15_dropped : Verdict::overrun;
    }
    if ((packet & word.first) == 0) buffer.erase_open_packet();
    // The room of a packet that failed before this word is free for the next one at once.
    if (had_failed) fits = fits || ((packet & word.first) == 0 && buffer.closed < room_ends);
  }
  if (!fits || keep == 0) return;
  const SlotMask ends = keep & word.last;
  buffer.words.push() = {true, word.data, keep, 0, ends, word.six & ends};
  if (ends == 0) return;
  buffer.closed = buffer.words.next_number();
  buffer.shared = head;
  out.data_packet |= !is_management;
}

void LinkRxTwin::Buffer::erase_open_packet() {
  words.cut(closed);
  if (shared != 0) words.back().keep &= ~std::exchange(shared, 0);
}

void LinkRxTwin::count(const Arrival& arrival) {
  const DeframedWord& word = arrival.word;
  out.events = {};
  out.peer_init = out.peer_normal = false;
  if (in.state == PortState::down) out.limit = {};
  if (word.stray != 0) out.events[Verdict::delimiter] = std::popcount(word.stray);
  for (SlotMask rest = word.flow | word.last; rest != 0; rest &= rest - 1) {
    const int slot = std::countr_zero(rest);
    if (has(word.flow, slot)) {
      hear(word.data[slot]);
      continue;
    }
    const auto& [verdict, lrh] = arrival.packets[slot];
    ++out.events[verdict];
    if (verdict != Verdict::accepted) continue;
    out.events.words += lrh.pkt_len;
    out.events.multicast += lrh.dlid.is_multicast();
    if (in.state == PortState::down || lrh.vl.is_management()) continue;
    buffers_[lrh.vl.value].credits.accept(blocks_of(lrh.pkt_len));
  }
}

void LinkRxTwin::hear(std::uint64_t slot) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, 8>>(slot);
  const std::optional<FlowControl> fields = accept_flow_control(std::span(bytes).first<6>());
  out.events.bad_flow += !fields;
  if (!fields || in.state == PortState::down) return;
  (fields->op == 1 ? out.peer_init : out.peer_normal) = true;
  const int vl = fields->vl.value;
  if (vl >= shape_.vls) return;
  buffers_[vl].credits.overwrite(fields->fctbs);
  out.limit[vl] = fields->fccl;
  heard_ |= 1 << vl;
}

// Every operational VL must be heard from in each period.
void LinkRxTwin::watch(bool has_word) {
  const bool is_watching = !in.rst && receives_data(in.state);
  silent_ &= in.operational & ~std::exchange(heard_, 0);
  const bool period_ends = has_word && ++watched_words_ == shape_.watchdog_words;
  out.watchdog = is_watching && period_ends && silent_ != 0;
  if (is_watching && !period_ends) return;
  watched_words_ = 0;
  silent_ = 0xffff;
}

void LinkRxTwin::reset() {
  arrivals_ = {};
  out.limit = {};
  for (int stream = 0; stream <= shape_.vls; ++stream) {
    Buffer& buffer = buffers_[stream];
    buffer.words.clear();
    buffer.closed = buffer.words.next_number();
    buffer.shared = 0;
    buffer.lost = false;
    out.streams.clear(stream);
  }
}

void LinkRxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("state_i", in.state);
  pins.input("lid_i", in.lid.value);
  pins.input("lmc_i", in.lmc);
  pins.input("any_dlid_i", in.any_dlid);
  pins.input("mtu_i", in.mtu);
  pins.input("operational_i", in.operational);
  pins.input("valid_i", in.word.valid);
  pins.input("kinds_i", in.word.kinds, {.element_bits = phy::kKindBits});
  pins.input("data_i", in.word.data);
  pins.input("tready_i", in.ready);
  pins.block("u_deframer", deframer_);
  out.streams.pins(pins);
  pins.output("fccl_o", out.fccl, {.element_bits = 12});
  pins.output("limit_o", out.limit, {.element_bits = 12});
  pins.output("peer_init_o", out.peer_init);
  pins.output("peer_normal_o", out.peer_normal);
  pins.output("data_packet_o", out.data_packet);
  pins.output("watchdog_o", out.watchdog);
  out.events.pins(pins);
}

}  // namespace lemni::link
