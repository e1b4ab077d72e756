#include "lemni/switch/twin/input_twin.hpp"

#include <utility>

namespace lemni::switching {

bool InputTwin::idle() const {
  return !fault_ && !pushing_ &&
         std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.words.empty(); });
}

std::optional<InputTwin::Push> InputTwin::dispatch(std::span<const OutputTwin> outputs) {
  const auto has_room = [&](Target to) { return outputs[to.port].has_room(port_, to.lane); };
  std::uint64_t may_start = 0, has_word = 0;
  for (int index = 0; index <= build_.vls; ++index) {
    const Lane& lane = lanes_[index];
    if (!lane.words.empty()) has_word |= bit(index);
    if (!lane.routes.empty() && std::ranges::all_of(lane.routes.front().targets, has_room)) {
      may_start |= bit(index);
    }
  }
  const std::optional<int> index = arbiter_.next(may_start, has_word);
  if (!index) return {};
  Lane& lane = lanes_[*index];
  Push push{{lane.words.front(), lane.routes.front().key, port_}, lane.routes.front().targets};
  Word& word = push.flit.word;
  const bool last = word.last;
  lane.words.pop_front();
  if (last) lane.routes.pop_front();
  arbiter_.take(*index, last);

  if (++words_sent_ > build_.packet_words()) push.targets.clear();
  if (words_sent_ == build_.packet_words() && !last) word = {word.data, word.size - 2, true};
  if (last) words_sent_ = 0;
  return push;
}

std::optional<InputTwin::Lookup> InputTwin::take(const Arrival& arrival) {
  const Word& word = arrival.word;
  Lane& lane = lanes_[arrival.lane];
  turns_.take(arrival.lane, !word.last);
  lane.words.push_back(word);
  if (lane.in_body) {
    lane.in_body = !word.last;
    return {};
  }
  const int lrh_bytes = header_.empty() ? link::kWireBytes<link::Lrh> : 0;
  header_.insert(header_.end(), word.data.begin(),
                 word.data.begin() + std::max(word.size, lrh_bytes));
  header_lane_ = arrival.lane;
  const link::Lnh lnh = link::decode<link::Lrh>(header_).lnh;
  if (!word.last && header_.size() <= p_key_offset(lnh)) return {};

  lane.in_body = !word.last;
  Lookup lookup{arrival.lane, key_of(header_), arrival.direct};
  lookup.key.management = arrival.lane == build_.vls;
  header_.clear();
  return lookup;
}

std::optional<InputTwin::Push> InputTwin::clock(Forwarding& rules,
                                                std::span<const OutputTwin> outputs,
                                                std::uint64_t active,
                                                const std::optional<Arrival>& arrival) {
  const std::size_t header_words = p_key_offset(link::Lnh::global) / build_.bytes + 1;
  const std::size_t most = std::bit_ceil(2 * header_words + 6) - header_words - 1;
  room_ = 0;
  for (int index = 0; index <= build_.vls; ++index) {
    if (lanes_[index].words.size() <= most) room_ |= bit(index);
  }

  std::optional<Push> pushed = std::exchange(pushing_, dispatch(outputs));
  if (fault_) rules.count(port_, *fault_);
  fault_ = routed_ ? routed_->fault : std::nullopt;
  if (routed_) lanes_[routed_->lane].routes.push_back(std::move(*routed_));
  routed_ = std::exchange(keyed_, arrival ? take(*arrival) : std::nullopt);
  if (routed_) {
    Lookup& lookup = *routed_;
    lookup.fault = rules.route(
        port_, lookup.key,
        [&](int port) { return (active & bit(port)) != 0 ? outputs[port].load() : kUnusable; },
        [&](int port, link::Vl vl) {
          lookup.targets.push_back({port, build_.lane_of(vl)});
        },
        lookup.direct);
  }
  return pushed;
}

}  // namespace lemni::switching
