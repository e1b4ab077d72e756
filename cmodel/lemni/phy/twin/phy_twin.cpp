#include "lemni/phy/twin/phy_twin.hpp"

#include <bit>

#include "lemni/common/error.hpp"
#include "lemni/phy/coding.hpp"
#include "lemni/phy/twin/block_coder_twin.hpp"
#include "lemni/phy/twin/block_receiver.hpp"
#include "lemni/phy/twin/block_transmitter.hpp"
#include "lemni/phy/twin/lanes.hpp"
#include "lemni/phy/twin/rs_receiver.hpp"
#include "lemni/phy/twin/rs_transmitter.hpp"
#include "lemni/phy/twin/symbol_receiver.hpp"
#include "lemni/phy/twin/symbol_transmitter.hpp"
#include "lemni/phy/twin/training.hpp"

namespace lemni::phy {
namespace {

constexpr std::uint8_t kPhyTest = 7;
const SublayerOutputs kNoSublayer;

CodingEvents mirrored(const CodingEvents& seen, int lanes) {
  CodingEvents events{seen.codeword, seen.corrected, seen.uncorrectable, seen.errors};
  for (int lane = 0, opposite = lanes - 1; lane < lanes; ++lane, --opposite) {
    events.lane_errors[lane] = seen.lane_errors[opposite];
    events.fire_corrected |= (seen.fire_corrected >> opposite & 1) << lane;
    events.fire_uncorrectable |= (seen.fire_uncorrectable >> opposite & 1) << lane;
    events.symbol_errors |= (seen.symbol_errors >> opposite & 1) << lane;
  }
  return events;
}

std::unique_ptr<Sublayer> make_sublayer(const PhyShape& shape, const Mode& mode) {
  if (is_reed_solomon(mode.fec)) {
    return std::make_unique<Halves<RsTransmitter, RsReceiver>>(rs_format(shape, mode), "g_rs.");
  }
  if (is_8b10b(mode.speed)) {
    return std::make_unique<Halves<SymbolTransmitter, SymbolReceiver>>(
        SymbolPcsFormat{shape.bytes, shape.lanes, shape.serdes_bits}, "g_symbols.u_pcs.");
  }
  return std::make_unique<Halves<BlockTransmitter, BlockReceiver>>(block_format(shape, mode),
                                                                   "g_block.");
}

}  // namespace

struct PhyTwin::Blocks {
  PhyShape shape;
  Training training{shape};
  Lanes lanes{shape.lanes, shape.serdes_bits, shape.abilities.speeds >= mask(Speed::hdr)};
  bool has_block_coders = false;
  BlockEncoderTwin encoder{shape.slots()};
  BlockDecoderTwin decoder{shape.slots()};
  std::array<std::unique_ptr<Sublayer>, kCodings> sublayers{};
  /// The one for the mode. It leaves reset a cycle after training enables it, and returns as late.
  Sublayer* sublayer = nullptr;
  bool held = true;
  int bits_without_lock = 0;
  bool testing = false;
  bool test_invert = false;

  [[nodiscard]] const SublayerOutputs& coded() const {
    return training.out.pcs_enable ? sublayer->out : kNoSublayer;
  }
  void connect(const Inputs& in, Speed speed);
  void give(const Inputs& in, Outputs& out) const;
};

PhyTwin::PhyTwin(const PhyShape& shape) : blocks_(new Blocks{shape}) {
  const std::vector<Mode> modes = modes_of(shape.abilities);
  if (modes.empty()) throw InputError("the speeds, widths and FECs of this PHY make no mode");
  for (const Mode& mode : modes) {
    std::unique_ptr<Sublayer>& sublayer = blocks_->sublayers[static_cast<int>(coding_of(mode))];
    if (!sublayer) sublayer = make_sublayer(shape, mode);
    blocks_->has_block_coders |= !is_8b10b(mode.speed);
  }
  blocks_->give(in, out);
}

PhyTwin::~PhyTwin() = default;

void PhyTwin::Blocks::connect(const Inputs& in, Speed speed) {
  const SublayerOutputs& pcs = coded();
  const LaneSettings& settings = training.out.settings;
  const bool overdue = bits_without_lock > 0 && bits_without_lock + shape.serdes_bits >
                                                    lock_bits(coding_of(training.out.mode));
  training.in = {in.rst || in.prbs,
                 in.enabled,
                 static_cast<PhysicalState>(in.command),
                 in.sleep_when_down,
                 lanes.out.request,
                 lanes.out.valid,
                 pcs.locked,
                 overdue};
  lanes.in = {.rst = in.rst,
              .pam4 = is_pam4(speed),
              .tx_reverse = settings.tx_reverse,
              .tx_valid = training.out.pcs_enable ? pcs.lanes_valid : training.out.lanes_valid,
              .rx_invert = testing ? LaneMask(test_invert ? ~0 : 0) : settings.rx_invert,
              .rx_reverse = settings.rx_reverse,
              .rx_slip = pcs.slip,
              .prbs = testing,
              .prbs_lane = in.prbs_lane};
  if (pcs.lanes_valid && !overdue) bits_without_lock += shape.serdes_bits;
  if (!training.out.pcs_enable || pcs.locked) bits_without_lock = 0;
}

void PhyTwin::Blocks::give(const Inputs& in, Outputs& out) const {
  const SublayerOutputs& pcs = coded();
  const Training::Outputs& link = training.out;
  const std::uint32_t offered = in.enabled.speeds & shape.abilities.speeds;
  out.state = testing ? kPhyTest : static_cast<std::uint8_t>(link.state);
  out.link_up = link.link_up;
  out.width = link.mode.width;
  out.fec = link.mode.fec;
  out.serdes.speed = testing ? static_cast<Speed>(std::bit_width(offered >> 1)) : link.mode.speed;
  out.serdes.tx_enable = testing ? low_mask(shape.lanes) : link.settings.tx_enable;
  out.tx_request = pcs.request;
  out.rx.valid = false;
  if (decoder.out.valid || pcs.frames.valid) out.rx = decoder.out.valid ? decoder.out : pcs.frames;
  out.recovered = link.recovered;
  out.downed = link.downed;
  out.events = pcs.events;
  if (link.settings.rx_reverse) out.events = mirrored(pcs.events, shape.lanes);
  out.prbs_locked = lanes.checker.out.locked;
  out.prbs_errors = lanes.checker.out.errors;
}

// In this order, each block reads the others' words as they were before the edge.
void PhyTwin::clock() {
  Blocks& phy = *blocks_;
  const Training::Outputs& link = phy.training.out;
  phy.connect(in, out.serdes.speed);
  phy.decoder.clock(in.rst, *phy.coded().blocks);
  phy.lanes.send(link.pcs_enable ? phy.coded().lanes : link.lanes);
  if (!phy.held) {
    phy.sublayer->clock({lanes(link.mode.width), in.tx, phy.encoder.out,
                         phy.training.in.lanes_request, phy.lanes.out.valid, phy.lanes.out.lanes});
  } else if (phy.sublayer != nullptr && !link.pcs_enable) {
    std::exchange(phy.sublayer, nullptr)->reset();
  }
  phy.held = in.rst || !link.pcs_enable;
  if (phy.has_block_coders) phy.encoder.clock(in.rst, in.tx);
  phy.training.clock(phy.lanes.out.lanes);
  phy.lanes.receive();

  if (link.pcs_enable && phy.sublayer == nullptr) {
    phy.sublayer = phy.sublayers[static_cast<int>(coding_of(link.mode))].get();
  }
  phy.test_invert = in.prbs_invert;
  phy.testing = in.prbs && !in.rst;
  phy.give(in, out);
}

void PhyTwin::clock_tx() { blocks_->lanes.clock_tx(out.serdes.tx_words); }

void PhyTwin::clock_rx(LaneMask lanes) { blocks_->lanes.clock_rx(lanes, in.rx_words); }

void PhyTwin::pins(Pins& pins) {
  const int bits = blocks_->shape.serdes_bits;
  if (blocks_->has_block_coders) {
    pins.block("u_codings.g_blocks.u_encoder", blocks_->encoder);
    pins.block("u_codings.g_blocks.u_decoder", blocks_->decoder);
  }
  for (int coding = 0; coding < kCodings; ++coding) {
    if (!blocks_->sublayers[coding]) continue;
    pins.block(indexed("u_codings.g_coding", coding, "g_built"), *blocks_->sublayers[coding]);
  }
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
