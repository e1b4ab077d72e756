// Twins of the blocks that decide what the sender sends next, as parts of ib_link_tx.
#pragma once

#include <cstdint>
#include <vector>

#include "lemni/common/pins.hpp"
#include "lemni/link/port_state.hpp"
#include "lemni/link/twin/rx_flow_twin.hpp"
#include "lemni/link/twin/tx_shape.hpp"
#include "lemni/link/twin/vl_arbiter_twin.hpp"

namespace lemni::link {

/// Twin of ib_tx_credits.
class TxCreditsTwin {
 public:
  struct Inputs {
    bool clear = false;
    bool flush = false;
    std::uint16_t limit = 0;
    bool waiting = false;
    std::uint8_t blocks = 0;
    bool grant = false;
  } in;
  struct Outputs {
    bool seen = false;
    bool offer = false;
    std::uint8_t blocks = 0;
    std::uint16_t fctbs = 0;
    std::uint16_t credits = 0;
  } out;

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] unsigned taken() const { return out.fctbs + (out.offer ? out.blocks : 0); }

  std::uint16_t limit_ = 0;
};

/// Twin of ib_tx_flow.
class TxFlowTwin {
 public:
  static constexpr int kRefreshBytes = 49152;
  static constexpr int kOverdueBytes = 2048;
  static constexpr int kUpdateBytes = 6144;
  static constexpr int kIdleWords = 16;

  struct Inputs {
    bool rst = false;
    PortState state = PortState::down;
    std::uint16_t operational = 0;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> fctbs{};
    bool word = false;
    bool send = false;
  } in;
  struct Outputs {
    bool overdue = false;
    bool due = false;
    bool spare = false;
    bool valid = false;
    std::uint64_t packet = 0;
  } out;

  TxFlowTwin(int bytes, int vls) : bytes_(bytes), vls_(vls) {}

  void clock();
  void pins(Pins& pins);

 private:
  struct State {
    PortState port = PortState::down;
    PerDataVl<std::uint16_t> advertised{};
    unsigned refresh = 0, moved = 0;
    int next_vl = 0;
    int bytes_since_refresh = 0, bytes_saved = 0, quiet_words = 0;
  };

  int send();

  int bytes_, vls_;
  State state_;
};

/// Twin of ib_tx_scheduler. settle() needs `waiting`, `blocks`, `ready` and `idle`, and must come
/// before clock().
class TxSchedulerTwin {
 public:
  struct Inputs {
    bool rst = false;
    bool flush = false;
    PortState state = PortState::down;
    std::uint16_t operational = 0;
    std::uint8_t high_limit = 0;
    TablePort table;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    bool word = false;
    std::uint16_t waiting = 0;
    PerRing<std::uint8_t> blocks{};
    bool ready = false;
    bool idle = false;
  } in;
  struct Outputs {
    ArbitrationEntry table_entry;
    PerDataVl<std::uint16_t> credits{};
    std::uint16_t seen = 0;
    std::uint16_t grant = 0;
    bool flow = false;
    std::uint64_t flow_packet = 0;
    bool blocked = false;
  } out;

  explicit TxSchedulerTwin(const TxShape& shape)
      : vls_(shape.vls),
        credits_(shape.vls),
        arbiter_(shape.vls, shape.overdraft),
        flow_(shape.bytes, shape.vls) {}

  void settle();
  void clock();
  void pins(Pins& pins);

 private:
  enum class Choice : std::uint8_t { nothing, management, flow_control, data };

  [[nodiscard]] bool has_data() const { return (arbiter_.in.request & arbiter_.out.listed) != 0; }
  [[nodiscard]] Choice choose() const;

  int vls_;
  std::vector<TxCreditsTwin> credits_;
  VlArbiterTwin arbiter_;
  TxFlowTwin flow_;
  bool management_offered_ = false;
  Choice choice_ = Choice::nothing;
};

}  // namespace lemni::link
