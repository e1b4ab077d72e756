#pragma once

#include <array>

#include "lemni/phy/flat_queue.hpp"
#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// Each lane's words wait, from its first marked one, until every lane has one. A lane that leads
/// by more than `depth`, or marks that disagree, start the search again.
template <class Word>
class Deskew {
 public:
  explicit Deskew(std::size_t depth) : depth_(depth) {}

  [[nodiscard]] bool aligned() const { return aligned_; }
  /// Whether a word of each lane is on show.
  [[nodiscard]] bool valid() const { return showing_ && marks_agree_; }
  const Word& operator[](int lane) const { return lanes_[lane].data()->word; }

  void clock(int width, bool taken, LaneMask valid, LaneMask marks,
             const std::array<Word, kMaxLanes>& words) {
    if (showing_ && !marks_agree_) return clear();
    const std::size_t shown = showing_;
    started_ |= valid & marks;
    bool all_waiting = true;
    int marks_shown = 0;
    for (int lane = 0; lane < width; ++lane) {
      FlatQueue<Entry>& queue = lanes_[lane];
      const std::size_t waiting = queue.size() - shown;
      queue.take(taken ? shown : 0);
      all_waiting &= waiting > 0;
      if (waiting > 0) marks_shown += queue.data()->mark;
      if (!((valid & started_) >> lane & 1)) continue;
      if (waiting == depth_) return clear();
      Entry& entry = *queue.extend(1);
      entry.word = words[lane];
      entry.mark = marks >> lane & 1;
    }
    showing_ = all_waiting || (shown && !taken);
    aligned_ |= showing_;
    if (all_waiting) marks_agree_ = marks_shown == 0 || marks_shown == width;
  }

  void clear() {
    for (FlatQueue<Entry>& queue : lanes_) queue.clear();
    started_ = 0;
    showing_ = aligned_ = false;
  }

 private:
  struct Entry {
    Word word;
    bool mark;
  };

  std::size_t depth_;
  LaneMask started_ = 0;
  bool showing_ = false;
  bool marks_agree_ = false;
  bool aligned_ = false;
  std::array<FlatQueue<Entry>, kMaxLanes> lanes_;
};

}  // namespace lemni::phy
