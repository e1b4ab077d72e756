#include "lemni/phy/twin/rs_pcs_tx_twin.hpp"

#include <bit>
#include <string>

namespace lemni::phy {
namespace {

/// Beats on their way while a request goes round.
int window(int latency) { return latency + 10; }

std::size_t queue_depth(const RsPcsFormat& format, int latency) {
  const int overshoot = 2 * RsPcsFormat::ceil_divide(format.word_bits(), format.beat_bits()) +
                        format.beats() - format.message_bits() / format.beat_bits() + 1;
  return std::bit_ceil<std::size_t>(window(latency) + overshoot);
}

}  // namespace

RsPcsTxTwin::RsPcsTxTwin(const RsPcsFormat& format, int latency)
    : format_(checked(format)),
      pacer_(format, window(latency)),
      transcoder_(format.groups()),
      scrambler_(format.word_bits(), false),
      packer_(format),
      queue_(queue_depth(format, latency)),
      dealer_(format) {
  for (int way = 0; way < format.interleave; ++way) {
    encoders_.emplace_back(format.n, format.k, format.symbols / format.interleave);
  }
}

void RsPcsTxTwin::settle() {
  dealer_.in.width = in.width;
  dealer_.in.lanes_request = in.lanes_request;
  dealer_.settle();
  packer_.settle();
}

// Stages are clocked last to first, so that each sees what the one before it held at the edge.
void RsPcsTxTwin::clock() {
  settle();
  pacer_.in = {in.rst, queue_.out.valid && dealer_.out.ready};
  pacer_.clock();
  out.request = pacer_.out.request;

  queue_.in.ready = dealer_.out.ready;
  dealer_.in.rst = in.rst;
  dealer_.in.valid = queue_.out.valid;
  dealer_.in.symbols = queue_.out.data;
  dealer_.clock();
  out.lanes_valid = dealer_.out.lanes_valid;
  if (out.lanes_valid) copy_lanes(out.lanes, dealer_.out.lanes, format_.lanes);

  clock_encoders();
  packer_.in = {in.rst, scrambler_.out.valid, scrambler_.out.data};
  packer_.clock();
  scrambler_.in = {in.rst, transcoder_.out.valid, transcoder_.out.groups};
  scrambler_.clock();
  clock_transcoder();
}

void RsPcsTxTwin::clock_encoders() {
  auto& first = encoders_.front();
  auto* const second = format_.interleave == 2 ? &encoders_.back() : nullptr;
  queue_.in.rst = in.rst;
  queue_.in.valid = first.out.valid;
  if (queue_.in.valid) {
    join_beat(first.out.symbols, second ? &second->out.symbols : nullptr, format_.symbols,
              queue_.in.data);
  }
  queue_.clock();

  if (packer_.out.valid) {
    split_beat(packer_.out.beat, format_.symbols, first.in.symbols,
               second ? &second->in.symbols : nullptr);
  }
  for (auto& encoder : encoders_) {
    encoder.in.rst = in.rst;
    encoder.in.valid = packer_.out.valid;
    encoder.clock();
  }
}

void RsPcsTxTwin::clock_transcoder() {
  if (format_.slots() > 1) {
    transcoder_.in = {in.rst, in.valid, in.headers, in.payloads};
    transcoder_.clock();
    return;
  }
  transcoder_.in.rst = in.rst;
  transcoder_.clock();
  transcoder_.in.valid = in.valid && gathered_ == kGroupBlocks - 1 && !in.rst;
  if (in.valid) {
    transcoder_.in.headers[gathered_] = in.headers[0];
    transcoder_.in.payloads[gathered_] = in.payloads[0];
  }
  gathered_ = in.rst ? 0 : (gathered_ + in.valid) % kGroupBlocks;
}

void RsPcsTxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("valid_i", in.valid);
  pins.input("headers_i", in.headers, {.element_bits = kSyncBits});
  pins.input("payloads_i", in.payloads);
  pins.input("lanes_request_i", in.lanes_request);
  pins.block("u_pacer", pacer_);
  pins.block("u_transcoder", transcoder_);
  pins.block("u_scrambler", scrambler_);
  pins.block("u_packer", packer_);
  for (std::size_t way = 0; way < encoders_.size(); ++way) {
    pins.block("g_way[" + std::to_string(way) + "].u_encoder", encoders_[way]);
  }
  pins.block("u_queue", queue_);
  pins.block("u_dealer", dealer_);
  pins.output("request_o", out.request);
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes,
              {.element_bits = format_.serdes_bits, .when = &out.lanes_valid});
}

}  // namespace lemni::phy
