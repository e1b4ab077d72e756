#pragma once

#include <cstdint>
#include <vector>

namespace lemni::fec {

/// The timing of a block decoder. A word's beats come in with gaps, and leave on consecutive
/// cycles, from `latency` cycles after the last one came.
template <class Word>
class WordQueue {
 public:
  WordQueue(int beats, int latency, const Word& blank = {})
      : beats_(beats), latency_(latency), slots_(latency / beats + 3, Slot{blank}) {}

  /// One clock edge. Calls `take(word, beat)` if a beat comes in, and `give(word, beat)` if one is
  /// to show at the outputs.
  template <class Take, class Give>
  void clock(bool rst, bool valid, Take take, Give give) {
    ++now_;
    if (rst) in_ = out_ = {};
    if (valid && !rst) {
      take(slots_[in_.slot].word, in_.beat);
      slots_[in_.slot].due = now_ + latency_ - 1;
      advance(in_);
    }
    if (out_.slot != in_.slot && slots_[out_.slot].due <= now_) {
      give(slots_[out_.slot].word, out_.beat);
      advance(out_);
    }
  }

 private:
  struct Slot {
    Word word;
    std::uint64_t due = 0;
  };
  struct Place {
    std::size_t slot = 0;
    int beat = 0;
  };

  void advance(Place& place) const {
    if (++place.beat == beats_) place = {place.slot + 1 == slots_.size() ? 0 : place.slot + 1, 0};
  }

  int beats_;
  int latency_;
  std::vector<Slot> slots_;
  Place in_;
  Place out_;
  std::uint64_t now_ = 0;
};

}  // namespace lemni::fec
