#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"

namespace lemni::phy {

/// Twin of ib_deskew. enable must change only in reset.
class DeskewTwin {
 public:
  struct Inputs {
    bool rst = false;
    LaneMask enable = 0;
    LaneMask valid = 0;
    LaneMask mark = 0;
    LaneWords data{};
    bool ready = false;
  } in;
  struct Outputs {
    bool valid = false;
    bool mark = false;
    LaneWords data{};
    bool aligned = false;
    bool error = false;
  } out;

  DeskewTwin(int lanes, int width, int depth)
      : lanes_(lanes), width_(width), depth_(depth), queues_(lanes * depth) {}

  void clock() {
    bool fault = loaded_ && !out.valid;
    bool all_waiting = in.enable != 0;
    for (int lane = 0; lane < lanes_; ++lane) {
      if (!(in.enable >> lane & 1)) continue;
      all_waiting &= written_[lane] != read_;
      const bool mark = in.mark >> lane & 1;
      if (!(in.valid >> lane & 1) || (written_[lane] == 0 && !mark)) continue;
      fault |= written_[lane] - read_ == depth_;
      entry(lane, written_[lane]++) = {in.data[lane], mark};
    }
    if (in.ready) loaded_ = out.valid = false;
    if (all_waiting && !loaded_) load();

    out.error = fault && !in.rst;
    if (in.rst || fault) {
      written_ = {};
      read_ = 0;
      loaded_ = out.valid = out.aligned = false;
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("enable_i", in.enable);
    pins.input("valid_i", in.valid);
    pins.input("mark_i", in.mark);
    pins.input("data_i", in.data, {.element_bits = width_});
    pins.input("ready_i", in.ready);
    pins.output("valid_o", out.valid);
    pins.output("mark_o", out.mark, {.when = &out.valid});
    pins.output("data_o", out.data,
                {.element_bits = width_, .when = &out.valid, .elements = &in.enable});
    pins.output("aligned_o", out.aligned);
    pins.output("error_o", out.error);
  }

 private:
  struct Entry {
    LaneWord word;
    bool mark = false;
  };

  Entry& entry(int lane, std::uint64_t number) {
    return queues_[lane * depth_ + (number & (depth_ - 1))];
  }

  void load() {
    unsigned marks = 0;
    for (int lane = 0; lane < lanes_; ++lane) {
      if (!(in.enable >> lane & 1)) continue;
      out.data[lane] = entry(lane, read_).word;
      marks |= unsigned{entry(lane, read_).mark} << lane;
    }
    ++read_;
    out.mark = marks != 0;
    out.valid = marks == 0 || marks == in.enable;
    loaded_ = out.aligned = true;
  }

  int lanes_;
  int width_;
  std::uint64_t depth_;
  std::vector<Entry> queues_;
  std::array<std::uint64_t, kMaxLanes> written_{};
  std::uint64_t read_ = 0;
  bool loaded_ = false;
};

}  // namespace lemni::phy
