#include "lemni/phy/symbol_stream.hpp"

#include <algorithm>

#include "lemni/phy/ordered_set.hpp"

namespace lemni::phy {
namespace {

bool is_filler(Symbol symbol) { return symbol == kFiller || symbol == kSkipRoom; }
bool is_start(Symbol symbol) { return symbol == kSdp || symbol == kSlp; }
bool is_end(Symbol symbol) { return symbol == kEgp || symbol == kEbp; }

// A block is of the kind that, given its bytes, would have been sent as these symbols.
FrameBlock block_of(const Deframer::Quad& first, const Deframer::Quad& second) {
  std::array<Symbol, 8> symbols;
  std::ranges::copy(second, std::ranges::copy(first, symbols.begin()).out);
  std::uint64_t data = 0;
  for (int i = 0; i < 8; ++i) {
    if (symbols[i] < kControl) data |= std::uint64_t{symbols[i]} << 8 * i;
  }
  for (const Kind kind :
       {Kind::data, Kind::start, Kind::end4, Kind::end8, Kind::link, Kind::bad4, Kind::bad8}) {
    if (symbols_of(FrameBlock{kind, data}) == symbols) return {kind, data};
  }
  return {Kind::error};
}

}  // namespace

std::array<Symbol, 8> symbols_of(const FrameBlock& block) {
  std::array<Symbol, 8> symbols;
  for (int i = 0; i < 8; ++i) symbols[i] = block.data >> 8 * i & 0xff;
  const auto end_at = [&](int place, Symbol delimiter) {
    symbols[place] = delimiter;
    std::fill(symbols.begin() + place + 1, symbols.end(), kFiller);
  };
  switch (block.kind) {
    case Kind::data:
      break;
    case Kind::start:
      symbols[0] = kSdp;
      break;
    case Kind::end4:
      end_at(3, kEgp);
      break;
    case Kind::bad4:
      end_at(3, kEbp);
      break;
    case Kind::end8:
      end_at(7, kEgp);
      break;
    case Kind::bad8:
      end_at(7, kEbp);
      break;
    case Kind::link:
      symbols[0] = kSlp;
      end_at(7, kEgp);
      break;
    default:
      symbols.fill(kFiller);
  }
  return symbols;
}

bool Framer::frame(const SymbolPcsFormat& format, int width, const FrameBlock* blocks,
                   Symbol* symbols) {
  for (int slot = 0; slot < format.slots(); ++slot, symbols += 8) {
    const Kind kind = blocks[next_slot_].kind;
    if (skip_due_ && !split_ && (kind == Kind::idle || kind == Kind::start || kind == Kind::link)) {
      skip_due_ = false;
      room_slots_ = format.skip_room_words(width) * format.slots();
    }
    if (room_slots_ > 0) {
      std::fill_n(symbols, 8, kSkipRoom);
      --room_slots_;
    } else {
      std::ranges::copy(symbols_of(blocks[next_slot_++]), symbols);
    }
  }
  split_ = next_slot_ < format.slots();
  if (!split_) next_slot_ = 0;
  return !split_;
}

void ColumnFiller::fill(std::span<Symbol> column) {
  const bool room = std::ranges::count(column, kSkipRoom) == std::ssize(column);
  Symbol filler = std::ranges::all_of(column, is_filler) ? idle_ & 0xff : kPad;
  if (room && room_columns_ < kSkipSet.size()) filler = kSkipSet[room_columns_];
  std::ranges::replace_if(column, is_filler, filler);
  room_columns_ = room ? room_columns_ + 1 : 0;
  idle_ = (idle_ << 1 | ((idle_ >> 10 ^ idle_ >> 8) & 1)) & 0x7ff;  // x^11 + x^9 + 1
}

std::optional<FrameBlock> Deframer::push(const Quad& quad) {
  for (int i = 0; i < 4; ++i) {
    if (is_start(unread_[i])) offset_ = i;
  }
  Quad aligned;
  for (int i = 0; i < 4; ++i) aligned[i] = (offset_ + i < 4 ? unread_ : quad)[(offset_ + i) % 4];
  unread_ = quad;
  return take_aligned(aligned);
}

std::optional<FrameBlock> Deframer::take_aligned(const Quad& quad) {
  const bool has_com = std::ranges::count(quad, kCom) != 0;
  std::optional<FrameBlock> block;
  if (is_start(quad[0])) {
    if (first_half_) block = {Kind::error};
    in_frame_ = true;
    first_half_ = quad;
  } else if (first_half_) {
    block = block_of(*first_half_, quad);
    in_frame_ = !is_end(quad[3]) && !has_com && (*first_half_)[0] != kSlp;
    first_half_.reset();
  } else if (is_end(quad[3]) || (in_frame_ && has_com)) {
    block = block_of(quad, {kFiller, kFiller, kFiller, kFiller});
    in_frame_ = false;
  } else if (in_frame_) {
    first_half_ = quad;
  }
  return block;
}

}  // namespace lemni::phy
