// An RS transmitter looped back to a receiver through skewed, noisy lanes, with a link that sends
// numbered blocks and checks what comes back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/random.hpp"
#include "lemni/phy/twin/rs_receiver.hpp"
#include "lemni/phy/twin/rs_transmitter.hpp"
#include "tb/bench/channel/errors.hpp"
#include "tb/bench/harness/lockstep.hpp"

namespace lemni::phy {

/// The block with this number. A data block holds its number in its low half.
inline Block numbered_block(std::uint64_t number) {
  const std::uint64_t noise = Random(number).next();
  if (noise % 5 != 0) return {kSyncData, noise << 32 | number};
  return {kSyncControl, (noise & ~std::uint64_t{0xff}) | kTypeOfNibble[1 + noise % 75 / 5]};
}

/// All the bits that were ever sent on a lane, and how far the receiver has read.
struct Wire {
  std::vector<std::uint64_t> bits = std::vector<std::uint64_t>(8);
  std::size_t written = 0;
  std::size_t read = 0;
  /// The receiver stays this many bits behind.
  std::size_t delay = 0;
  enum class State { live, zeros, stopped } state = State::live;
};

enum class Rtl { off, on };

/// The RS sublayer of the PHY's twin, and the inputs of both halves.
struct RsSublayer {
  RsPcsFormat format;
  Halves<RsTransmitter, RsReceiver> pcs{format, ""};
  bool rst = false;
  std::uint8_t width = 0;
  BlockWord blocks{};
  bool lanes_request = false;
  LaneMask lanes_valid = 0;
  LaneWords lanes{};

  void clock() {
    rst ? pcs.reset() : pcs.clock({width, {}, blocks, lanes_request, lanes_valid, lanes});
  }
};

/// Its ports at ib_rs_pcs_tx.
struct RsTransmitPorts {
  RsSublayer& twin;

  void pins(Pins& pins) {
    SublayerOutputs& out = twin.pcs.out;
    twin.pcs.tx.pins(pins);
    pins.input("rst_i", twin.rst);
    pins.input("width_i", twin.width);
    pins.input("valid_i", twin.blocks.valid);
    pins.input("headers_i", twin.blocks.headers, {.element_bits = kSyncBits});
    pins.input("payloads_i", twin.blocks.payloads);
    pins.input("lanes_request_i", twin.lanes_request);
    pins.output("request_o", out.request);
    pins.output("lanes_valid_o", out.lanes_valid);
    pins.output("lanes_o", out.lanes,
                {.element_bits = twin.format.serdes_bits, .when = &out.lanes_valid});
  }
};

/// Its ports at ib_rs_pcs_rx.
struct RsReceivePorts {
  RsSublayer& twin;
  BlockWord blocks{};

  void settle() { blocks = *twin.pcs.out.blocks; }
  void pins(Pins& pins) {
    SublayerOutputs& out = twin.pcs.out;
    twin.pcs.rx.pins(pins);
    pins.input("rst_i", twin.rst);
    pins.input("width_i", twin.width);
    pins.input("lanes_valid_i", twin.lanes_valid);
    pins.input("lanes_i", twin.lanes, {.element_bits = twin.format.serdes_bits});
    pins.output("slip_o", out.slip);
    pins.output("locked_o", out.locked);
    pins.output("valid_o", blocks.valid);
    pins.output("headers_o", blocks.headers, {.element_bits = kSyncBits, .when = &blocks.valid});
    pins.output("payloads_o", blocks.payloads, {.when = &blocks.valid});
    pins.output("codeword_o", out.events.codeword);
    pins.output("corrected_o", out.events.corrected);
    pins.output("uncorrectable_o", out.events.uncorrectable);
    pins.output("errors_o", out.events.errors, {.element_bits = 4});
    pins.output("lane_errors_o", out.events.lane_errors, {.element_bits = 5});
  }
};

class RsPcsRig {
 public:
  static constexpr int kLinkLatency = 10;
  static constexpr int kLaneQueueWords = 12;

  struct Tally {
    std::uint64_t good = 0, marked = 0, wrong = 0;
    int starved = 0, unlocks = 0;
    int codewords = 0, corrected = 0, uncorrectable = 0, errors = 0;
    std::array<int, kMaxLanes> lane_errors{};
  };

  /// The core clock is the least that the format claims to need.
  RsPcsRig(const RsPcsFormat& pcs, int lanes_in_use, Rtl rtl, std::uint64_t seed = 1)
      : format(pcs), random_(seed) {
    if (rtl == Rtl::on) {
      tx_bench_.emplace(design("ib_rs_pcs_tx"), tx_ports_);
      rx_bench_.emplace(design("ib_rs_pcs_rx"), rx_ports_);
    }
    restart(lanes_in_use);
  }

  void restart(int lanes_in_use) {
    width = twin_.width = static_cast<std::uint8_t>(lanes_in_use);
    words_per_cycle = 1 / format.least_core_hz(width, format.serdes_bits);
    wires.assign(width, {});
    for (Wire& wire : wires) {
      wire.read = random_.below(2000);
      wire.delay = random_.below(2000);
    }
    twin_.blocks.valid = false;
    twin_.lanes_valid = 0;
    twin_.rst = true;
    for (int i = 0; i < 4; ++i) step();
    twin_.rst = sending_ = false;
    requests_.clear();
    slips_.clear();
    lane_queue_.clear();
    blocks_sent_ = 0;
    tally = {};
  }

  void run(int cycles) {
    for (int i = 0; i < cycles; ++i) cycle();
  }
  [[nodiscard]] int period_cycles() const {
    return static_cast<int>((format.data_words() + format.marker_words()) / words_per_cycle);
  }
  /// Whether `locked` became so within that many marker periods.
  bool reaches(bool locked, double periods) {
    for (int i = 0; i < periods * period_cycles() && out_.locked != locked; ++i) cycle();
    return out_.locked == locked;
  }
  void set_ber(double ber) { noise_ = {{.ber = ber}, random_.next()}; }

  RsPcsFormat format;
  int width = 0;
  double words_per_cycle = 0;
  std::vector<Wire> wires;
  Tally tally;

 private:
  [[nodiscard]] tb::Design design(const char* top) const {
    return {top,
            {{"BYTES", format.bytes},
             {"LANES", format.lanes},
             {"SERDES_BITS", format.serdes_bits},
             {"WIDTHS", format.widths},
             {"N", format.n},
             {"K", format.k},
             {"INTERLEAVE", format.interleave},
             {"SYMBOLS", format.symbols}}};
  }

  void step() {
    if (tx_bench_) tx_bench_->cycle();
    if (rx_bench_) rx_bench_->cycle();
    twin_.clock();
  }

  void cycle() {
    answer_request();
    twin_.lanes_request = lane_queue_.size() + 4 <= kLaneQueueWords;
    twin_.lanes_valid = 0;
    phase_ += words_per_cycle;
    if (phase_ >= 1) {
      phase_ -= 1;
      send_word();
      for (int lane = 0; lane < width; ++lane) receive_word(lane);
    }
    const bool was_locked = out_.locked;
    step();
    if (out_.lanes_valid) lane_queue_.push_back(out_.lanes);
    const LaneMask slip = slips_.shift(out_.slip);
    for (int lane = 0; lane < width; ++lane) wires[lane].read += slip >> lane & 1;
    tally.unlocks += was_locked && !out_.locked;
    check_blocks();
    count_events();
  }

  void answer_request() {
    twin_.blocks.valid = requests_.output();
    requests_.shift(out_.request);
    for (int slot = 0; twin_.blocks.valid && slot < format.slots(); ++slot) {
      twin_.blocks.set(slot, numbered_block(blocks_sent_++));
    }
  }

  void send_word() {
    sending_ |= lane_queue_.size() >= kLaneQueueWords / 2;
    tally.starved += sending_ && lane_queue_.empty();
    if (!sending_ || lane_queue_.empty()) return;
    for (int lane = 0; lane < width; ++lane) {
      Wire& wire = wires[lane];
      wire.bits.resize(wire.written / 64 + 8);
      copy_bits(wire.bits.data(), wire.written, lane_queue_[0][lane].words.data(), 0,
                format.serdes_bits);
      wire.written += format.serdes_bits;
    }
    lane_queue_.erase(lane_queue_.begin());
  }

  void receive_word(int lane) {
    Wire& wire = wires[lane];
    if (wire.read + wire.delay + format.serdes_bits > wire.written) return;
    LaneWord& word = twin_.lanes[lane] = {};
    if (wire.state == Wire::State::live) {
      copy_bits(word.words.data(), 0, wire.bits.data(), wire.read, format.serdes_bits);
      noise_.corrupt(word.words, format.serdes_bits);
    }
    wire.read += format.serdes_bits;
    twin_.lanes_valid |= (wire.state != Wire::State::stopped) << lane;
  }

  void check_blocks() {
    if (!out_.locked) expected_.reset();
    for (int slot = 0; out_.blocks->valid && slot < format.slots(); ++slot) {
      const Block block = (*out_.blocks)[slot];
      if (!expected_ && block.header == kSyncData) expected_ = block.payload & low_mask(32);
      if (!expected_) continue;
      const Block sent = numbered_block((*expected_)++);
      ++(block == sent ? tally.good : block.header == kSyncInvalid ? tally.marked : tally.wrong);
    }
  }

  void count_events() {
    const CodingEvents& events = out_.events;
    for (int way = 0; way < kMaxInterleave; ++way) {
      tally.codewords += events.codeword >> way & 1;
      tally.corrected += events.corrected >> way & 1;
      tally.uncorrectable += events.uncorrectable >> way & 1;
      tally.errors += events.errors[way];
    }
    for (int lane = 0; lane < kMaxLanes; ++lane)
      tally.lane_errors[lane] += events.lane_errors[lane];
  }

  RsSublayer twin_{format};
  const SublayerOutputs& out_ = twin_.pcs.out;
  RsTransmitPorts tx_ports_{twin_};
  RsReceivePorts rx_ports_{twin_};
  Random random_;
  channel::ErrorSource noise_{{}, 1};
  std::optional<tb::Lockstep> tx_bench_, rx_bench_;
  DelayLine<bool> requests_{kLinkLatency};
  DelayLine<LaneMask> slips_{3};
  std::vector<LaneWords> lane_queue_;
  bool sending_ = false;
  double phase_ = 0;
  std::uint64_t blocks_sent_ = 0;
  std::optional<std::uint64_t> expected_;
};

}  // namespace lemni::phy
