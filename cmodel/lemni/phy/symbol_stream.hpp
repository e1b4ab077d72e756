// How frames lie in the symbols of an 8b/10b link.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "lemni/phy/block.hpp"
#include "lemni/phy/code_8b10b.hpp"

namespace lemni::phy {

/// Stands for idle data or PAD until the symbols are dealt to lanes.
inline constexpr Symbol kFiller = kControl | 1;
/// The same, where a skip set may go.
inline constexpr Symbol kSkipRoom = kControl | 2;

/// The parameters of ib_pcs_8b10b, and what follows from them.
struct SymbolPcsFormat {
  int bytes = 64;
  int lanes = 4;
  int serdes_bits = 160;

  [[nodiscard]] constexpr int slots() const { return bytes / 8; }
  [[nodiscard]] constexpr int symbols() const { return serdes_bits / 10; }
  /// Words that hold a skip set. On twelve lanes they may begin a block before a column does.
  [[nodiscard]] constexpr int skip_room_words(int width) const {
    return (4 * width + (width == 12 ? 8 : 0) + bytes - 1) / bytes;
  }
  /// That a word of legal frames can complete: the shortest packet that ends in half a block has
  /// seven quads.
  [[nodiscard]] constexpr int most_blocks() const {
    return (bytes / 4 + 1 + (bytes / 4 + 6) / 7) / 2;
  }
};

std::array<Symbol, 8> symbols_of(const FrameBlock& block);

/// Turns words of frame blocks into words of symbols. Where a skip set is due, whole words' worth
/// of kSkipRoom go in at the first place between two frames.
class Framer {
 public:
  void skip_soon() { skip_due_ = true; }
  /// Makes a word of symbols, and returns whether that used up the word of blocks.
  bool frame(const SymbolPcsFormat& format, int width, const FrameBlock* blocks, Symbol* symbols);

 private:
  bool skip_due_ = false;
  bool split_ = false;  ///< Room has been put into this word of blocks.
  int room_slots_ = 0;
  int next_slot_ = 0;
};

/// Gives filler its value, one column of symbols after another: PAD beside a frame's symbols, a
/// skip set in the first four columns of kSkipRoom, and otherwise idle data.
class ColumnFiller {
 public:
  void fill(std::span<Symbol> column);

 private:
  unsigned idle_ = 0x7ff;
  std::size_t room_columns_ = 0;
};

/// Finds the blocks of frames that start on any symbol, and drops what lies between frames.
class Deframer {
 public:
  using Quad = std::array<Symbol, 4>;

  /// Returns the block, if any, that the quad before this one completes.
  std::optional<FrameBlock> push(const Quad& quad);
  [[nodiscard]] bool in_frame() const { return in_frame_; }

 private:
  std::optional<FrameBlock> take_aligned(const Quad& quad);

  Quad unread_{};
  int offset_ = 0;
  bool in_frame_ = false;
  std::optional<Quad> first_half_;
};

}  // namespace lemni::phy
