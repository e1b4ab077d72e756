// How a lane of 66-bit blocks finds its boundaries and its markers.
#pragma once

#include <cstdint>
#include <span>

#include "lemni/phy/block_pcs_format.hpp"

namespace lemni::phy {

/// Block lock as in IEEE 802.3 Clause 49: 64 good sync headers in a row give it, and 16 bad ones in
/// 64 end it.
class BlockLock {
 public:
  struct Verdict {
    bool slip = false;
    bool locked = false;
    bool error = false;  ///< A bad header while locked.
  };

  Verdict test(std::span<const std::uint8_t> headers) {
    Verdict verdict;
    for (const std::uint8_t header : headers) {
      ++tested_;
      if (header == kSyncData || header == kSyncControl) continue;
      ++bad_;
      verdict.error = locked_;
    }
    verdict.slip = bad_ >= (locked_ ? kBadThatUnlock : 1);
    if (verdict.slip || tested_ >= kWindow) {
      locked_ = !verdict.slip;
      tested_ = bad_ = 0;
    }
    verdict.locked = locked_;
    return verdict;
  }

 private:
  static constexpr int kWindow = 64;
  static constexpr int kBadThatUnlock = 16;

  bool locked_ = false;
  int tested_ = 0;
  int bad_ = 0;
};

/// One clean Fire codeword gives lock, and eight in a row that cannot be corrected end it.
class FireLock {
 public:
  [[nodiscard]] bool locked() const { return locked_; }

  /// Without lock. Returns whether to slip: not for the word that has the last slip in it.
  bool search(bool clean) {
    locked_ = clean;
    failures_ = 0;
    return slipped_ = !clean && !slipped_;
  }
  /// With lock.
  void watch(bool failed) {
    failures_ = failed ? failures_ + 1 : 0;
    locked_ = failures_ < kFailuresThatUnlock;
  }

 private:
  static constexpr int kFailuresThatUnlock = 8;

  bool locked_ = false;
  bool slipped_ = false;
  int failures_ = 0;
};

/// One marker gives lock, and four in a row that are missing end it.
class BlockMarkerLock {
 public:
  bool locked = false;
  bool peer_locked = false;  ///< As the latest marker said.

  /// Regroups a beat of that many descrambled blocks so that markers begin one, and returns its
  /// place in the period: 0 without lock.
  int take(BlockBeat& beat, int blocks) {
    const Block last = beat[1];
    if (staggered_) beat = {carried_, beat[0]};
    carried_ = last;
    const int place = place_;
    if (place == 0) {
      const bool present = BlockPcsFormat::is_marker(beat[0]);
      misses_ = present || !locked ? 0 : misses_ + 1;
      locked = present || (locked && misses_ < kMissesThatUnlock);
      if (present) peer_locked = (beat[0].payload & BlockPcsFormat::kSearching) == 0;
    }
    if (locked) place_ = (place + blocks) % BlockPcsFormat::kPeriodBlocks;
    if (!locked) staggered_ = blocks == 2 && BlockPcsFormat::is_marker(last);
    return place;
  }

 private:
  static constexpr int kMissesThatUnlock = 4;

  int place_ = 0;
  int misses_ = 0;
  bool staggered_ = false;
  Block carried_;
};

}  // namespace lemni::phy
