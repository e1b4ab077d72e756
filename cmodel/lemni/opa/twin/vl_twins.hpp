// Twins of the blocks that know about VLs, as parts of ib_opa_link. A mask has a bit for each VL.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/common/round_robin.hpp"
#include "lemni/link/twin/tx_scheduler_twin.hpp"
#include "lemni/opa/header.hpp"
#include "lemni/opa/ltp.hpp"

namespace lemni::opa {

using VlMask = std::uint8_t;
constexpr bool has(VlMask mask, unsigned vl) { return (mask >> vl & 1) != 0; }
constexpr void assign(VlMask& mask, unsigned vl, bool value) {
  mask = (mask & ~(1U << vl)) | unsigned{value} << vl;
}

/// Up to four flits of one packet, without their type bits.
struct StreamBeat {
  Bits<64 * kBeatFlits> data;
  bool last = false;
  std::uint8_t tail = kBeatFlits - 1;  ///< The last flit's place.

  bool operator==(const StreamBeat&) const = default;
};

/// The forward wires of every VL's stream.
struct Streams {
  explicit Streams(int vls) : data(vls), last(vls), tail(vls) {}

  [[nodiscard]] StreamBeat get(unsigned vl) const { return {data[vl], last[vl] != 0, tail[vl]}; }
  void set(unsigned vl, const StreamBeat& beat) {
    data[vl] = beat.data;
    last[vl] = beat.last;
    tail[vl] = beat.tail;
  }

  VlMask valid = 0;
  std::vector<Bits<64 * kBeatFlits>> data;
  std::vector<std::uint8_t> last;
  std::vector<std::uint8_t> tail;
};

/// Twin of ib_opa_sender.
class SenderTwin {
 public:
  struct Inputs {
    bool rst = false;
    VlMask high = 0;
    VlMask may_send = 0;
    const Streams* streams = nullptr;
    bool take = false;
  } in;
  struct Outputs {
    VlMask ready = 0;
    Beat beat;
    bool preempted = false;
  } out;

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] bool resumes(int vl) const { return has(open_, vl) && current_ != vl; }
  void send(int vl);

  std::array<RoundRobin, 2> turns_;  // low, high
  bool urgent_ = false;
  std::optional<int> chosen_;
  VlMask open_ = 0;
  int current_ = 0;
  bool taken_ = false;
};

/// Twin of ib_opa_receiver.
class ReceiverTwin {
 public:
  struct Inputs {
    bool rst = false;
    Lid lid;
    bool valid = false;
    Beat beat;
    VlMask ready = 0;
  } in;
  struct Outputs {
    Streams streams;
    VlMask dropped = 0;
  } out;

  ReceiverTwin(int vls, int beats) : out{Streams(vls)}, buffers_(vls), room_(beats) {}

  void clock();
  void pins(Pins& pins);

 private:
  void move_buffers();
  void sort();

  std::vector<std::deque<StreamBeat>> buffers_;
  std::size_t room_;
  std::optional<StreamBeat> arrival_;
  unsigned vl_ = 0;
  VlMask dropping_ = 0;
};

/// Twin of ib_opa_credits.
class CreditsTwin {
 public:
  struct Inputs {
    bool rst = false;
    VlMask read = 0;
    VlMask dropped = 0;
    bool start = false;
    bool accept = false;
    std::uint8_t bits = 0;
    VlMask sent = 0;
  } in;
  struct Outputs {
    std::uint8_t bits = 0;
    VlMask may_send = 0;
  } out;

  CreditsTwin(int vls, int beats) : counts_(vls), beats_(beats) {}

  void clock();
  void pins(Pins& pins);

 private:
  struct State {
    std::array<unsigned, kMaxVls> owed{};
    std::array<unsigned, kMaxVls> limits{};
    unsigned scanned = 0;
    unsigned most_owed = 0;
    unsigned started = 0;  // LTPs
    unsigned accepted = 0;
    std::uint8_t sending = 0;
    std::uint8_t receiving = 0;
  };

  void give();
  void take();

  std::vector<link::TxCreditsTwin> counts_;
  unsigned beats_;
  State state_;
};

}  // namespace lemni::opa
