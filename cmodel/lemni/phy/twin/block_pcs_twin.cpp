#include "lemni/phy/twin/block_pcs_twin.hpp"

#include <string>

namespace lemni::phy {
namespace {

constexpr int kQueueDepth = 16;
constexpr int kDeskewBlocks = 128;
constexpr int kSilentCycles = 1024;

template <class Lane>
void add_lanes(Pins& pins, std::vector<Lane>& lanes) {
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    pins.block("g_lane[" + std::to_string(lane) + "].u_lane", lanes[lane]);
  }
}

}  // namespace

BlockPcsTxTwin::BlockPcsTxTwin(const BlockPcsFormat& format)
    : format_(format),
      queue_(kQueueDepth),
      gearbox_(kBlockBits, format.slots(), widest(format.widths) * format.blocks()),
      lanes_(widest(format.widths), BlockLaneTxTwin(format)) {}

void BlockPcsTxTwin::settle() {
  gearbox_.in.ready = lanes_[0].out.room && !in_marker();
  gearbox_.in.out_count = width() * format_.blocks();
  gearbox_.settle();
  for (BlockLaneTxTwin& lane : lanes_) {
    lane.in.request = in.lanes_request;
    lane.settle();
  }
}

void BlockPcsTxTwin::clock() {
  settle();
  const bool deals = lanes_[0].out.room && gearbox_.out.valid;
  for (int index = 0; BlockLaneTxTwin & lane : lanes_) {
    lane.in.rst = in.rst || index >= width();
    lane.in.valid = dealt_ && index < width();
    lane.clock();
    out.lanes[index++] = lane.out.word;
  }
  out.lanes_valid = lanes_[0].out.valid;
  dealt_ = deals && !in.rst;
  if (deals) deal();

  out.request = owed_ < kQueueDepth && !in.rst;
  owed_ += out.request - (queue_.out.valid && gearbox_.out.ready);
  if (in.rst) owed_ = place_ = 0;

  queue_.in.rst = gearbox_.in.rst = in.rst;
  queue_.in.ready = gearbox_.out.ready;
  gearbox_.in.valid = queue_.out.valid;
  gearbox_.in.data = queue_.out.data;
  gearbox_.clock();
  queue_.in.valid = in.valid;
  for (int slot = 0; in.valid && slot < format_.slots(); ++slot) {
    put_block(queue_.in.data, slot, {in.headers[slot], in.payloads[slot]});
  }
  queue_.clock();
}

void BlockPcsTxTwin::deal() {
  auto marker = BlockPcsFormat::kMarker;
  if (format_.fire && !in.aligned) marker[0].payload |= BlockPcsFormat::kSearching;
  for (int block = 0; block < format_.blocks(); ++block) {
    for (int lane = 0; lane < width(); ++lane) {
      put_block(lanes_[lane].in.blocks, block,
                in_marker() ? marker[place_] : block_at(gearbox_.out.data, block * width() + lane));
    }
    place_ = (place_ + 1) % BlockPcsFormat::kPeriodBlocks;
  }
}

void BlockPcsTxTwin::pins(Pins& pins) {
  pins.block("u_queue", queue_);
  pins.block("u_gearbox", gearbox_);
  add_lanes(pins, lanes_);
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("aligned_i", in.aligned);
  pins.input("valid_i", in.valid);
  pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
  pins.input("payloads_i", in.payloads);
  pins.input("lanes_request_i", in.lanes_request);
  pins.output("request_o", out.request);
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes, {.element_bits = format_.serdes_bits});
}

BlockPcsRxTwin::BlockPcsRxTwin(const BlockPcsFormat& format)
    : format_(format),
      lanes_(widest(format.widths), BlockLaneRxTwin(format)),
      deskew_(widest(format.widths), format.beat_bits(), kDeskewBlocks / format.blocks()),
      gearbox_(kBlockBits, widest(format.widths) * format.blocks(), format.slots()) {
  gearbox_.in.ready = true;
}

// Stages are clocked last to first, so that each sees what the one before it held at the edge.
void BlockPcsRxTwin::clock() {
  const int width = width_in_use(format_.widths, in.width);
  out.valid = gearbox_.out.valid && !in.rst;
  for (int slot = 0; out.valid && slot < format_.slots(); ++slot) {
    const Block block = block_at(gearbox_.out.data, slot);
    out.headers[slot] = block.header;
    out.payloads[slot] = block.payload;
  }

  deskew_.in.rst = in.rst || restart_;
  deskew_.in.enable = low_mask(width);
  deskew_.in.ready = gearbox_.out.ready;
  restart_ = !in.rst && out.aligned &&
             (lanes_locked_ != deskew_.in.enable || silence_ == kSilentCycles - 1);
  silence_ = deskew_.out.valid || !out.aligned ? 0 : (silence_ + 1) % kSilentCycles;
  clock_gearbox(width);
  deskew_.clock();
  peer_locked_ = !in.rst && (peer_locked_ || peer_lanes_locked_ == deskew_.in.enable);
  out.aligned = deskew_.out.aligned;
  out.locked = out.aligned && (!format_.fire || peer_locked_);
  clock_lanes(width);
}

void BlockPcsRxTwin::clock_gearbox(int width) {
  gearbox_.in.rst = in.rst || !out.aligned;
  gearbox_.in.valid = deskew_.out.valid;
  gearbox_.in.in_count = width * format_.blocks();
  for (int place = 0; deskew_.out.valid && place < width * format_.blocks(); ++place) {
    put_block(gearbox_.in.data, place, block_at(deskew_.out.data[place % width], place / width));
  }
  gearbox_.clock();
  gearbox_.settle();
}

void BlockPcsRxTwin::clock_lanes(int width) {
  out.slip = out.bad_header = out.corrected = out.uncorrectable = 0;
  lanes_locked_ = peer_lanes_locked_ = deskew_.in.valid = deskew_.in.mark = 0;
  for (int index = 0; BlockLaneRxTwin & lane : lanes_) {
    lane.in = {in.rst || index >= width, index < width && (in.lanes_valid >> index & 1),
               in.lanes[index]};
    lane.clock();
    out.slip |= lane.out.slip << index;
    out.bad_header |= lane.out.bad_header << index;
    out.corrected |= lane.out.corrected << index;
    out.uncorrectable |= lane.out.uncorrectable << index;
    lanes_locked_ |= lane.out.locked << index;
    peer_lanes_locked_ |= lane.out.peer_locked << index;
    deskew_.in.valid |= lane.out.valid << index;
    deskew_.in.mark |= lane.out.first << index;
    deskew_.in.data[index++].copy(0, lane.out.blocks, 0, format_.beat_bits());
  }
}

void BlockPcsRxTwin::pins(Pins& pins) {
  add_lanes(pins, lanes_);
  pins.block("u_deskew", deskew_);
  pins.block("u_gearbox", gearbox_);
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("lanes_valid_i", in.lanes_valid);
  pins.input("lanes_i", in.lanes, {.element_bits = format_.serdes_bits});
  pins.output("slip_o", out.slip);
  pins.output("aligned_o", out.aligned);
  pins.output("locked_o", out.locked);
  pins.output("valid_o", out.valid);
  pins.output("headers_o", out.headers, {.element_bits = kSyncBits, .when = &out.valid});
  pins.output("payloads_o", out.payloads, {.when = &out.valid});
  pins.output("bad_header_o", out.bad_header);
  pins.output("corrected_o", out.corrected);
  pins.output("uncorrectable_o", out.uncorrectable);
}

}  // namespace lemni::phy
