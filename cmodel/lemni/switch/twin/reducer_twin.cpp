#include "lemni/switch/twin/reducer_twin.hpp"

#include <algorithm>
#include <utility>

#include "lemni/common/error.hpp"
#include "lemni/link/packet.hpp"

namespace lemni::switching {
namespace {

constexpr int kReducerBytes = ReducerShape::kWordBytes;
/// Of the latency: until a slot is read, and through the queue at the end.
constexpr int kCyclesToRead = 6;
constexpr int kCyclesInQueue = 2;
constexpr std::size_t kHalfTheQueue = 128;

}  // namespace

ReducerTwin::State::State(const ReducerShape& shape)
    : rule(shape),
      inlets(shape.ports),
      pipeline(shape.latency() - kCyclesToRead - kCyclesInQueue) {}

ReducerTwin::ReducerTwin(const ReducerShape& shape) : state_(shape) {
  if (shape.ports > 63) throw InputError("ib_reducer: PORTS must be 2 to 63");
  in.rx = out.pass = ReducerStreams(shape.ports);
}

ReducerTwin::TreeBits ReducerTwin::to_bits(const link::ReductionTree& tree) {
  TreeBits bits;
  link::encode(tree, bits);
  std::ranges::reverse(bits);
  return bits;
}

void ReducerTwin::settle() {
  out.rx_ready = (~out.pass.valid | in.pass_ready) & low_mask(shape().ports);
}

void ReducerTwin::clock() {
  settle();
  take_settings();
  clock_queue();
  clock_reader();
  for (int port = 0; port < shape().ports; ++port) {
    clock_inlet(port);
    clock_tap(port);
  }
  if (!in.rst) return;
  state_ = State(shape());
  out.pass.valid = out.pass.last = out.ignored = out.refused = 0;
  out.tx.valid = false;
  passing_slots_ = {};
}

void ReducerTwin::take_settings() {
  TreeBits wire = in.tree;
  std::ranges::reverse(wire);
  link::decode(wire, state_.rule.tree);
  const std::uint64_t changed = std::exchange(state_.children, in.children) ^ in.children;
  for (int port = 0; port < shape().ports; ++port) {
    if ((changed & bit(port)) != 0) state_.rule.set_child(port, (in.children & bit(port)) != 0);
  }
}

void ReducerTwin::clock_queue() {
  std::deque<Word>& queue = state_.queue;
  if (out.tx.valid && in.tx_ready) queue.pop_front();
  out.tx.valid = !queue.empty();
  if (out.tx.valid) {
    queue.front().to_pins(out.tx.data.data(), out.tx.keep.data(), kReducerBytes);
    out.tx.last = queue.front().last;
  }
  if (const auto& word = state_.pipeline.output()) queue.push_back(*word);
}

void ReducerTwin::clock_reader() {
  State& s = state_;
  if (const auto job = std::exchange(s.starting, std::nullopt)) {
    s.cycles_left = ReducerShape::cycles_for(s.rule.packet_bytes(job->slot));
    const auto packet =
        s.rule.result(job->slot, job->attempt).value_or(std::vector<std::uint8_t>());
    for (int at = 0, size = static_cast<int>(packet.size()); at < size; at += kReducerBytes) {
      Word& word = s.reading.emplace_back();
      word.size = std::min(kReducerBytes, size - at);
      word.last = at + word.size == size;
      std::copy_n(&packet[at], word.size, word.data.begin());
    }
  }
  s.pipeline.shift(s.reading.empty() ? std::nullopt : std::optional(s.reading.front()));
  if (!s.reading.empty()) s.reading.pop_front();
  if (s.cycles_left > 0) --s.cycles_left;

  const bool free = std::exchange(s.room, s.level < kHalfTheQueue) && s.cycles_left == 0;
  s.level = s.queue.size();
  if (s.ready_here && free) s.starting = Job{s.pointer, s.rule.take(s.pointer)};
  if (s.ready_here ? free : s.ready_anywhere) s.pointer = (s.pointer + 1) % shape().slots;
  s.ready_anywhere = s.ready_here = s.rule.is_ready(s.pointer);
  for (int slot = 0; slot < shape().slots && !s.ready_anywhere; ++slot) {
    s.ready_anywhere = s.rule.is_ready(slot);
  }
}

void ReducerTwin::clock_inlet(int port) {
  out.ignored &= ~bit(port);
  out.refused &= ~bit(port);
  Inlet& inlet = state_.inlets[port];
  const std::optional<Word>& word = inlet.words.output();
  if (!word) return;
  std::vector<std::uint8_t>& packet = inlet.packet;
  if (packet.size() <= 2 * link::kMaxMtu)
    packet.insert(packet.end(), word->data.begin(), word->data.begin() + kReducerBytes);
  if (packet.size() == 2 * kReducerBytes) inlet.arrival = state_.rule.begin(port, packet);
  if (!word->last) return;

  const std::size_t words = link::packet_bytes(inlet.arrival.pkt_len) / kReducerBytes + 1;
  if (packet.size() != words * kReducerBytes) inlet.arrival.verdict = Reducer::Verdict::refused;
  state_.rule.finish(port, inlet.arrival, packet);
  packet.clear();
  if (inlet.arrival.verdict == Reducer::Verdict::fresh) return;
  (inlet.arrival.verdict == Reducer::Verdict::refused ? out.refused : out.ignored) |= bit(port);
}

void ReducerTwin::clock_tap(int port) {
  Inlet& inlet = state_.inlets[port];
  std::optional<Word> taken;
  if ((out.rx_ready & bit(port)) != 0) {
    link::Beat beat = in.rx.beat(port);
    if (beat.valid) {
      taken = Word::from_pins(beat.data.data(), beat.keep.data(), beat.last, kReducerBytes);
      if (!std::exchange(inlet.open, !beat.last))
        inlet.mine = !beat.last && is_contribution(state_.rule.tree.root, taken->data);
      if (!inlet.mine) taken.reset();
    }
    beat.valid = beat.valid && !taken;
    out.pass.set(port, beat);
    passing_slots_.set(port * ReducerStreams::kSlots, ReducerStreams::kSlots,
                       beat.valid ? 0xff : 0);
  }
  inlet.words.shift(taken);
}

void ReducerTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("tree_i", in.tree);
  pins.input("children_i", in.children);
  pins.input("rx_tvalid_i", in.rx.valid);
  pins.input("rx_tdata_i", in.rx.data);
  pins.input("rx_tkeep_i", in.rx.keep);
  pins.input("rx_tlast_i", in.rx.last);
  pins.input("pass_tready_i", in.pass_ready);
  pins.input("tx_tready_i", in.tx_ready);
  pins.output("rx_tready_o", out.rx_ready);
  pins.output("pass_tvalid_o", out.pass.valid);
  pins.output("pass_tdata_o", out.pass.data, {.elements = &passing_slots_});
  pins.output("pass_tkeep_o", out.pass.keep, {.elements = &passing_slots_});
  pins.output("pass_tlast_o", out.pass.last);
  out.tx.outputs(pins, "tx_");
  pins.output("ignored_o", out.ignored);
  pins.output("refused_o", out.refused);
}

}  // namespace lemni::switching
