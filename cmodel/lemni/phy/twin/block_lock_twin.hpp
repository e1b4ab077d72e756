// Twins of the state machines that lock one lane of the 64B/66B coding sublayer.
#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/block_pcs_format.hpp"

namespace lemni::phy {

/// Twin of ib_block_lock.
class BlockLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    std::array<std::uint8_t, 2> headers{};
  } in;
  struct Outputs {
    bool slip = false;
    bool locked = false;
    bool error = false;
  } out;

  BlockLockTwin(int blocks, int settle) : blocks_(blocks), settle_(settle) {}

  void clock() {
    out.slip = out.error = false;
    if (in.rst) {
      out.locked = false;
      settling_ = tested_ = bad_ = 0;
    } else if (in.valid && settling_ > 0) {
      --settling_;
    } else if (in.valid) {
      test_headers();
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
    pins.output("slip_o", out.slip);
    pins.output("locked_o", out.locked);
    pins.output("error_o", out.error);
  }

 private:
  static constexpr int kWindow = 64;
  static constexpr int kTooManyBad = 16;

  void test_headers() {
    for (int block = 0; block < blocks_; ++block, ++tested_) {
      if (in.headers[block] == kSyncData || in.headers[block] == kSyncControl) continue;
      ++bad_;
      out.error = out.locked;
    }
    out.slip = bad_ >= (out.locked ? kTooManyBad : 1);
    if (!out.slip && tested_ < kWindow) return;
    out.locked = !out.slip;
    settling_ = out.slip ? settle_ : 0;
    tested_ = bad_ = 0;
  }

  int blocks_;
  int settle_;
  int settling_ = 0;
  int tested_ = 0;
  int bad_ = 0;
};

/// Twin of ib_fire_lock.
class FireLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool checked = false;
    bool clean = false;
    bool decoded = false;
    bool failed = false;
  } in;
  struct Outputs {
    bool slip = false;
    bool locked = false;
  } out;

  void clock() {
    out.slip = false;
    if (!out.locked && in.checked) {
      out.locked = in.clean;
      out.slip = !in.clean && ++dirty_words_ % 2 == 1;
    } else if (out.locked && in.decoded) {
      failures_ = in.failed ? failures_ + 1 : 0;
      out.locked = failures_ < kTooManyFailures;
    }
    if (in.rst) out = {};
    if (!out.locked) failures_ = 0;
    if (out.locked || in.rst) dirty_words_ = 0;
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("checked_i", in.checked);
    pins.input("clean_i", in.clean);
    pins.input("decoded_i", in.decoded);
    pins.input("failed_i", in.failed);
    pins.output("slip_o", out.slip);
    pins.output("locked_o", out.locked);
  }

 private:
  static constexpr int kTooManyFailures = 8;

  unsigned dirty_words_ = 0;
  int failures_ = 0;
};

/// Twin of ib_block_marker_lock.
class BlockMarkerLockTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    BlockBeat blocks;
  } in;
  struct Outputs {
    bool locked = false;
    bool peer_locked = false;
    bool valid = false;
    bool first = false;
    BlockBeat blocks;
  } out;

  explicit BlockMarkerLockTwin(int blocks) : blocks_(blocks) {}

  void clock() {
    out.valid = false;
    if (in.rst) {
      out.locked = out.peer_locked = staggered_ = false;
      place_ = 0;
    } else if (in.valid) {
      take_beat();
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("blocks_i", in.blocks);
    pins.output("locked_o", out.locked);
    pins.output("peer_locked_o", out.peer_locked);
    pins.output("valid_o", out.valid);
    pins.output("first_o", out.first, {.when = &out.valid});
    pins.output("blocks_o", out.blocks, {.when = &out.valid});
  }

 private:
  using Format = BlockPcsFormat;
  static constexpr int kTooManyMisses = 4;

  void take_beat() {
    out.blocks = in.blocks;
    if (staggered_) {
      put_block(out.blocks, 0, carried_);
      put_block(out.blocks, 1, block_at(in.blocks, 0));
    }
    carried_ = block_at(in.blocks, blocks_ - 1);
    if (place_ == 0) {
      const bool present = Format::is_marker(block_at(out.blocks, 0));
      if (present) out.peer_locked = !(block_at(out.blocks, 0).payload & Format::kSearching);
      misses_ = present || !out.locked ? 0 : misses_ + 1;
      out.locked = present || (out.locked && misses_ < kTooManyMisses);
    }
    out.valid = place_ >= Format::kMarkerBlocks;
    out.first = place_ == Format::kMarkerBlocks;
    if (out.locked) {
      place_ = (place_ + blocks_) % Format::kPeriodBlocks;
    } else {
      staggered_ = blocks_ == 2 && Format::is_marker(carried_);
    }
  }

  int blocks_;
  int place_ = 0;
  int misses_ = 0;
  bool staggered_ = false;
  Block carried_;
};

}  // namespace lemni::phy
