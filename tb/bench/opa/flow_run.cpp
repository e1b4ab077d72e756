#include "tb/bench/opa/flow_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace lemni::opa {

StreamBeat FlowRun::Packet::beat(std::size_t from) const {
  const std::size_t count = std::min<std::size_t>(kBeatFlits, flits.size() - from);
  StreamBeat result{{}, from + count == flits.size(), static_cast<std::uint8_t>(count - 1)};
  std::copy_n(&flits[from], count, result.data.words.begin());
  return result;
}

// A stray differs from the port's address in one of the 24 bits.
Lid FlowRun::destination(bool stray) {
  if (stray) return {to_.value ^ 1U << random_.below(24)};
  return random_.chance(0.1) ? Lid{0xf00000U | random_.between(0, 0xfffff)} : to_;
}

bool FlowRun::make(std::uint64_t now) {
  constexpr std::size_t kMostWaiting = 256;
  const double mean_beats = (flow_.min_bytes + flow_.max_bytes) / 2.0 / (8 * kBeatFlits);
  const bool wanted = flow_.load == 1 ? waiting_.empty() : random_.chance(flow_.load / mean_beats);
  if (!wanted || waiting_.size() == kMostWaiting) return false;

  const std::uint16_t length = random_.between(flow_.min_bytes, flow_.max_bytes) / 8;
  Packet packet{std::vector<std::uint64_t>(length), now, random_.chance(strays_)};
  for (std::uint64_t& flit : packet.flits) flit = random_.next();
  const Header header{.slid = from_, .dlid = destination(packet.stray), .length = length};
  std::ranges::copy(header.encode(), packet.flits.begin());
  waiting_.push_back(packet);
  if (packet.stray) {
    ++strays_made_;
    return true;
  }
  packet.flits.front() = Flit::head(packet.flits.front(), flow_.vl).data;
  packet.flits.back() = Flit::tail(packet.flits.back()).data;
  due_.push_back(std::move(packet));
  return true;
}

std::optional<StreamBeat> FlowRun::offer() const {
  if (waiting_.empty()) return {};
  return waiting_.front().beat(flits_sent_);
}

void FlowRun::taken() {
  if ((flits_sent_ += kBeatFlits) < waiting_.front().flits.size()) return;
  flits_sent_ = 0;
  waiting_.pop_front();
}

std::optional<std::uint64_t> FlowRun::arrive(const StreamBeat& beat) {
  if (due_.empty() || beat != due_.front().beat(flits_arrived_)) {
    throw std::runtime_error(fmt::format(
        "VL{} of port {:#08x} delivered a beat that is not the one due", flow_.vl, to_.value));
  }
  flits_arrived_ += kBeatFlits;
  if (!beat.last) return {};
  const std::uint64_t made = due_.front().made;
  flits_arrived_ = 0;
  due_.pop_front();
  return made;
}

}  // namespace lemni::opa
