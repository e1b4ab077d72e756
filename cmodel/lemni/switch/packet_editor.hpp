#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "lemni/link/crc.hpp"
#include "lemni/switch/forwarding.hpp"
#include "lemni/switch/marking.hpp"
#include "lemni/switch/words.hpp"

namespace lemni::switching {

/// set_vl() and set_fecn() for a packet that is cut through, a word at a time. It finds the VCRC
/// by PktLen, and counts in places of four bytes.
class PacketEditor {
 public:
  explicit PacketEditor(int word_bytes) : places_(word_bytes / 4) {}

  /// For a packet's first word, which then goes to edit() like the others.
  void begin(Word& word, unsigned vl, bool marks) {
    const auto lrh = link::decode<link::Lrh>(word.data);
    vl_change_ = lrh.vl.value ^ vl;
    vcrc_place_ = lrh.pkt_len % places_;
    word.data[0] ^= vl_change_ << 4;
    fecn_to_set_ = marks ? std::optional<unsigned>(fecn_place(lrh.lnh)) : std::nullopt;
    fecn_set_.reset();
  }

  void edit(Word& word) {
    if (fecn_to_set_ && *fecn_to_set_ / places_ == vcrc_place_ / places_) {
      std::uint8_t& byte = word.data[4 * (*fecn_to_set_ % places_)];
      if ((byte & kFecnBit) == 0) fecn_set_ = fecn_to_set_;
      byte |= kFecnBit;
    }
    if (word.last) {
      const auto vcrc = std::span(word.data).subspan(4 * (vcrc_place_ % places_));
      std::uint16_t change = vcrc_change(vl_change_, vcrc_place_);
      if (fecn_set_) change ^= vcrc_change_of_fecn(static_cast<int>(vcrc_place_ - *fecn_set_));
      link::store_crc<std::uint16_t>(link::load_crc<std::uint16_t>(vcrc) ^ change, vcrc);
    }
    vcrc_place_ += places_;
  }

 private:
  unsigned places_;
  unsigned vl_change_ = 0;
  std::optional<unsigned> fecn_to_set_, fecn_set_;
  unsigned vcrc_place_ = 0;  // if the packet ends in this word
};

}  // namespace lemni::switching
