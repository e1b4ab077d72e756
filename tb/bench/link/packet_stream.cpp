#include "tb/bench/link/packet_stream.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace lemni::cosim {

void PacketSource::push(PacketBytes packet) {
  if (packet.size() % 4 != 2) throw std::invalid_argument("a packet is whole words and a VCRC");
  packets_.push_back(std::move(packet));
}

const link::Beat& PacketSource::beat() {
  if (beat_.valid || packets_.empty()) return beat_;
  beat_ = {.valid = true};
  for (int slot = 0; slot < slots_ && !packets_.empty(); ++slot) {
    const PacketBytes& packet = packets_.front();
    const std::size_t count = std::min<std::size_t>(8, packet.size() - offset_);
    std::memcpy(&beat_.data[slot], &packet[offset_], count);
    beat_.keep[slot] = static_cast<std::uint8_t>(low_mask(count));
    offset_ += count;
    if (offset_ < packet.size()) continue;
    offset_ = 0;
    packets_.pop_front();
    if (packing_ == Packing::plain) break;
  }
  beat_.last = offset_ == 0;
  return beat_;
}

void PacketSink::take(const link::Beat& beat) {
  for (int slot = 0; slot < slots_; ++slot) {
    const std::uint8_t keep = beat.keep[slot];
    if (keep == 0 && !in_packet()) continue;
    if (keep != 0xff && keep != 0x3f && keep != 0x03) {
      throw std::runtime_error("tkeep inside a packet is not ff, 3f or 03");
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(&beat.data[slot]);
    open_.insert(open_.end(), bytes, bytes + std::popcount(keep));
    if (keep != 0xff) packets_.push_back(std::exchange(open_, {}));
  }
  if (beat.last == in_packet()) throw std::runtime_error("tlast disagrees with tkeep");
}

std::optional<PacketBytes> PacketSink::pop() {
  if (packets_.empty()) return std::nullopt;
  PacketBytes packet = std::move(packets_.front());
  packets_.pop_front();
  return packet;
}

link::SlotWord to_slots(const link::Beat& beat, int slots, bool& open) {
  link::SlotWord word{.valid = beat.valid, .data = beat.data};
  for (int slot = 0; beat.valid && slot < slots; ++slot) {
    const std::uint8_t keep = beat.keep[slot];
    if (keep == 0) continue;
    word.keep |= 1U << slot;
    word.first |= link::SlotMask{!open} << slot;
    open = keep == 0xff;
    word.last |= link::SlotMask{!open} << slot;
    word.six |= link::SlotMask{keep == 0x3f} << slot;
  }
  return word;
}

}  // namespace lemni::cosim
