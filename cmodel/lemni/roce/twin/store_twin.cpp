#include "lemni/roce/twin/store_twin.hpp"

#include <utility>

namespace lemni::roce {

Meter::Step Meter::take(const Beat& beat, bool marked_bad) {
  if (!beat.valid) return {};
  const bool first = !std::exchange(open_, !beat.last);
  if (first) {
    frame_.clear();
    beats_ = 0;
  }
  if (beats_ == kMaxBeats) return {};
  beat.append_to(frame_);
  const bool bad = !beat.last || marked_bad || frame_.size() < link::kWireBytes<Ethernet>;
  return {true, first, ++beats_ == kMaxBeats || beat.last, bad};
}

void StoreTwin::advance() {
  out = offset_ < current_.leaves.size() ? Beat::of(current_.leaves, offset_) : Beat{};
  priority_ = current_.priority;
  offset_ += kBeatBytes;
  if (current_.stored_beats == 0 && offset_ >= current_.leaves.size()) {
    if (orders_.empty() || orders_.front().from_cycle > cycle_) return;
    current_ = std::move(orders_.front().order);
    orders_.pop_front();
    offset_ = 0;
  }
  if (current_.stored_beats == 0) return;
  --current_.stored_beats;
  --level;
}

void StoreTwin::clock(bool write, std::optional<Order> order, bool ready,
                      std::uint8_t paused_priorities) {
  constexpr int kBlockRamCycles = 2;
  room = level < capacity_ - kMaxBeats;
  if (ready || !out.valid) advance();
  paused = (paused_priorities >> priority_ & 1) != 0;
  level += write;
  if (order) orders_.push_back({std::move(*order), cycle_ + kBlockRamCycles});
  ++cycle_;
}

}  // namespace lemni::roce
