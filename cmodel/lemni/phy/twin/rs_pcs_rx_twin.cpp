#include "lemni/phy/twin/rs_pcs_rx_twin.hpp"

#include <algorithm>
#include <bit>
#include <string>

namespace lemni::phy {

RsPcsRxTwin::RsPcsRxTwin(const RsPcsFormat& format)
    : format_(checked(format)),
      locks_(format.lanes, MarkerLockTwin(format.serdes_bits, format.data_words())),
      deskew_(format.lanes, format.serdes_bits, kDeskewBits / format.serdes_bits),
      collector_(format),
      decoders_(format.interleave, {format.n, format.k, format.symbols / format.interleave, true}),
      statistics_(format),
      unpacker_(format, decoders_[0].is_prompt()),
      descrambler_(format.word_bits(), true),
      transcoder_(format.groups()) {}

void RsPcsRxTwin::settle() {
  collector_.settle();
  unpacker_.settle();
}

// Stages are clocked last to first, so that each sees what the one before it held at the edge.
void RsPcsRxTwin::clock() {
  settle();
  const bool flush = in.rst || monitor_.out.restart;
  clock_blocks(flush, monitor_.out.locked);

  monitor_.in = {.rst = in.rst,
                 .aligned = deskew_.out.aligned,
                 .lanes_word = deskew_.out.valid,
                 .frame = statistics_.out.codeword != 0,
                 .failed = statistics_.out.uncorrectable != 0,
                 .overflow = unpacker_.out.overflow,
                 .clean_word = unpacker_.out.valid && !unpacker_.out.damaged};
  monitor_.clock();
  out.locked = monitor_.out.locked;

  clock_decoders(flush);
  clock_lanes(flush);
}

void RsPcsRxTwin::clock_blocks(bool flush, bool locked) {
  transcoder_.in = {flush, descrambler_.out.valid && locked, damaged_, descrambler_.out.data};
  transcoder_.clock();
  damaged_ = unpacker_.out.damaged;
  descrambler_.in = {flush, unpacker_.out.valid, unpacker_.out.word};
  descrambler_.clock();

  if (format_.slots() == 1) block_ = flush ? 0 : (block_ + out.valid) % kGroupBlocks;
  out.valid = transcoder_.out.valid || block_ != 0;
  if (format_.slots() == 1) {
    out.headers[0] = transcoder_.out.headers[block_];
    out.payloads[0] = transcoder_.out.payloads[block_];
  } else {
    out.headers = transcoder_.out.headers;
    out.payloads = transcoder_.out.payloads;
  }
}

void RsPcsRxTwin::clock_decoders(bool flush) {
  const auto& first = decoders_[0].out;
  auto* const second = format_.interleave == 2 ? &decoders_.back() : nullptr;
  auto& found = statistics_.in;
  found = {.rst = flush, .width = in.width, .valid = first.valid, .last = first.last};
  for (int way = 0; first.valid && way < format_.interleave; ++way) {
    const auto& decoded = decoders_[way].out;
    found.failed |= decoded.failed << way;
    found.errors[way] = decoded.errors;
    for (int word = 0; word < std::ssize(decoded.corrected.words); ++word) {
      for (auto rest = decoded.corrected.words[word]; rest != 0; rest &= rest - 1) {
        found.changed.set((64 * word + std::countr_zero(rest)) * format_.interleave + way, 1, 1);
      }
    }
  }
  statistics_.clock();
  out.events = statistics_.out;

  unpacker_.in.rst = flush;
  unpacker_.in.valid = first.valid;
  unpacker_.in.last = first.last;
  unpacker_.in.failed = found.failed != 0;
  if (first.valid) {
    join_beat(first.symbols, second ? &second->out.symbols : nullptr, format_.symbols,
              unpacker_.in.beat);
  }
  unpacker_.clock();

  if (collector_.out.valid) {
    split_beat(collector_.out.symbols, format_.symbols, decoders_[0].in.symbols,
               second ? &second->in.symbols : nullptr);
  }
  for (auto& decoder : decoders_) {
    decoder.in.rst = flush;
    decoder.in.valid = collector_.out.valid;
    decoder.clock();
  }
}

void RsPcsRxTwin::clock_lanes(bool flush) {
  deskew_.in.ready = collector_.out.ready;
  collector_.in.rst = flush;
  collector_.in.width = in.width;
  collector_.in.valid = deskew_.out.valid;
  if (deskew_.out.valid) copy_lanes(collector_.in.lanes, deskew_.out.data, format_.lanes);
  collector_.clock();

  deskew_.in.rst = flush;
  deskew_.in.enable = static_cast<LaneMask>(low_mask(width_in_use(format_.widths, in.width)));
  deskew_.in.valid = deskew_.in.mark = out.slip = 0;
  for (int lane = 0; lane < format_.lanes; ++lane) {
    MarkerLockTwin& lock = locks_[lane];
    const bool valid = (in.lanes_valid & deskew_.in.enable) >> lane & 1;
    deskew_.in.valid |= (valid && lock.out.data) << lane;
    deskew_.in.mark |= lock.out.first << lane;
    lock.in.rst = flush;
    lock.in.valid = valid;
    if (valid) lock.in.word = deskew_.in.data[lane] = in.lanes[lane];
    lock.clock();
    out.slip |= lock.out.slip << lane;
  }
  deskew_.clock();
}

void RsPcsRxTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("lanes_valid_i", in.lanes_valid);
  pins.input("lanes_i", in.lanes, {.element_bits = format_.serdes_bits});
  for (std::size_t lane = 0; lane < locks_.size(); ++lane) {
    pins.block("g_lane[" + std::to_string(lane) + "].u_lock", locks_[lane]);
  }
  pins.block("u_deskew", deskew_);
  pins.block("u_collector", collector_);
  for (std::size_t way = 0; way < decoders_.size(); ++way) {
    pins.block("g_way[" + std::to_string(way) + "].u_decoder", decoders_[way]);
  }
  pins.block("u_statistics", statistics_);
  pins.block("u_unpacker", unpacker_);
  pins.block("u_monitor", monitor_);
  pins.block("u_descrambler", descrambler_);
  pins.block("u_transcoder", transcoder_);
  pins.output("slip_o", out.slip);
  pins.output("locked_o", out.locked);
  pins.output("valid_o", out.valid);
  pins.output("headers_o", out.headers, {.element_bits = kSyncBits, .when = &out.valid});
  pins.output("payloads_o", out.payloads, {.when = &out.valid});
  out.events.pins(pins);
}

}  // namespace lemni::phy
