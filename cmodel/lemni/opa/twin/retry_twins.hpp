// Twins of the two halves of the retry protocol, as parts of ib_opa_link.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lemni/opa/twin/line_twins.hpp"

namespace lemni::opa {

/// What a receiver tells the sender beside it.
struct ReceiverNews {
  bool lost = true;
  std::uint16_t expected = 0;
  bool heard = false;
  bool request = false;
  std::uint16_t wanted = 0;
};

/// Twin of ib_opa_sequencer.
class SequencerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool good = false;
    bool bad = false;
    Flit flit;
  } in;
  struct Outputs {
    bool accept = false;
    bool valid = false;
    ReceiverNews news;
  } out;

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  std::uint16_t arriving_ = 0;  // the number of the next LTP on the line, unless lost
  int beats_left_ = 0;
};

/// Twin of ib_opa_replay.
class ReplayTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool bad = false;
    ReceiverNews news;
    Beat beat;
    std::uint8_t credit = 0;
  } in;
  struct Outputs {
    bool take = false;
    bool start = false;
    PhasedBeat sent;
    bool replayed = false;
    bool failed = false;
  } out;

  explicit ReplayTwin(int ltps) : kept_(ltps) {}

  void clock();
  void pins(Pins& pins);

 private:
  enum class Source { null, fresh, kept };
  struct Place {
    Source source = Source::null;
    std::uint16_t number = 0;
    std::uint8_t phase = 0;
  };

  void send(const Place& place);
  Place choose_ltp();
  void take_news(std::uint16_t newest);

  std::vector<std::array<PhasedBeat, kLtpCycles>> kept_;
  Place now_;
  Place late_;
  std::uint16_t cursor_ = 0;
  std::uint16_t newest_ = 0;
  int allowance_ = 0;  // LTPs until fresh ones stop, unless the peer is heard
  bool owes_null_ = false;
};

}  // namespace lemni::opa
