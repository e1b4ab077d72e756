#include "lemni/phy/bit_queue.hpp"

#include <algorithm>

#include "lemni/phy/symbol_packing.hpp"

namespace lemni::phy {

void BitQueue::push_symbols(const gf::Symbol* symbols, std::size_t count) {
  const unsigned shift = end_ % 8;
  std::uint8_t* to = extend(count * gf::kBits);
  std::uint64_t carry = *to & ((1U << shift) - 1);
  for (std::size_t i = 0; i < count; i += 8, to += 2 * kQuadBytes) {
    const QuadPair quads = pack_quads(load_quads(symbols + i)) << shift;
    store(to, carry | quads[0]);
    store(to + kQuadBytes, quads[0] >> 40 | quads[1]);
    carry = quads[1] >> 40;
  }
}

void BitQueue::pop_symbols(gf::Symbol* symbols, std::size_t count) {
  const unsigned shift = begin_ % 8;
  const std::uint8_t* from = bytes_.data() + begin_ / 8;
  begin_ += count * gf::kBits;
  for (std::size_t i = 0; i < count; i += 8, from += 2 * kQuadBytes) {
    const QuadPair quads = spread_quads(QuadPair{load(from), load(from + kQuadBytes)} >> shift);
    std::memcpy(symbols + i, &quads, sizeof quads);
  }
}

void BitQueue::make_room(std::size_t bits) {
  const std::size_t gone = begin_ / 8;
  std::memmove(bytes_.data(), bytes_.data() + gone, end_ / 8 + 1 - gone);
  begin_ -= 8 * gone;
  end_ -= 8 * gone;
  bytes_.resize(std::max(bytes_.size(), 4 * ((end_ + bits) / 8 + kSlack)));
}

}  // namespace lemni::phy
