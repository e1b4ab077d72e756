#include "lemni/switch/twin/output_twin.hpp"

#include <utility>

namespace lemni::switching {

void OutputTwin::Timer::clock(bool tick, bool blocked, bool start, int stall_count) {
  if (stalled_for_ > 0) {
    stalled_for_ -= tick;
  } else if (start) {
    if (!expired()) stalls_.sent();
    if (expired() && stalls_.dropped(stall_count)) stalled_for_ = kStalledLives * kTicksInALife;
    age_ = 0;
  } else if (!expired()) {
    age_ = blocked ? age_ + tick : 0;
  }
}

OutputTwin::OutputTwin(const Build& build, int port)
    : build_(build), port_(port), lanes_(build.vls + 1), editor_(build.bytes) {
  for (Lane& lane : lanes_) lane.queues.resize(build.ports + 1);
}

bool OutputTwin::idle() const {
  return load_ == 0 && !read_ && !checked_ && !leaving_ && !fault_ &&
         std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.waiting == 0; });
}

void OutputTwin::push(int lane, const Flit& flit) {
  lanes_[lane].queues[flit.source].push_back(flit);
  lanes_[lane].waiting |= bit(flit.source);
  ++lanes_[lane].pushed;
}

void OutputTwin::measure() {
  constexpr int kWordsUnderWay = 2;
  const int most = build_.queue_words - build_.packet_words() - kWordsUnderWay;
  load_ = std::exchange(has_long_queue_, false) ? 2 : 0;
  for (Lane& lane : lanes_) {
    lane.room = ~std::uint64_t{0};
    for (std::uint64_t sources = lane.waiting; sources != 0; sources &= sources - 1) {
      const int source = std::countr_zero(sources);
      const int level = static_cast<int>(lane.queues[source].size());
      if (level > most) lane.room &= ~bit(source);
      has_long_queue_ |= level >= build_.queue_words / 4;
      load_ = std::max(load_, 1U);
    }
  }
}

std::optional<OutputTwin::Chosen> OutputTwin::choose(std::uint64_t room) {
  std::uint64_t may_start = 0, has_word = 0;
  for (int index = 0; index <= build_.vls; ++index) {
    const Lane& lane = lanes_[index];
    if (!lane.sources.next(lane.waiting, lane.waiting)) continue;
    has_word |= bit(index);
    if ((room & bit(index)) != 0 || lane.timer.expired()) may_start |= bit(index);
  }
  const std::optional<int> index = lane_arbiter_.next(may_start, has_word);
  if (!index) return {};
  Lane& lane = lanes_[*index];
  const int source = lane.sources.next(lane.waiting, lane.waiting).value_or(0);
  std::deque<Flit>& queue = lane.queues[source];
  Chosen chosen{queue.front(), *index, lane_arbiter_.between_packets()};
  if (chosen.first && lane.timer.expired()) chosen.fault = Counter::hoq;
  queue.pop_front();
  if (queue.empty()) lane.waiting &= ~bit(source);
  lane.sources.take(source, chosen.flit.word.last);
  lane_arbiter_.take(*index, chosen.flit.word.last);
  return chosen;
}

void OutputTwin::weigh(Forwarding& rules, std::uint64_t starved, bool advances) {
  Marker* marker = rules.marker(port_);
  if (std::exchange(counts_mark_, false)) marker->count_mark();
  for (int index = 0; index <= build_.vls; ++index) {
    Lane& lane = lanes_[index];
    const bool leaves = advances && read_ && read_->lane == index;
    if (leaves && read_->first && lane.congested) {
      counts_mark_ = read_->picked = marker->picks(link::decode<link::Lrh>(read_->flit.word.data));
    }
    lane.congested =
        marker != nullptr && index < build_.vls &&
        marker->congested(std::int64_t{lane.words} * build_.bytes, (starved & bit(index)) != 0);
    lane.words += std::exchange(lane.pushed, 0) - (leaves ? 1 : 0);
  }
}

std::optional<Flit> OutputTwin::finish(Chosen chosen) {
  if (chosen.first) {
    fault_ = chosen.fault;
    dropping_ = chosen.fault.has_value();
    editor_.begin(chosen.flit.word, chosen.lane == build_.vls ? 15 : chosen.lane, chosen.picked);
  }
  editor_.edit(chosen.flit.word);
  return dropping_ ? std::nullopt : std::optional(chosen.flit);
}

void OutputTwin::clock(Forwarding& rules, const Signals& signals) {
  if (const auto fault = std::exchange(fault_, {})) rules.count(port_, *fault);
  measure();
  std::uint64_t blocked = 0;
  for (int index = 0; index <= build_.vls; ++index) {
    const Lane& lane = lanes_[index];
    if (lane.waiting != 0 && lane.sources.between_packets()) blocked |= bit(index) & ~signals.room;
  }

  if (build_.congestion) weigh(rules, signals.starved, signals.ready || !leaving_);
  int started = -1;
  if (signals.ready || !leaving_) {
    leaving_ = checked_ ? finish(*checked_) : std::nullopt;
    checked_ = std::exchange(read_, choose(signals.room));
    if (checked_ && !checked_->fault && !rules.may_leave(port_, checked_->flit.key)) {
      checked_->fault = Counter::xmit_constraint;
    }
    if (read_ && read_->first) started = read_->lane;
  }

  for (int index = 0; index <= build_.vls; ++index) {
    Timer& timer = lanes_[index].timer;
    timer.clock(signals.tick, (blocked & bit(index)) != 0, started == index,
                rules.vl_stall_count(port_));
    if (!hoq_life_ns(rules.hoq_life(port_))) timer = {};
  }
}

}  // namespace lemni::switching
