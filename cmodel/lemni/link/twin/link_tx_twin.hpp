#pragma once

#include <array>
#include <cstdint>

#include "lemni/common/pins.hpp"
#include "lemni/link/beat.hpp"
#include "lemni/link/twin/crc_insert_twin.hpp"
#include "lemni/link/twin/tx_scheduler_twin.hpp"
#include "lemni/link/twin/tx_shape.hpp"
#include "lemni/link/twin/tx_store_twin.hpp"
#include "lemni/link/twin/tx_stream_twin.hpp"

namespace lemni::link {

/// Twin of ib_link_tx. No output depends on an input, so it needs no settle().
class LinkTxTwin {
 public:
  /// From the beat that ends a packet to its first block, on an idle line.
  static constexpr int kLatency = 7;

  struct Inputs {
    bool rst = false;
    Beat beat;
    PortState state = PortState::down;
    std::uint16_t operational = 0;
    std::uint8_t mtu = 0;
    std::array<std::uint8_t, 16> sl_to_vl{};
    std::uint8_t high_limit = 0;
    TablePort table;
    PerDataVl<std::uint16_t> fccl{};
    PerDataVl<std::uint16_t> limit{};
    bool request = false;
  } in;
  struct Outputs {
    bool ready = true;
    std::uint16_t room = 0;
    ArbitrationEntry table_entry;
    PerDataVl<std::uint16_t> credits{};
    phy::FrameWord word;
    TxEvents events;
  } out;

  explicit LinkTxTwin(const TxShape& shape);

  void clock();
  void pins(Pins& pins);

 private:
  [[nodiscard]] std::uint16_t permitted() const;
  void connect_inputs();
  void connect_blocks();

  unsigned mtu_;
  bool relay_;
  TxAdmitTwin admit_;
  CrcInsertTwin crc_;
  FramerTwin framer_;
  TxStoreTwin store_;
  TxSchedulerTwin scheduler_;
  BlockPackerTwin packer_;
  TxEventsTwin events_;
  std::uint16_t was_permitted_ = 0;
  bool flush_ = true;
  bool request_ = false;
};

}  // namespace lemni::link
