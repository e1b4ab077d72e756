#include "lemni/phy/twin/block_lane_twin.hpp"

namespace lemni::phy {
namespace {

constexpr int kTransmitDepth = 16;
constexpr int kReceiveDepth = 4;

template <class To, class From>
To one_block(const From& from) {
  To to;
  to.copy(0, from, 0, kBlockBits);
  return to;
}

}  // namespace

void BlockScramblerTwin::clock() {
  for (int block = 0; in.valid && block < blocks_; ++block) {
    scrambler_.in.data.words[block] = block_at(in.blocks, block).payload;
  }
  scrambler_.in.rst = in.rst;
  scrambler_.in.valid = in.valid;
  scrambler_.clock();
  out.valid = scrambler_.out.valid;
  for (int block = 0; out.valid && block < blocks_; ++block) {
    put_block(out.blocks, block,
              {block_at(in.blocks, block).header, scrambler_.out.data.words[block]});
  }
}

void BlockScramblerTwin::pins(Pins& pins) {
  pins.block("u_scrambler", scrambler_);
  pins.output("valid_o", out.valid);
  pins.output("blocks_o", out.blocks, {.when = &out.valid});
}

BlockLaneTxTwin::BlockLaneTxTwin(const BlockPcsFormat& format)
    : fire_(format.fire),
      scrambler_(format.blocks(), false),
      queue_(kTransmitDepth),
      gearbox_(format.grain(), format.beat_bits() / format.grain(),
               format.serdes_bits / format.grain()) {}

void BlockLaneTxTwin::settle() {
  gearbox_.in.ready = in.request;
  gearbox_.settle();
}

// Stages are clocked last to first, so that each sees what the one before it held at the edge.
void BlockLaneTxTwin::clock() {
  settle();
  out.valid = in.request && gearbox_.out.valid && !in.rst;
  if (out.valid) out.word = gearbox_.out.data;
  if (in.rst) out.word = {};

  queue_.in = {in.rst, fire_ ? encoder_.out.valid : scrambler_.out.valid,
               fire_ ? one_block<BlockBeat>(encoder_.out.line) : scrambler_.out.blocks,
               gearbox_.out.ready};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = queue_.out.valid;
  gearbox_.in.data = queue_.out.data;
  gearbox_.clock();
  queue_.clock();
  out.room = queue_.out.level < kTransmitDepth / 2;

  if (fire_) {
    encoder_.in = {in.rst, scrambler_.out.valid, one_block<fec::fire::Beat>(scrambler_.out.blocks)};
    encoder_.clock();
  }
  scrambler_.in = {in.rst, in.valid, in.blocks};
  scrambler_.clock();
}

void BlockLaneTxTwin::pins(Pins& pins) {
  pins.block("u_scrambler", scrambler_);
  if (fire_) pins.block("g_fire.u_encoder", encoder_);
  pins.block("u_queue", queue_);
  pins.block("u_gearbox", gearbox_);
  pins.output("room_o", out.room);
  pins.output("valid_o", out.valid);
  pins.output("word_o", out.word);
}

BlockLaneRxTwin::BlockLaneRxTwin(const BlockPcsFormat& format)
    : fire_(format.fire),
      queue_(kReceiveDepth),
      gearbox_(format.grain(), format.serdes_bits / format.grain(),
               format.beat_bits() / format.grain()),
      block_lock_(format.blocks(), 6 * format.serdes_bits / format.beat_bits() + 2),
      descrambler_(format.blocks(), true),
      markers_(format.blocks()) {
  gearbox_.in.ready = true;
}

void BlockLaneRxTwin::clock() {
  const bool framed = fire_ ? fire_lock_.out.locked : block_lock_.out.locked;
  markers_.in = {in.rst || !framed, descrambler_.out.valid, descrambler_.out.blocks};
  markers_.clock();
  out.locked = markers_.out.locked;
  out.peer_locked = markers_.out.peer_locked;
  out.valid = markers_.out.valid;
  out.first = markers_.out.first;
  out.blocks = markers_.out.blocks;

  fire_ ? clock_fire() : clock_block_lock();
  descrambler_.clock();

  line_valid_ = gearbox_.out.valid && !in.rst;
  line_ = gearbox_.out.data;
  queue_.in = {in.rst, in.valid, in.word, gearbox_.out.ready};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = queue_.out.valid;
  gearbox_.in.data = queue_.out.data;
  gearbox_.clock();
  gearbox_.settle();
  queue_.clock();
}

void BlockLaneRxTwin::clock_fire() {
  const auto& decoded = decoder_.out;
  descrambler_.in = {in.rst, decoded.valid, one_block<BlockBeat>(decoded.block)};
  fire_lock_.in = {in.rst, decoded.checked, decoded.clean, decoded.last, decoded.failed};
  fire_lock_.clock();
  decoder_.in = {in.rst, line_valid_, one_block<fec::fire::Beat>(line_)};
  decoder_.clock();
  out.slip = fire_lock_.out.slip;
  out.corrected = out.locked && decoded.last && decoded.corrected;
  out.uncorrectable = out.locked && decoded.last && decoded.failed;
}

void BlockLaneRxTwin::clock_block_lock() {
  descrambler_.in = {in.rst, line_valid_, line_};
  block_lock_.in = {in.rst, line_valid_, {block_at(line_, 0).header, block_at(line_, 1).header}};
  block_lock_.clock();
  out.slip = block_lock_.out.slip;
  out.bad_header = out.locked && block_lock_.out.error;
}

void BlockLaneRxTwin::pins(Pins& pins) {
  pins.block("u_queue", queue_);
  pins.block("u_gearbox", gearbox_);
  if (fire_) {
    pins.block("g_fire.u_decoder", decoder_);
    pins.block("g_fire.u_lock", fire_lock_);
  } else {
    pins.block("g_plain.u_lock", block_lock_);
  }
  pins.block("u_descrambler", descrambler_);
  pins.block("u_markers", markers_);
  pins.output("slip_o", out.slip);
  pins.output("locked_o", out.locked);
  pins.output("peer_locked_o", out.peer_locked);
  pins.output("valid_o", out.valid);
  pins.output("first_o", out.first, {.when = &out.valid});
  pins.output("blocks_o", out.blocks, {.when = &out.valid});
  pins.output("bad_header_o", out.bad_header);
  pins.output("corrected_o", out.corrected);
  pins.output("uncorrectable_o", out.uncorrectable);
}

}  // namespace lemni::phy
