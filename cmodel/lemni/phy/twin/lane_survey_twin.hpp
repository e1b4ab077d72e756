#pragma once

#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/phy/negotiation.hpp"

namespace lemni::phy {

/// Twin of ib_lane_survey.
class LaneSurveyTwin {
 public:
  struct Inputs {
    bool clear = false;
    bool found = false;
    std::uint8_t lane = 0;
    std::uint8_t number = 0;
    bool inverted = false;
  } in;
  struct Outputs {
    bool complete = false;
    LaneMask inverted = 0;
    std::uint32_t low_to_low = 0;
    std::uint32_t low_to_high = 0;
    std::uint32_t high_to_low = 0;
    std::uint32_t high_to_high = 0;
  } out;

  explicit LaneSurveyTwin(int lanes) : survey_(lanes) {}

  [[nodiscard]] const LaneSurvey& survey() const { return survey_; }

  void clock() {
    if (in.clear) {
      survey_.clear();
      out = {};
    } else if (in.found) {
      survey_.record(in.lane, in.number, in.inverted);
      out = {survey_.complete(),
             survey_.inverted(),
             survey_.widths(Edge::low, Edge::low),
             survey_.widths(Edge::low, Edge::high),
             survey_.widths(Edge::high, Edge::low),
             survey_.widths(Edge::high, Edge::high)};
    }
  }

  void pins(Pins& pins) {
    pins.input("clear_i", in.clear);
    pins.input("found_i", in.found);
    pins.input("lane_i", in.lane);
    pins.input("number_i", in.number);
    pins.input("inverted_i", in.inverted);
    pins.output("complete_o", out.complete);
    pins.output("inverted_o", out.inverted);
    pins.output("low_to_low_o", out.low_to_low);
    pins.output("low_to_high_o", out.low_to_high);
    pins.output("high_to_low_o", out.high_to_low);
    pins.output("high_to_high_o", out.high_to_high);
  }

 private:
  LaneSurvey survey_;
};

}  // namespace lemni::phy
