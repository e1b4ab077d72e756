// An RS transmitter looped back to a receiver through skewed, noisy lanes, with a link that sends
// numbered blocks and checks what comes back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/random.hpp"
#include "lemni/phy/twin/rs_pcs_rx_twin.hpp"
#include "lemni/phy/twin/rs_pcs_tx_twin.hpp"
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
      : format(pcs), tx(pcs, kLinkLatency), rx(pcs), random_(seed) {
    if (rtl == Rtl::on) {
      tx_bench_.emplace(design("ib_rs_pcs_tx"), tx);
      rx_bench_.emplace(design("ib_rs_pcs_rx"), rx);
    }
    restart(lanes_in_use);
  }

  void restart(int lanes_in_use) {
    width = tx.in.width = rx.in.width = static_cast<std::uint8_t>(lanes_in_use);
    words_per_cycle = 1 / format.least_core_hz(width, format.serdes_bits);
    wires.assign(width, {});
    for (Wire& wire : wires) {
      wire.read = random_.below(2000);
      wire.delay = random_.below(2000);
    }
    tx.in.valid = false;
    rx.in.lanes_valid = 0;
    for (int i = 0; i < 4; ++i) step(tx.in.rst = rx.in.rst = true);
    tx.in.rst = rx.in.rst = sending_ = false;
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
    for (int i = 0; i < periods * period_cycles() && rx.out.locked != locked; ++i) cycle();
    return rx.out.locked == locked;
  }
  void set_ber(double ber) { noise_ = {{.ber = ber}, random_.next()}; }

  RsPcsFormat format;
  int width = 0;
  double words_per_cycle = 0;
  RsPcsTxTwin tx;
  RsPcsRxTwin rx;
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

  void step(bool reset) {
    if (!tx_bench_) {
      tx.clock();
      rx.clock();
    } else if (reset) {
      tx_bench_->reset(1);
      rx_bench_->reset(1);
    } else {
      tx_bench_->cycle();
      rx_bench_->cycle();
    }
  }

  void cycle() {
    answer_request();
    tx.in.lanes_request = lane_queue_.size() + 4 <= kLaneQueueWords;
    rx.in.lanes_valid = 0;
    phase_ += words_per_cycle;
    if (phase_ >= 1) {
      phase_ -= 1;
      send_word();
      for (int lane = 0; lane < width; ++lane) receive_word(lane);
    }
    const bool was_locked = rx.out.locked;
    step(false);
    if (tx.out.lanes_valid) lane_queue_.push_back(tx.out.lanes);
    const LaneMask slip = slips_.shift(rx.out.slip);
    for (int lane = 0; lane < width; ++lane) wires[lane].read += slip >> lane & 1;
    tally.unlocks += was_locked && !rx.out.locked;
    check_blocks();
    count_events();
  }

  void answer_request() {
    tx.in.valid = requests_.output();
    requests_.shift(tx.out.request);
    for (int slot = 0; tx.in.valid && slot < format.slots(); ++slot) {
      const Block block = numbered_block(blocks_sent_++);
      tx.in.headers[slot] = block.header;
      tx.in.payloads[slot] = block.payload;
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
    LaneWord& word = rx.in.lanes[lane] = {};
    if (wire.state == Wire::State::live) {
      copy_bits(word.words.data(), 0, wire.bits.data(), wire.read, format.serdes_bits);
      noise_.corrupt(word.words, format.serdes_bits);
    }
    wire.read += format.serdes_bits;
    rx.in.lanes_valid |= (wire.state != Wire::State::stopped) << lane;
  }

  void check_blocks() {
    if (!rx.out.locked) expected_.reset();
    for (int slot = 0; rx.out.valid && slot < format.slots(); ++slot) {
      const Block block{rx.out.headers[slot], rx.out.payloads[slot]};
      if (!expected_ && block.header == kSyncData) expected_ = block.payload & low_mask(32);
      if (!expected_) continue;
      const Block sent = numbered_block((*expected_)++);
      ++(block == sent ? tally.good : block.header == kSyncInvalid ? tally.marked : tally.wrong);
    }
  }

  void count_events() {
    const RsEvents& events = rx.out.events;
    for (int way = 0; way < kMaxInterleave; ++way) {
      tally.codewords += events.codeword >> way & 1;
      tally.corrected += events.corrected >> way & 1;
      tally.uncorrectable += events.uncorrectable >> way & 1;
      tally.errors += events.errors[way];
    }
    for (int lane = 0; lane < kMaxLanes; ++lane)
      tally.lane_errors[lane] += events.lane_errors[lane];
  }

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
