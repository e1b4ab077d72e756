#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/link/crc.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

/// A legal packet fills at least this many slots, so that many in a row can share one result.
inline constexpr int kGroupSlots = 3;
inline constexpr int kMaxGroups = (kMaxSlots + kGroupSlots - 1) / kGroupSlots;

/// One bit for each 4-byte half of a slot.
using HalfMask = std::uint32_t;
constexpr HalfMask low_half(int slot) { return HalfMask{1} << 2 * slot; }
constexpr HalfMask high_half(int slot) { return HalfMask{2} << 2 * slot; }

/// Where the VCRCs of a word start.
HalfMask vcrc_fields(const SlotWord& word, int slots);

/// Follows a stream to tell which of its slots belong to raw packets.
class RawSlots {
 public:
  SlotMask take(const SlotWord& word, int slots);

 private:
  bool open_is_raw_ = false;
};

/// Twin of ib_icrc and of ib_vcrc.
class CrcTwin {
 public:
  enum class Kind { icrc, vcrc };
  enum class Mode { aligned, any_slot, check_only };

  struct Inputs {
    bool rst = false;
    bool valid = false;
    SlotData data{};
    SlotMask first = 0;
    HalfMask field = 0;
  } in;
  struct Outputs {
    std::uint32_t valid = 0;
    std::array<std::uint32_t, kMaxSlots> syndrome{};
  } out;

  CrcTwin(Kind kind, int bytes, Mode mode = Mode::aligned);

  void clock();
  void pins(Pins& pins);

 private:
  Outputs take_word();
  std::uint64_t masked(std::uint64_t slot, bool starts);

  Kind kind_;
  Mode mode_;
  int slots_;
  CrcCode code_;
  const CrcTables* tables_;
  std::uint32_t state_ = 0;
  std::span<const std::uint8_t> mask_left_;
  DelayLine<Outputs> delay_;
};

}  // namespace lemni::link
