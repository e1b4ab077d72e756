#include "lemni/phy/twin/lanes_twin.hpp"

#include <algorithm>
#include <string>

namespace lemni::phy {
namespace {

constexpr int kDepth = 16;

std::string lane_scope(int lane) { return "g_lane[" + std::to_string(lane) + "]."; }

}  // namespace

LanesTxTwin::LanesTxTwin(const LanesShape& shape)
    : shape_(shape),
      queue_(kDepth),
      encoders_(shape.pam4 ? shape.lanes : 0, Pam4EncoderTwin(shape.serdes_bits)) {
  queue_.in.write_data.used = (shape.lanes * shape.serdes_bits + 63) / 64;
}

void LanesTxTwin::clock(const LaneWords& lanes) {
  for (int lane = 0; in.valid && lane < shape_.lanes; ++lane) {
    copy_word(queue_.in.write_data, lane, lanes[in.reverse ? shape_.lanes - 1 - lane : lane], 0,
              shape_.serdes_bits);
  }
  queue_.in.write_rst = rst_ = in.rst;
  queue_.in.write_valid = in.valid;
  queue_.clock_write();
  pam4_ = in.pam4 && !in.rst;
  out.request = queue_.out.write_level <= kDepth - 4;
}

void LanesTxTwin::clock_tx() {
  const bool sends = running_ && queue_.out.read_valid;
  for (int lane = 0; lane < shape_.lanes; ++lane) {
    if (shape_.pam4) {
      encoders_[lane].in.enable = tx_pam4_.out.data;
      encoders_[lane].clock();
      out.words[lane] = encoders_[lane].out.levels;
    }
    LaneWord& word = shape_.pam4 ? encoders_[lane].in.bits : out.words[lane];
    if (sends) {
      copy_word(word, 0, queue_.out.read_data, lane, shape_.serdes_bits);
    } else {
      word = {};
    }
  }
  queue_.in.read_rst = tx_rst_.out.data;
  queue_.in.read_ready = running_;
  running_ = !tx_rst_.out.data && (running_ ? sends : queue_.out.read_level >= kDepth / 2);
  queue_.clock_read();
  tx_rst_.in.data = rst_;
  tx_rst_.clock();
  tx_pam4_.in.data = pam4_;
  tx_pam4_.clock();
}

void LanesTxTwin::pins(Pins& pins) {
  pins.block("u_reset", tx_rst_);
  pins.block("u_queue", queue_);
  if (shape_.pam4) pins.block("g_pam4.u_enable", tx_pam4_);
  for (int lane = 0; shape_.pam4 && lane < shape_.lanes; ++lane) {
    pins.block("g_pam4." + lane_scope(lane) + "u_encoder", encoders_[lane]);
  }
  pins.output("request_o", out.request);
  pins.output("tx_words_o", out.words, {.element_bits = shape_.serdes_bits});
}

LanesRxTwin::LanesRxTwin(const LanesShape& shape)
    : shape_(shape),
      lanes_(shape.lanes, Lane{{},
                               AsyncFifoTwin<LaneWord>(kDepth),
                               Pam4DecoderTwin(shape.serdes_bits),
                               BitSlipTwin(shape.serdes_bits)}) {
  for (int bit = 0; bit < shape.serdes_bits; ++bit) ones_.set(bit, 1, 1);
  for (Lane& lane : lanes_) lane.queue.in.write_valid = lane.queue.in.read_ready = true;
}

void LanesRxTwin::clock() {
  for (int index = 0; index < shape_.lanes; ++index) {
    Lane& lane = lanes_[index];
    LaneWord upright = lane.queue.out.read_data;
    if (in.invert >> index & 1) upright ^= ones_;

    const int place = in.reverse ? shape_.lanes - 1 - index : index;
    BitSlipTwin& slip = lanes_[place].slip;
    slip.in.rst = in.rst;
    slip.in.slip = in.slip >> place & 1;
    slip.in.valid = shape_.pam4 ? lane.decoder.out.valid : lane.queue.out.read_valid;
    slip.in.data = shape_.pam4 ? lane.decoder.out.bits : upright;
    slip.clock();
    out.valid = (out.valid & ~(1 << place)) | slip.out.valid << place;
    if (slip.out.valid) out.lanes[place] = slip.out.data;

    if (shape_.pam4) {
      lane.decoder.in = {in.rst, in.pam4, lane.queue.out.read_valid, upright};
      lane.decoder.clock();
    }
    lane.queue.in.read_rst = in.rst;
    lane.queue.clock_read();
  }
  rst_ = in.rst;
}

void LanesRxTwin::clock_rx(LaneMask lanes, const LaneWords& words) {
  for (int index = 0; index < shape_.lanes; ++index) {
    if (!(lanes >> index & 1)) continue;
    Lane& lane = lanes_[index];
    lane.queue.in.write_rst = lane.rst.out.data;
    lane.queue.in.write_data = words[index];
    lane.queue.clock_write();
    lane.rst.in.data = rst_;
    lane.rst.clock();
  }
}

void LanesRxTwin::pins(Pins& pins) {
  for (int index = 0; index < shape_.lanes; ++index) {
    const std::string scope = lane_scope(index);
    pins.block(scope + "u_reset", lanes_[index].rst);
    pins.block(scope + "u_queue", lanes_[index].queue);
    if (shape_.pam4) pins.block(scope + "g_pam4.u_decoder", lanes_[index].decoder);
    pins.block(scope + "u_slip", lanes_[index].slip);
  }
  pins.output("valid_o", out.valid);
  pins.output("lanes_o", out.lanes, {.element_bits = shape_.serdes_bits, .elements = &out.valid});
}

LanesTwin::LanesTwin(const LanesShape& shape)
    : shape_(shape),
      tx_(shape),
      rx_(shape),
      generator_(shape.serdes_bits),
      checker_(shape.serdes_bits) {}

void LanesTwin::clock(const LaneWords& tx_lanes) {
  tx_.in.rst = in.rst;
  tx_.in.reverse = in.tx_reverse;
  tx_.in.pam4 = in.pam4;
  tx_.in.valid = in.prbs ? generator_.out.valid : in.tx_valid;
  if (in.prbs) pattern_.fill(generator_.out.data);
  generator_.in = {in.rst || !in.prbs, tx_.out.request};
  rx_.in = {in.rst, in.rx_invert, in.rx_reverse, in.pam4, in.rx_slip};
  checker_.in.rst = !checking_;
  checker_.in.valid = checking_ && (rx_.out.valid >> checked_lane_ & 1);
  if (checker_.in.valid) checker_.in.data = rx_.out.lanes[checked_lane_];

  generator_.clock();
  tx_.clock(in.prbs ? pattern_ : tx_lanes);
  rx_.clock();
  checker_.clock();
  checking_ = !in.rst && in.prbs && in.prbs_lane == checked_lane_ && in.prbs_lane < shape_.lanes;
  checked_lane_ = in.prbs_lane;
}

void LanesTwin::pins(Pins& pins) {
  const int bits = shape_.serdes_bits;
  pins.block("u_generator", generator_);
  pins.block("u_tx", tx_);
  pins.block("u_rx", rx_);
  pins.block("u_checker", checker_);
  pins.input("rst_i", in.rst);
  pins.input("pam4_i", in.pam4);
  pins.input("tx_reverse_i", in.tx_reverse);
  pins.input("tx_valid_i", in.tx_valid);
  pins.input("tx_lanes_i", in.tx_lanes, {.element_bits = bits});
  pins.input("rx_invert_i", in.rx_invert);
  pins.input("rx_reverse_i", in.rx_reverse);
  pins.input("rx_slip_i", in.rx_slip);
  pins.input("prbs_i", in.prbs);
  pins.input("prbs_lane_i", in.prbs_lane);
  pins.input("rx_words_i", in.rx_words, {.element_bits = bits});
  pins.output("tx_request_o", out.tx.request);
  pins.output("rx_valid_o", out.rx.valid);
  pins.output("rx_lanes_o", out.rx.lanes, {.element_bits = bits, .elements = &out.rx.valid});
  pins.output("prbs_locked_o", out.prbs.locked);
  pins.output("prbs_errors_o", out.prbs.errors);
  pins.output("tx_words_o", out.tx.words, {.element_bits = bits});
}

}  // namespace lemni::phy
