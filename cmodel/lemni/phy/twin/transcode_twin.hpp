#pragma once

#include "lemni/common/pins.hpp"
#include "lemni/phy/transcode.hpp"

namespace lemni::phy {

/// The groups of one word of the widest datapath.
using GroupWord = Bits<kMaxSlots / kGroupBlocks * kGroupBits>;

/// Twin of ib_256b257b_encoder.
class TranscodeEncoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    Headers headers{};
    Payloads payloads{};
  } in;
  struct Outputs {
    bool valid = false;
    GroupWord groups{};
  } out;

  explicit TranscodeEncoderTwin(int groups) : groups_(groups) {}

  void clock() { clock(in.rst, {in.valid, in.headers, in.payloads}); }
  void clock(bool rst, const BlockWord& word) {
    out.valid = word.valid && !rst;
    for (int group = 0, slot = 0; out.valid && group < groups_; ++group, slot += kGroupBlocks) {
      transcode({word[slot], word[slot + 1], word[slot + 2], word[slot + 3]},
                out.groups.words.data(), group * kGroupBits);
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
    pins.input("payloads_i", in.payloads);
    pins.output("valid_o", out.valid);
    pins.output("groups_o", out.groups, {.when = &out.valid});
  }

 private:
  int groups_;
};

/// Twin of ib_256b257b_decoder.
class TranscodeDecoderTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool valid = false;
    bool damaged = false;
    GroupWord groups{};
  } in;
  BlockWord out;

  explicit TranscodeDecoderTwin(int groups) : groups_(groups) {}

  void clock() { clock(in.rst, in.valid, in.damaged, in.groups); }
  void clock(bool rst, bool valid, bool damaged, const GroupWord& groups) {
    out.valid = valid && !rst;
    for (int group = 0, slot = 0; valid && group < groups_; ++group) {
#pragma GCC unroll 4
      for (const Block& block : untranscode(groups.words.data(), group * kGroupBits)) {
        out.set(slot++, block);
      }
    }
    if (valid && damaged) out.headers.fill(kSyncInvalid);
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("damaged_i", in.damaged);
    pins.input("groups_i", in.groups);
    pins.output("valid_o", out.valid);
    pins.output("headers_o", out.headers, {.element_bits = kSyncBits, .when = &out.valid});
    pins.output("payloads_o", out.payloads, {.when = &out.valid});
  }

 private:
  int groups_;
};

}  // namespace lemni::phy
