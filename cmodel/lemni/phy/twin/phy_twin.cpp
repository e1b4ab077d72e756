#include "lemni/phy/twin/phy_twin.hpp"

#include <algorithm>
#include <bit>

#include "lemni/phy/twin/codings_twin.hpp"
#include "lemni/phy/twin/lanes_twin.hpp"
#include "lemni/phy/twin/training_twin.hpp"

namespace lemni::phy {
namespace {

constexpr std::uint8_t kPhyTest = 7;

LaneMask mirrored(LaneMask mask, int lanes) {
  LaneMask result = 0;
  for (; mask != 0; mask &= mask - 1) result |= 1 << (lanes - 1 - std::countr_zero(mask));
  return result;
}

CodingEvents mirrored(CodingEvents events, int lanes) {
  std::reverse(events.lane_errors.begin(), events.lane_errors.begin() + lanes);
  events.fire_corrected = mirrored(events.fire_corrected, lanes);
  events.fire_uncorrectable = mirrored(events.fire_uncorrectable, lanes);
  events.symbol_errors = mirrored(events.symbol_errors, lanes);
  return events;
}

}  // namespace

struct PhyTwin::Blocks {
  explicit Blocks(const PhyShape& shape)
      : shape(shape),
        training({shape.lanes, shape.serdes_bits, shape.abilities, shape.cycles_per_ms}),
        codings(shape),
        lanes({shape.lanes, shape.serdes_bits, shape.abilities.speeds >= mask(Speed::hdr)}) {}

  void drive(const Inputs& in, Speed speed);
  void give(Outputs& out);

  PhyShape shape;
  TrainingTwin training;
  CodingsTwin codings;
  LanesTwin lanes;
  bool testing = false;
  bool test_invert = false;
  Speed test_speed = Speed::sdr;
};

void PhyTwin::Blocks::drive(const Inputs& in, Speed speed) {
  const bool coded = training.out.pcs_enable;
  training.in.rst = in.rst || in.prbs;
  training.in.enabled = in.enabled;
  training.in.command = static_cast<PhysicalState>(in.command);
  training.in.sleep_when_down = in.sleep_when_down;
  training.in.lanes_request = lanes.out.tx.request;
  training.in.lanes_valid = codings.in.lanes_valid = lanes.out.rx.valid;
  training.in.pcs_locked = codings.out.locked;
  training.in.pcs_overdue = codings.out.overdue;
  if (!coded) copy_lanes(training.in.lanes, lanes.out.rx.lanes, shape.lanes);
  codings.in.rst = lanes.in.rst = in.rst;

  const LaneSettings& settings = training.out.settings;
  lanes.in.pam4 = is_pam4(speed);
  lanes.in.tx_reverse = settings.tx_reverse;
  lanes.in.tx_valid = coded ? codings.out.lanes_valid : training.out.lanes_valid;
  lanes.in.rx_invert = testing ? low_mask(test_invert ? shape.lanes : 0) : settings.rx_invert;
  lanes.in.rx_reverse = settings.rx_reverse;
  lanes.in.rx_slip = codings.out.slip;
  lanes.in.prbs = testing;
  lanes.in.prbs_lane = in.prbs_lane;
}

void PhyTwin::Blocks::give(Outputs& out) {
  codings.in.enable = training.out.pcs_enable;
  codings.in.mode = training.out.mode;
  codings.in.lanes_request = lanes.out.tx.request;
  codings.settle();

  const LaneSettings& settings = training.out.settings;
  out.state = testing ? kPhyTest : static_cast<std::uint8_t>(training.out.state);
  out.link_up = training.out.link_up;
  out.width = training.out.mode.width;
  out.fec = training.out.mode.fec;
  out.serdes.speed = testing ? test_speed : training.out.mode.speed;
  out.serdes.tx_enable = testing ? low_mask(shape.lanes) : settings.tx_enable;
  out.tx_request = codings.out.tx_request;
  out.rx.valid = false;
  if (codings.out.rx.valid) out.rx = codings.out.rx;
  out.recovered = training.out.recovered;
  out.downed = training.out.downed;
  out.events = settings.rx_reverse ? mirrored(codings.out.events, shape.lanes) : codings.out.events;
  out.prbs_locked = lanes.out.prbs.locked;
  out.prbs_errors = lanes.out.prbs.errors;
}

PhyTwin::PhyTwin(const PhyShape& shape) : blocks_(std::make_unique<Blocks>(shape)) {
  blocks_->give(out);
}

PhyTwin::~PhyTwin() = default;

void PhyTwin::clock() {
  Blocks& blocks = *blocks_;
  blocks.drive(in, out.serdes.speed);
  // In this order, each reads the others' words as they were before the edge.
  blocks.codings.clock(in.tx, blocks.lanes.out.rx.lanes);
  blocks.lanes.clock(blocks.codings.in.enable ? blocks.codings.out.lanes
                                              : blocks.training.out.lanes);
  blocks.training.clock();

  const std::uint32_t offered = in.enabled.speeds & blocks.shape.abilities.speeds;
  blocks.test_speed = static_cast<Speed>(std::bit_width(offered >> 1));
  blocks.test_invert = in.prbs_invert;
  blocks.testing = in.prbs && !in.rst;
  blocks.give(out);
}

void PhyTwin::clock_tx() {
  blocks_->lanes.clock_tx();
  copy_lanes(out.serdes.tx_words, blocks_->lanes.out.tx.words, blocks_->shape.lanes);
}

void PhyTwin::clock_rx(LaneMask lanes) { blocks_->lanes.clock_rx(lanes, in.rx_words); }

void PhyTwin::pins(Pins& pins) {
  const int bits = blocks_->shape.serdes_bits;
  pins.block("u_training", blocks_->training);
  pins.block("u_codings", blocks_->codings);
  pins.block("u_lanes", blocks_->lanes);

  pins.input("rst_i", in.rst);
  pins.input("speeds_i", in.enabled.speeds);
  pins.input("widths_i", in.enabled.widths);
  pins.input("fecs_i", in.enabled.fecs);
  pins.input("command_i", in.command);
  pins.input("sleep_when_down_i", in.sleep_when_down);
  pins.input("tx_valid_i", in.tx.valid);
  pins.input("tx_kinds_i", in.tx.kinds, {.element_bits = kKindBits});
  pins.input("tx_data_i", in.tx.data);
  pins.input("rx_words_i", in.rx_words, {.element_bits = bits});
  pins.input("prbs_i", in.prbs);
  pins.input("prbs_lane_i", in.prbs_lane);
  pins.input("prbs_invert_i", in.prbs_invert);

  pins.output("state_o", out.state);
  pins.output("link_up_o", out.link_up);
  pins.output("speed_o", out.serdes.speed);
  pins.output("width_o", out.width);
  pins.output("fec_o", out.fec);
  pins.output("tx_request_o", out.tx_request);
  pins.output("rx_valid_o", out.rx.valid);
  pins.output("rx_kinds_o", out.rx.kinds, {.element_bits = kKindBits, .when = &out.rx.valid});
  pins.output("rx_data_o", out.rx.data, {.when = &out.rx.valid});
  pins.output("tx_words_o", out.serdes.tx_words, {.element_bits = bits});
  pins.output("tx_enable_o", out.serdes.tx_enable);
  pins.output("prbs_locked_o", out.prbs_locked);
  pins.output("prbs_errors_o", out.prbs_errors);
  pins.output("recovered_o", out.recovered);
  pins.output("downed_o", out.downed);
  out.events.pins(pins);
}

}  // namespace lemni::phy
