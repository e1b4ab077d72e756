// Two 8b/10b coding sublayers joined by a cable, the near one in lockstep with the RTL.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "lemni/common/random.hpp"
#include "lemni/phy/twin/symbol_receiver.hpp"
#include "lemni/phy/twin/symbol_transmitter.hpp"
#include "tb/bench/channel/channel.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {

using FrameBlocks = std::vector<FrameBlock>;

/// A frame of `quads` times four symbols. Two quads make a link packet.
inline FrameBlocks random_frame(Random& random, int quads) {
  if (quads == 2) return {{Kind::link, random.next() << 16 >> 8}};
  FrameBlocks frame = {{Kind::start, random.next() << 8}};
  while (2 * std::ssize(frame) + 2 < quads) frame.push_back({Kind::data, random.next()});
  const bool bad = random.chance(0.1);
  frame.push_back(quads % 2 == 0 ? FrameBlock{bad ? Kind::bad8 : Kind::end8, random.next() >> 8}
                                 : FrameBlock{bad ? Kind::bad4 : Kind::end4, random.next() >> 40});
  return frame;
}

inline const std::vector<tb::Fault> kPcs8b10bFaults = {
    {"ib_8b10b_encoder", "positive_q[i]", "positive_q[0]"},
    {"ib_8b10b_decoder", "six == ~K28_SIX", "six == K28_SIX"},
    {"ib_8b10b_framer", "owed_q + 4'(owed_q < MOST_OWED)", "owed_q"},
    {"ib_8b10b_striper", "idle[10] ^ idle[8]", "idle[10] ^ idle[7]"},
    {"ib_8b10b_deframer", "blocks[slot]", "blocks[slot] >> 1"},
    {"ib_comma_lock", "6'(i + 1)", "6'(i + 2)"},
    {"ib_set_detector", "identifier >> i", "identifier << i"},
    {"ib_pcs_8b10b_tx", "set_valid || &encoded", "set_valid"},
    {"ib_pcs_8b10b_rx", "deskewed[0].skip != '0", "deskewed[0].skip == '0"},
    {"ib_pcs_8b10b", "ts2 || locked_o", "ts2"},
};

/// The 8b/10b sublayer of the PHY's twin, with the ports of ib_pcs_8b10b.
struct Pcs8b10bPorts {
  explicit Pcs8b10bPorts(const SymbolPcsFormat& format)
      : bits(format.serdes_bits), pcs(format, "") {}

  int bits;
  Halves<SymbolTransmitter, SymbolReceiver> pcs;
  struct Inputs {
    bool rst = false;
    std::uint8_t width = 1;
    FrameWord tx;
    bool lanes_request = false;
    LaneMask lanes_valid = 0;
    LaneWords lanes{};
  } in;
  SublayerOutputs& out = pcs.out;

  void clock() {
    if (in.rst) return pcs.reset();
    pcs.clock({in.width, in.tx, kNoBlocks, in.lanes_request, in.lanes_valid, in.lanes});
  }
  void pins(Pins& pins) {
    pcs.pins(pins);
    pins.input("rst_i", in.rst);
    pins.input("width_i", in.width);
    pins.input("tx_valid_i", in.tx.valid);
    pins.input("tx_kinds_i", in.tx.kinds, {.element_bits = kKindBits});
    pins.input("tx_data_i", in.tx.data);
    pins.input("lanes_request_i", in.lanes_request);
    pins.input("lanes_valid_i", in.lanes_valid);
    pins.input("lanes_i", in.lanes, {.element_bits = bits});
    pins.output("tx_request_o", out.request);
    pins.output("rx_valid_o", out.frames.valid);
    pins.output("rx_kinds_o", out.frames.kinds,
                {.element_bits = kKindBits, .when = &out.frames.valid});
    pins.output("rx_data_o", out.frames.data, {.when = &out.frames.valid});
    pins.output("lanes_valid_o", out.lanes_valid);
    pins.output("lanes_o", out.lanes, {.element_bits = bits, .when = &out.lanes_valid});
    pins.output("slip_o", out.slip);
    pins.output("locked_o", out.locked);
    pins.output("symbol_errors_o", out.events.symbol_errors);
  }
};

class Pcs8b10bRig {
 public:
  struct End {
    End(const SymbolPcsFormat& p, std::uint64_t seed)
        : twin(p), incoming(p.lanes, p.serdes_bits, seed) {}

    Pcs8b10bPorts twin;
    channel::Channel incoming;
    std::array<int, kMaxLanes> skew_bits{};
    LaneMask clocked = 0xfff;
    std::deque<FrameBlock> to_send;
    /// While there are any, these symbols go out in place of the twin's, column by column.
    std::deque<Symbol> script;
    FrameBlocks received;      ///< Without the idle blocks.
    std::vector<Symbol> sent;  ///< Decoded from the wire, column by column.
    int words_with_errors = 0;
    int underruns = 0;

    std::deque<LaneWords> transmit_queue;
    DelayLine<bool> requests{8};
    std::array<int, kMaxLanes> slipped{};
    std::array<Disparity, kMaxLanes> sent_disparity{};
  };

  Pcs8b10bRig(const SymbolPcsFormat& p, int width, std::uint64_t seed = 1)
      : near(p, 2 * seed),
        far(p, 2 * seed + 1),
        bench(design(p), near.twin, seed),
        // The line carries 85% of what the core could, or a word in most cycles.
        words_per_cycle(0.85 * std::min(1.0, 1.0 * p.bytes / (width * p.symbols()))),
        parameters_(p),
        width_(width) {
    near.twin.in.width = far.twin.in.width = width;
    bench.reset();
  }

  void cycle() {
    line_words_ += words_per_cycle;
    const bool word_time = line_words_ >= 1;
    line_words_ -= word_time;
    for (End* end : {&near, &far}) serve(*end);
    if (word_time) {
      carry(near, far);
      carry(far, near);
    }
    bench.cycle();
    far.twin.clock();
  }

  bool run_until(const std::function<bool()>& done, int most_cycles) {
    for (int i = 0; i < most_cycles && !done(); ++i) cycle();
    return done();
  }
  void run_symbols(int symbol_times) {
    run_until([] { return false; }, cycles_for(symbol_times));
  }
  [[nodiscard]] int cycles_for(int symbol_times) const {
    return static_cast<int>(symbol_times / words_per_cycle / parameters_.symbols());
  }
  [[nodiscard]] bool locked() const { return near.twin.out.locked && far.twin.out.locked; }
  bool lock(int most_symbol_times = 20'000) {
    return run_until([this] { return locked(); }, cycles_for(most_symbol_times));
  }

  End near;
  End far;
  tb::Lockstep bench;
  double words_per_cycle;

 private:
  static constexpr std::size_t kQueueWords = 16;

  static tb::Design design(const SymbolPcsFormat& p) {
    return {.top = "ib_pcs_8b10b",
            .parameters = {{"BYTES", p.bytes},
                           {"LANES", p.lanes},
                           {"SERDES_BITS", p.serdes_bits},
                           {"WIDTHS", (2 << p.lanes / 4) - 1}},
            .faults = p.serdes_bits == 20 ? kPcs8b10bFaults : std::vector<tb::Fault>{}};
  }

  /// Stands for the link layer above the PCS, and the transmit queue below it.
  void serve(End& end) const {
    auto& in = end.twin.in;
    const auto& out = end.twin.out;
    in.tx.valid = end.requests.output();
    end.requests.shift(out.request);
    for (int slot = 0; slot < parameters_.bytes / 8; ++slot) {
      if (out.frames.valid && out.frames.kinds[slot] != Kind::idle) {
        end.received.push_back({out.frames.kinds[slot], out.frames.data[slot]});
      }
      const bool sending = in.tx.valid && !end.to_send.empty();
      in.tx.kinds[slot] = sending ? end.to_send.front().kind : Kind::idle;
      in.tx.data[slot] = sending ? end.to_send.front().data : 0;
      if (sending) end.to_send.pop_front();
    }
    in.lanes_request = end.transmit_queue.size() + 4 <= kQueueWords;
    if (out.lanes_valid) end.transmit_queue.push_back(out.lanes);
    end.words_with_errors += out.events.symbol_errors != 0;
    for (int lane = 0; lane < width_; ++lane) end.slipped[lane] += out.slip >> lane & 1;
    in.lanes_valid = 0;
  }

  LaneWords next_words(End& from) const {
    LaneWords words = from.transmit_queue.front();
    from.transmit_queue.pop_front();
    for (int n = 0; n < width_ * parameters_.symbols(); ++n) {
      LaneWord& word = words[n % width_];
      Disparity& disparity = from.sent_disparity[n % width_];
      if (from.script.empty()) {
        from.sent.push_back(decode_8b10b(word.get(n / width_ * 10, 10), disparity));
      } else {
        word.set(n / width_ * 10, 10, encode_8b10b(from.script.front(), disparity));
        from.script.pop_front();
      }
    }
    return words;
  }

  /// A slip shortens the lane's delay by a bit; a whole word of slips drops a word.
  void carry(End& from, End& to) const {
    from.underruns += from.transmit_queue.empty() && from.twin.out.locked;
    if (from.transmit_queue.empty()) return;
    const int bits = parameters_.serdes_bits;
    to.twin.in.lanes_valid = to.clocked & low_mask(parameters_.lanes);
    for (int lane = 0; lane < width_; ++lane) {
      if (to.slipped[lane] >= bits) {
        to.slipped[lane] -= bits;
        to.twin.in.lanes_valid &= ~(1 << lane);
      }
      to.incoming.set_delay(lane, to.skew_bits[lane] + bits - to.slipped[lane]);
    }
    to.incoming.carry(next_words(from), low_mask(width_), to.twin.in.lanes);
  }

  SymbolPcsFormat parameters_;
  int width_;
  double line_words_ = 0;
};

}  // namespace lemni::phy
