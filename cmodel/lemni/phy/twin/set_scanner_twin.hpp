#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/lane_words.hpp"
#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {

/// Twin of ib_set_scanner.
class SetScannerTwin {
 public:
  struct Inputs {
    bool rst = false;
    LaneMask valid = 0;
    LaneWords lanes{};
    bool stay = false;
  } in;
  struct Outputs {
    bool done = false;
    bool found = false;
    bool has_offer = false;
    std::uint8_t lane = 0;
    bool inverted = false;
    TrainingSet set;
  } out;

  SetScannerTwin(int lanes, int serdes_bits) : lanes_(lanes), serdes_bits_(serdes_bits) {}

  void clock() {
    out.done = out.found = out.has_offer = false;
    if (in.rst) {
      lane_ = out.lane = captured_ = waited_ = 0;
    } else if (captured_ == kPairBits) {
      if (++waited_ == kReadCycles) end_look(find_set(window_));
    } else if (in.valid >> lane_ & 1) {
      window_.copy(captured_, in.lanes[lane_], 0, serdes_bits_);
      captured_ += serdes_bits_;
      waited_ = 0;
    } else if (++waited_ == kSilenceCycles) {
      end_look(std::nullopt);
    }
  }

  void pins(Pins& pins) {
    pins.input("rst_i", in.rst);
    pins.input("valid_i", in.valid);
    pins.input("lanes_i", in.lanes, {.element_bits = serdes_bits_});
    pins.input("stay_i", in.stay);
    pins.output("done_o", out.done);
    pins.output("found_o", out.found);
    pins.output("lane_o", out.lane, {.when = &out.found});
    pins.output("number_o", out.set.lane, {.when = &out.found});
    pins.output("inverted_o", out.inverted, {.when = &out.found});
    pins.output("kind_o", out.set.kind, {.when = &out.found});
    pins.output("offer_o", out.set.offer, {.when = &out.has_offer});
  }

 private:
  static constexpr int kReadCycles = 35;
  static constexpr int kSilenceCycles = 128;

  void end_look(const std::optional<FoundSet>& found) {
    out.done = true;
    if (found) {
      out.found = true;
      out.has_offer = found->set.kind == SetKind::ts3;
      out.lane = lane_;
      out.inverted = found->inverted;
      out.set = found->set;
    }
    lane_ = in.stay ? out.lane : (lane_ + 1) % lanes_;
    captured_ = waited_ = 0;
  }

  int lanes_;
  int serdes_bits_;
  int lane_ = 0;
  int captured_ = 0;
  int waited_ = 0;
  Bits<kPairBits> window_;
};

}  // namespace lemni::phy
