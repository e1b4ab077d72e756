#pragma once

#include "lemni/opa/twin/retry_twins.hpp"
#include "lemni/opa/twin/vl_twins.hpp"

namespace lemni::opa {

/// The parameters of ib_opa_link.
struct LinkShape {
  int vls = 4;
  int buffer_beats = 512;
  int replay_ltps = 128;

  /// The longest delay, each way, at which every LTP can be replayed.
  [[nodiscard]] int longest_cable_cycles() const {
    constexpr int kLtpsInPipelines = 8;
    return (replay_ltps * 3 / 4 - kLtpsInPipelines) * kLtpCycles / 2;
  }
};

/// Twin of ib_opa_link.
class LinkTwin {
 public:
  static constexpr int kResetCycles = 8;

  struct Inputs {
    bool rst = false;
    Lid lid = {};
    VlMask high = 0;
    Streams tx;
    VlMask rx_ready = 0;
    LineWord line = {};
  } in;
  struct Status {
    bool bad_ltp;
    bool replayed;
    bool preempted;
    VlMask dropped;
    bool lost;
    bool failed;
  };

  /// Throws InputError for a shape that the RTL refuses.
  explicit LinkTwin(const LinkShape& shape);

  [[nodiscard]] VlMask tx_ready() const { return sender_.out.ready; }
  [[nodiscard]] const Streams& rx() const { return receiver_.out.streams; }
  [[nodiscard]] const LineWord& line() const { return encoder_.out; }
  [[nodiscard]] Status status() const;

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  SenderTwin sender_;
  ReplayTwin replay_;
  EncoderTwin encoder_;
  DecoderTwin decoder_;
  SequencerTwin sequencer_;
  ReceiverTwin receiver_;
  CreditsTwin credits_;
};

}  // namespace lemni::opa
