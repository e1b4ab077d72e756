#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/link/slots.hpp"

namespace lemni::link {

/// Twin of ib_vl_buffer: a queue of words, from which a packet that fails is erased slot by slot.
class VlBufferTwin {
 public:
  struct Inputs {
    bool rst = false;
    SlotWord word;  ///< `first` is not used.
    SlotMask bad = 0;
    bool ready = false;
  } in;
  struct Outputs {
    SlotMask stored = 0;
    SlotMask overrun = 0;
    std::uint32_t free = 0;
    SlotWord word;  ///< Without `first`.
  } out;

  explicit VlBufferTwin(int words);

  void clock();
  void pins(Pins& pins);

 private:
  void read();
  void write(std::size_t room_ends);
  void erase_open_packet();
  SlotWord& at(std::size_t index) { return words_[index & (words_.size() - 1)]; }

  std::vector<SlotWord> words_;
  std::size_t read_ = 0;
  std::size_t closed_ = 0;  ///< Past the last word in which a packet ends.
  std::size_t written_ = 0;
  bool open_ = false;
  bool lost_ = false;
  SlotMask shared_ = 0;  ///< The open packet's slots in the word before `closed_`.
};

}  // namespace lemni::link
