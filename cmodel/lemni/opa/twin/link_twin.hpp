#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/common/delay_line.hpp"
#include "lemni/common/pins.hpp"
#include "lemni/common/round_robin.hpp"
#include "lemni/opa/header.hpp"
#include "lemni/opa/link_shape.hpp"
#include "lemni/opa/stream.hpp"

namespace lemni::opa {

/// Twin of ib_opa_link.
class LinkTwin {
 public:
  static constexpr int kResetCycles = 8;
  /// How much later a beat leaves because it waits for its LTP's verdict.
  static constexpr int kHoldCycles = 5;

  struct Inputs {
    bool rst = false;
    Lid lid = {};
    VlMask high = 0;
    Streams tx;
    VlMask rx_ready = 0;
    LineWord line = {};
  } in;
  struct Status {
    bool bad_ltp = false, replayed = false, preempted = false;
    VlMask dropped = 0;
    bool lost = true, failed = false;
  };

  /// Throws InputError for a shape that the RTL refuses.
  explicit LinkTwin(const LinkShape& shape);

  [[nodiscard]] VlMask tx_ready() const { return tx_ready_; }
  [[nodiscard]] const Streams& rx() const { return rx_; }
  [[nodiscard]] const LineWord& line() const { return line_; }
  [[nodiscard]] const Status& status() const { return status_; }

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  enum class Source { null, fresh, kept };
  enum class Verdict { none, good, bad };
  /// A quarter of an LTP on its way out.
  struct Quarter {
    Source source = Source::null;
    std::uint16_t number = 0;
    int phase = 0;
    Beat beat = {};
    std::uint8_t credit = 0;
  };
  struct Lane {
    std::deque<StreamBeat> buffer;
    unsigned owed = 0;  // credits, to the peer
    unsigned limit = 0, known_limit = 0, taken = 0;
  };
  /// All that a reset clears.
  struct State {
    std::array<Lane, kMaxVls> lanes;
    std::array<RoundRobin, 2> turns;  // low, high
    VlMask open = 0, may_send = 0, dropping = 0;
    unsigned receiving_vl = 0;
    std::optional<StreamBeat> arrival;

    unsigned scanned = 0, most_owed = 0;  // VLs
    std::uint8_t credits_out = 0, credits_in = 0, credit_bits = 0;

    Quarter next;
    std::uint16_t cursor = 0, newest = 0, expected = 0;  // numbers of LTPs
    int allowance = 0;  // LTPs until fresh ones stop, unless the peer is heard
    bool owes_null = false, heard = false;
    std::optional<std::uint16_t> wanted;
    int words = 0, beats_to_accept = 0;
  };

  void reset();
  void encode();
  void replay();
  void exchange_credits(bool accepts);
  Beat send();
  void choose_quarter();
  void fill_buffers();
  void sort(const Beat& beat);
  void follow_sequence(const Flit& first);
  void decode();

  LinkShape shape_;
  State state_;
  Status status_;
  VlMask tx_ready_ = 0;
  Streams rx_;
  LineWord line_;

  std::optional<int> chosen_;
  int sending_vl_ = 0;
  Quarter taken_, leaving_, encoded_;  // one, two and three cycles after it was `next`
  std::vector<std::array<Quarter, kLtpCycles>> kept_;
  Ltp sent_, received_;
  bool marked_ = false;
  std::uint8_t received_credit_ = 0;
  std::uint16_t arriving_ = 0;  // the number of the next LTP on the line, unless lost
  DelayLine<Beat> beats_{1 + kHoldCycles};
  DelayLine<Verdict> verdicts_{3};
};

}  // namespace lemni::opa
