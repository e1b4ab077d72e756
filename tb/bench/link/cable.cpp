#include "tb/bench/link/cable.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lemni/common/error.hpp"

namespace lemni::cosim {

Cable::Cable(Plug first, Plug second, std::uint64_t seed)
    : random_(seed),
      lanes_(std::max(first.shape.lanes, second.shape.lanes)),
      ends_{make_end(std::move(first), lanes_, random_.next()),
            make_end(std::move(second), lanes_, random_.next())} {
  if (ends_[0].plug.shape.serdes_bits != ends_[1].plug.shape.serdes_bits) {
    throw InputError("the two ends of a cable need SerDes words of the same width");
  }
  for (End& end : ends_) {
    end.next_core = random_.below(end.core_period);
    end.next_word = random_.below(end.word_period.front());
  }
}

Cable::End Cable::make_end(Plug plug, int lanes, std::uint64_t seed) {
  const phy::PhyShape shape = plug.shape;
  const double core_hz = plug.core_hz > 0 ? plug.core_hz : shape.core_hz();
  const auto period = [scale = (1 + plug.ppm * 1e-6) * kSecondsPerTick](double hz) {
    return static_cast<Time>(std::llround(1 / (hz * scale)));
  };
  End end{std::move(plug), channel::Channel(lanes, shape.serdes_bits, seed), period(core_hz)};
  for (const phy::Speed speed : phy::kSpeeds) {
    end.word_period[static_cast<int>(speed)] = period(shape.word_hz(speed));
  }
  return end;
}

void Cable::skew(int bits) {
  for (End& end : ends_) {
    for (int lane = 0; lane < lanes_; ++lane) {
      end.channel.set_delay(lane, 2 * random_.between(0, bits / 2));
    }
  }
}

int Cable::next_core_edge() {
  const int core = ends_[1].next_core < ends_[0].next_core;
  for (;;) {
    const int word = ends_[1].next_word < ends_[0].next_word;
    if (ends_[word].next_word > ends_[core].next_core) break;
    word_edge(ends_[word], ends_[1 - word]);
  }
  now_ = ends_[core].next_core;
  ends_[core].next_core += ends_[core].core_period;
  return core;
}

void Cable::word_edge(End& near, End& far) {
  const phy::SerdesOutputs& sent = *near.plug.outputs;
  now_ = near.next_word;
  near.next_word += near.word_period[static_cast<int>(sent.speed)];
  near.plug.transmit_edge();
  if (sent.speed == far.plug.outputs->speed) {
    near.channel.carry(sent.tx_words, sent.tx_enable, *far.plug.rx_words);
    far.plug.receive_edge();
    return;
  }
  for (int lane = 0; lane < near.plug.shape.lanes; ++lane) {
    (*near.plug.rx_words)[lane] = random_.bits<phy::kMaxSerdesBits>(near.plug.shape.serdes_bits);
  }
  near.plug.receive_edge();
}

int Cable::reset_cycles() const {
  constexpr Time kWordEdges = 12;
  Time cycles = 0;
  for (const End& end : ends_) {
    cycles = std::max(cycles, kWordEdges * end.word_period.front() / end.core_period + 1);
  }
  return static_cast<int>(cycles);
}

}  // namespace lemni::cosim
