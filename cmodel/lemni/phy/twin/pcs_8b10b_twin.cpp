#include "lemni/phy/twin/pcs_8b10b_twin.hpp"

#include <algorithm>
#include <string>

namespace lemni::phy {
namespace {

constexpr int kHoldBits = 8 * kPairBits;
constexpr int kTrainingSkipPeriod = 16;
constexpr int kSkewSymbols = 256;
constexpr int kSkipBits = 6;
constexpr int kMostOutOfStep = 15;
constexpr int kMostSilentCycles = 255;

std::string in_lane(int lane, const char* instance) {
  return "g_lane[" + std::to_string(lane) + "]." + instance;
}

}  // namespace

Pcs8b10bTxTwin::Pcs8b10bTxTwin(const Pcs8b10bParameters& parameters)
    : parameters_(parameters),
      sender_(parameters.lanes, parameters.serdes_bits, kTrainingSkipPeriod),
      framer_(parameters.bytes),
      gearbox_(9 * parameters.grain(), parameters.bytes / parameters.grain(),
               parameters.lanes * parameters.symbols() / parameters.grain()),
      striper_(parameters.lanes, parameters.symbols()),
      encoders_(parameters.lanes, Encoder8b10bTwin(parameters.symbols())),
      hold_words_(kHoldBits / parameters.serdes_bits) {}

void Pcs8b10bTxTwin::settle() {
  gearbox_.in.ready = in.lanes_request && !training();
  gearbox_.in.out_count = in.width * parameters_.symbols() / parameters_.grain();
  gearbox_.settle();
}

void Pcs8b10bTxTwin::clock_lanes(bool rst, bool valid) {
  const int symbols = parameters_.symbols();
  for (int lane = 0; lane < parameters_.lanes; ++lane) {
    auto& encoder = encoders_[lane];
    encoder.in.rst = rst;
    encoder.in.valid = striper_.out.valid;
    if (encoder.in.valid) {
      std::copy_n(&striper_.out.lanes[lane * symbols], symbols, encoder.in.symbols.begin());
    }
    encoder.clock();
    if (encoder.out.valid) out.lanes[lane] = encoder.out.groups;
  }
  striper_.in.rst = rst;
  striper_.in.width = in.width;
  striper_.in.valid = valid;
  if (valid) striper_.in.symbols = gearbox_.out.data;
  striper_.clock();
}

void Pcs8b10bTxTwin::clock() {
  settle();
  const bool taken = gearbox_.in.ready && gearbox_.out.valid;
  if (taken) symbols_since_skip_ = (symbols_since_skip_ + parameters_.symbols()) % kSkipInterval;
  framer_.in = {in.rst, in.width, taken && symbols_since_skip_ == 0, in.word, gearbox_.out.ready};
  gearbox_.in.rst = in.rst;
  gearbox_.in.valid = framer_.out.valid;
  if (framer_.out.valid) gearbox_.in.data = framer_.out.symbols;
  sender_.in = {in.rst, in.lanes_request && training(), in.aligned ? SetKind::ts2 : SetKind::ts1};

  clock_lanes(in.rst || training(), taken);
  gearbox_.clock();
  framer_.clock();
  sender_.clock();
  if (in.lanes_request && hold_words_ > 0) --hold_words_;
  if (in.rst || in.train) {
    hold_words_ = kHoldBits / parameters_.serdes_bits;
    symbols_since_skip_ = 0;
  }

  out.request = framer_.out.request;
  out.lanes_valid = sender_.out.valid || encoders_[0].out.valid;
  if (sender_.out.valid) out.lanes = sender_.out.lanes;
}

void Pcs8b10bTxTwin::pins(Pins& pins) {
  pins.output("request_o", out.request);
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes,
              {.element_bits = parameters_.serdes_bits, .when = &out.lanes_valid});
  pins.block("u_sender", sender_);
  pins.block("u_framer", framer_);
  pins.block("u_gearbox", gearbox_);
  pins.block("u_striper", striper_);
  for (int lane = 0; lane < parameters_.lanes; ++lane) {
    pins.block(in_lane(lane, "u_encoder"), encoders_[lane]);
  }
}

Pcs8b10bRxTwin::Pcs8b10bRxTwin(const Pcs8b10bParameters& parameters)
    : parameters_(parameters),
      decoders_(parameters.lanes, Decoder8b10bTwin(parameters.symbols())),
      locks_(parameters.lanes, CommaLockTwin(parameters.symbols())),
      detector_(parameters.symbols()),
      deskew_(parameters.lanes, 9 * parameters.symbols() + kSkipBits,
              kSkewSymbols / parameters.symbols()),
      gearbox_(9 * parameters.grain(), parameters.lanes * parameters.symbols() / parameters.grain(),
               parameters.bytes / parameters.grain()),
      deframer_(parameters.bytes) {}

int Pcs8b10bRxTwin::skip_on(int lane) const {
  return static_cast<int>(deskew_.out.data[lane].get(9 * parameters_.symbols(), kSkipBits));
}

void Pcs8b10bRxTwin::wire_lanes() {
  const int symbols = parameters_.symbols();
  deskew_.in.rst = in.rst || !placed_;
  deskew_.in.enable = low_mask(std::min<int>(in.width, parameters_.lanes));
  deskew_.in.valid = deskew_.in.mark = 0;
  deskew_.in.ready = gearbox_.out.ready;
  detector_.in = {in.rst, decoders_[0].out.valid, decoders_[0].out.symbols};
  for (int lane = 0; lane < parameters_.lanes; ++lane) {
    auto& decoder = decoders_[lane];
    auto& lock = locks_[lane];
    decoder.in = {in.rst, !in.rst && lane < in.width && (in.lanes_valid >> lane & 1),
                  in.lanes[lane]};
    lock.in = {in.rst, decoder.out.valid, decoder.out.symbols, place_};
    if (!lock.out.valid) continue;
    deskew_.in.valid |= 1 << lane;
    deskew_.in.mark |= (lock.out.skip != 0 && !deskew_.out.aligned) << lane;
    for (int i = 0; i < symbols; ++i) deskew_.in.data[lane].set(9 * i, 9, lock.out.symbols[i]);
    deskew_.in.data[lane].set(9 * symbols, kSkipBits, lock.out.skip);
  }
}

void Pcs8b10bRxTwin::wire_columns() {
  gearbox_.in.rst = deframer_.in.rst = in.rst || !out.aligned;
  gearbox_.in.valid = deskew_.out.valid;
  gearbox_.in.in_count = in.width * parameters_.symbols() / parameters_.grain();
  for (int n = 0; deskew_.out.valid && n < in.width * parameters_.symbols(); ++n) {
    gearbox_.in.data.set(9 * n, 9, deskew_.out.data[n % in.width].get(9 * (n / in.width), 9));
  }
  deframer_.in.valid = gearbox_.out.valid;
  if (gearbox_.out.valid) deframer_.in.symbols = gearbox_.out.data;
}

void Pcs8b10bRxTwin::watch_alignment() {
  const auto all_lanes = [this](auto holds) {
    for (int lane = 0; lane < std::min<int>(in.width, parameters_.lanes); ++lane) {
      if (!holds(lane)) return false;
    }
    return true;
  };
  const bool lost = in.rst || silent_cycles_ == kMostSilentCycles ||
                    out_of_step_ == kMostOutOfStep ||
                    !all_lanes([this](int lane) { return locks_[lane].out.comma; });
  silent_cycles_ = out.aligned && !deskew_.out.valid && !lost ? silent_cycles_ + 1 : 0;
  if (lost || !placed_ || !deskew_.out.aligned) {
    out.aligned = false;
    out_of_step_ = 0;
  } else if (deskew_.out.valid && gearbox_.out.ready) {
    if (!all_lanes([this](int lane) { return skip_on(lane) == skip_on(0); })) {
      out_of_step_ = out.aligned ? out_of_step_ + 1 : kMostOutOfStep;
    } else if (skip_on(0) != 0) {
      out_of_step_ = 0;
      out.aligned = true;
    }
  }
  placed_ = !lost && place_ && all_lanes([this](int lane) { return locks_[lane].out.placed; });
  place_ = !lost;
}

void Pcs8b10bRxTwin::clock() {
  wire_lanes();
  wire_columns();
  watch_alignment();

  detector_.clock();
  deskew_.clock();
  gearbox_.clock();
  deframer_.clock();
  gearbox_.in.ready = deframer_.out.ready;
  gearbox_.settle();
  out.slip = out.symbol_errors = 0;
  for (int lane = 0; lane < parameters_.lanes; ++lane) {
    decoders_[lane].clock();
    locks_[lane].clock();
    out.slip |= locks_[lane].out.slip << lane;
    out.symbol_errors |= (out.aligned && locks_[lane].out.error) << lane;
  }
  out.ts1 = detector_.out.ts1;
  out.ts2 = detector_.out.ts2;
  out.word = deframer_.out.word;
}

void Pcs8b10bRxTwin::pins(Pins& pins) {
  pins.output("slip_o", out.slip);
  pins.output("aligned_o", out.aligned);
  pins.output("ts1_o", out.ts1);
  pins.output("ts2_o", out.ts2);
  pins.output("symbol_errors_o", out.symbol_errors);
  pins.output("valid_o", out.word.valid);
  pins.output("kinds_o", out.word.kinds, {.element_bits = kKindBits, .when = &out.word.valid});
  pins.output("data_o", out.word.data, {.when = &out.word.valid});
  for (int lane = 0; lane < parameters_.lanes; ++lane) {
    pins.block(in_lane(lane, "u_decoder"), decoders_[lane]);
    pins.block(in_lane(lane, "u_lock"), locks_[lane]);
  }
  pins.block("u_detector", detector_);
  pins.block("u_deskew", deskew_);
  pins.block("u_gearbox", gearbox_);
  pins.block("u_deframer", deframer_);
}

void Pcs8b10bTwin::settle() {
  tx_.in.width = in.width;
  tx_.in.lanes_request = in.lanes_request;
  tx_.settle();
}

void Pcs8b10bTwin::clock() {
  tx_.in = {in.rst, in.width, !out.locked, rx_.out.aligned, in.tx, in.lanes_request};
  rx_.in = {in.rst, in.width, in.lanes_valid, in.lanes};
  out.locked = !in.rst && rx_.out.aligned && !rx_.out.ts1 && (rx_.out.ts2 || out.locked);
  tx_.clock();
  rx_.clock();
  out.tx_request = tx_.out.request;
  out.lanes_valid = tx_.out.lanes_valid;
  if (out.lanes_valid) out.lanes = tx_.out.lanes;
  out.rx = rx_.out.word;
  out.slip = rx_.out.slip;
  out.symbol_errors = rx_.out.symbol_errors;
}

void Pcs8b10bTwin::pins(Pins& pins) {
  pins.input("rst_i", in.rst);
  pins.input("width_i", in.width);
  pins.input("tx_valid_i", in.tx.valid);
  pins.input("tx_kinds_i", in.tx.kinds, {.element_bits = kKindBits});
  pins.input("tx_data_i", in.tx.data);
  pins.input("lanes_request_i", in.lanes_request);
  pins.input("lanes_valid_i", in.lanes_valid);
  pins.input("lanes_i", in.lanes, {.element_bits = serdes_bits_});
  pins.output("tx_request_o", out.tx_request);
  pins.output("rx_valid_o", out.rx.valid);
  pins.output("rx_kinds_o", out.rx.kinds, {.element_bits = kKindBits, .when = &out.rx.valid});
  pins.output("rx_data_o", out.rx.data, {.when = &out.rx.valid});
  pins.output("lanes_valid_o", out.lanes_valid);
  pins.output("lanes_o", out.lanes, {.element_bits = serdes_bits_, .when = &out.lanes_valid});
  pins.output("slip_o", out.slip);
  pins.output("locked_o", out.locked);
  pins.output("symbol_errors_o", out.symbol_errors);
  pins.block("u_tx", tx_);
  pins.block("u_rx", rx_);
}

}  // namespace lemni::phy
