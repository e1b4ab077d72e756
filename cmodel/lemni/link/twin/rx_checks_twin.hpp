// Twins of the blocks that judge received packets.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lemni/common/delay_line.hpp"
#include "lemni/link/receive_checks.hpp"
#include "lemni/link/twin/crc_check_twin.hpp"
#include "lemni/link/twin/deframer_twin.hpp"

namespace lemni::link {

/// What is known of a word's packets: the VL of each slot, and the rest at each last slot.
struct Judgement {
  PerSlot<std::uint8_t> vl{};
  PerSlot<Verdict> verdict{};
  PerSlot<std::uint16_t> pkt_len{};
  PerSlot<bool> multicast{};
};

/// Twin of ib_lrh_check.
class LrhCheckTwin {
 public:
  struct Inputs {
    ReceiveRules rules;
    SlotWord word;
  } in;
  struct Outputs : Judgement {
    SlotMask keep = 0;  ///< Where the outputs have meaning; not ports.
    SlotMask last = 0;
  } out;

  void clock();
  void pins(Pins& pins);

 private:
  Outputs next_;
  Lrh lrh_;
  ReceiveRules rules_;
  std::size_t bytes_ = 0;
};

/// Twin of ib_rx_checks.
class RxChecksTwin {
 public:
  struct Inputs {
    bool rst = false;
    ReceiveRules rules;
    DeframedWord word;
  } in;
  struct Outputs : Judgement {
    DeframedWord word;
    SlotMask bad = 0;
  } out;

  explicit RxChecksTwin(int bytes) : crc_(bytes) {}

  void clock();
  void pins(Pins& pins);

 private:
  CrcCheckTwin crc_;
  LrhCheckTwin lrh_;
  DelayLine<DeframedWord> words_{CrcCheckTwin::kLatency};
  SlotMask meaningful_ = 0;
};

/// Twin of ib_flow_check.
class FlowCheckTwin {
 public:
  struct Inputs {
    bool rst = false;
    SlotMask flow = 0;
    SlotData packets{};
  } in;
  struct Outputs {
    SlotMask good = 0;
    SlotMask bad = 0;
    PerSlot<FlowControl> fields{};
  } out;

  void clock();
  void pins(Pins& pins);

 private:
  PerSlot<std::uint32_t> packed_fields_{};
};

}  // namespace lemni::link
